"""Reading an observation into tokens. Safe for any bytes of the right length."""

from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels import vocabulary as v
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Table, entry, inlined, kernel

Tokens: TypeAlias = NDArray[np.int16]
Integers: TypeAlias = NDArray[np.int64]

# A tally packs several counts into one integer, so that a window's is the sum of its cells'.
_BITS = 6
_LOCKED_AT, _NEED_AT, _DIGITS_AT = 4 * _BITS, 5 * _BITS, 6 * _BITS  # after each team's chips
_ONES = sum(1 << at for at in range(0, _NEED_AT, _BITS))
_AT_ONCE = 8
_load_tallies = core.makers(np.int64, _AT_ONCE).load
SURVEY = np.dtype(
    [
        ("cell_tally", "<i8", core.MAX_CELLS + _AT_ONCE),
        # These two are by a window's direction and first cell.
        ("window_tally", "<i8", core.MAX_WINDOWS),
        ("window_key", "<i8", core.MAX_WINDOWS),
        ("face_prospect", "u1", core.MAX_FACES + 6),
        ("description", "<i2", core.MAX_WINDOWS),
        ("near", "<i2", core.MAX_WINDOWS),  # somebody's windows that lack two chips at most
        ("prospect", "u1", core.MAX_CELLS),
        ("urgency", "u1", (3, core.MAX_CELLS)),
        ("urgent", core.BITBOARD, 3),  # the cells whose urgency is above 0
        ("contested", core.BITBOARD),  # the cells of the near windows
        ("completing", core.BITBOARD),  # those of our windows that lack one chip
        ("token_count", "<i8"),  # of the board
    ]
)
Survey: TypeAlias = Any
survey_at = core.accessor("Survey", SURVEY)
MOST_TOKENS = core.MAX_WINDOWS + 3 * core.MAX_CELLS + v.COUNTS + 1  # of the board
MOST_MOVE_TOKENS = 2 * core.DIRECTIONS * 16 + 1  # with the longest line


def _squeeze(counts: Any) -> Any:
    """Five counts of two bits, from their fields of a tally into ten bits."""
    return (counts | counts >> 10 | counts >> 20) & 1023


_squeezed = inlined(_squeeze)
_OWNERS = np.zeros(1024, np.int16)  # times CODES
for _owner, (_locked, *_chips) in zip(v.OWNER_OF_COUNTS, product(range(3), repeat=5), strict=True):
    _tally = sum(count << _BITS * field for field, count in enumerate((*_chips, _locked)))
    _OWNERS[_squeeze(_tally)] = v.CODES * int(_owner)
_OPEN_TALLY = 1 << _NEED_AT | v.PROSPECT_DIGIT << _DIGITS_AT  # by the cell's prospect
_RAISED = np.array(  # an urgency, after another window that lacks no chip, one or two
    [
        [3 * min(ones + (need == 1), 2) + min(twos + (need == 2), 2) for need in range(3)]
        for ones, twos in product(range(3), repeat=2)
    ],
    np.uint8,
)


@inlined
def _hand_at(rules: Table) -> int:
    return (rules.teams + 3) * rules.cells


@inlined
def _count(tally: int, at: int) -> int:
    return tally >> at & (1 << _BITS) - 1


@inlined
def _key(tally: int) -> int:
    """All the arithmetic of a description, which the compiler can do for several at a time."""
    # Adding 31 or 30 carries into a field's top bit if it counts one or two.
    capped = (tally + 31 * _ONES >> 5 & _ONES) + (tally + 30 * _ONES >> 5 & _ONES)
    need = _count(tally, _NEED_AT)
    digits = np.uint64(tally) >> np.uint64(_DIGITS_AT)
    return _squeezed(capped) | (np.int64(digits) if need <= v.MAX_NEED else v.FAR_DIGITS) << 16


@inlined
def _describe(key: int) -> int:
    return _OWNERS[np.uint64(key & 0xFFFF)] + v.CODE_OF_DIGITS[np.uint64(key >> 16)]


@inlined
def _place(rules: Table, window: int) -> int:
    return rules.window_direction[window] * core.MAX_CELLS + rules.window_cells[window][0]


@kernel
def _survey_threats(rules: Table, survey: Survey, windows: int) -> None:
    core.clear(survey.urgency)
    core.clear(survey.urgent)
    survey.contested = survey.completing = core.EMPTY
    for index in range(windows):
        window = survey.near[index]
        side = survey.description[window] // v.CODES - v.OURS
        need, cells = (
            _count(survey.window_tally[_place(rules, window)], _NEED_AT),
            rules.windows[window],
        )
        survey.contested |= cells
        if side < 3:
            survey.urgent[side] |= cells
            if side == 0 and need == 1:
                survey.completing |= cells
            for member in range(rules.line):
                urgency, cell = survey.urgency[side], rules.window_cells[window][member]
                urgency[cell] = _RAISED[np.uint64(urgency[cell]), np.uint64(need)]


@inlined
def _survey_cells(rules: Table, observation: Bytes, survey: Survey) -> None:
    cells, teams, faces, hand_at = rules.cells, rules.teams, rules.board_faces, _hand_at(rules)
    for face in range(faces):
        unseen: Any = np.int64(observation[np.uint64(hand_at + faces + 2 + face)])
        is_held = observation[np.uint64(hand_at + face)] > 0
        survey.face_prospect[face] = min(unseen, 1) if is_held else v.NONE_UNSEEN + min(unseen, 2)
    for cell in range(cells):
        prospect = survey.prospect[cell] = survey.face_prospect[rules.face_at[cell]]
        survey.cell_tally[cell] = _OPEN_TALLY[np.uint64(prospect)]
    # A plane for each of four teams: the last is read again where there are fewer.
    third, fourth, locked = min(2, teams - 1) * cells, (teams - 1) * cells, teams * cells
    for cell in range(cells):
        tally = 1 if observation[np.uint64(cell)] else 0
        tally |= 1 << _BITS if observation[np.uint64(cells + cell)] else 0
        tally |= (teams > 2) << 2 * _BITS if observation[np.uint64(third + cell)] else 0
        tally |= (teams > 3) << 3 * _BITS if observation[np.uint64(fourth + cell)] else 0
        is_open = (tally == 0) & (observation[np.uint64(locked + cells + cell)] == 0)
        tally = 2 * tally + (1 << _LOCKED_AT) if observation[np.uint64(locked + cell)] else tally
        survey.cell_tally[cell] = tally + (survey.cell_tally[cell] & -np.int64(is_open))


@kernel
def take_survey(rules: Table, observation: Bytes, survey: Survey) -> None:
    _survey_cells(rules, observation, survey)
    line, near = rules.line, 0
    for direction in range(core.DIRECTIONS):
        step, end, at = (
            rules.steps[direction],
            rules.starts_end[direction],
            direction * core.MAX_CELLS,
        )
        for first in range(0, end, _AT_ONCE):
            tallies = _load_tallies(survey.cell_tally, first)
            for index in range(1, line):
                tallies += _load_tallies(survey.cell_tally, first + index * step)
            core.store(survey.window_tally, at + first, tallies)
        for place in range(at, at + end):
            survey.window_key[place] = _key(survey.window_tally[place])
    for window in range(rules.window_count):
        description = _describe(survey.window_key[_place(rules, window)])
        survey.description[window], survey.near[near] = description, window
        near += v.IS_NEAR[np.uint64(description)]
    _survey_threats(rules, survey, near)


@inlined
def _cell_tokens(survey: Survey, tokens: Tokens, at: int) -> int:
    """Sums over windows cannot tell one threat counted twice from two threats; these can."""
    for side in range(3):
        cells = survey.urgent[side]
        while cells:
            cell = core.lowest(cells)
            cells = core.without_lowest(cells)
            kind = side * v.URGENCIES + survey.urgency[side][cell]
            tokens[np.uint64(at)] = v.CELL_TOKENS + kind * v.PROSPECTS + survey.prospect[cell]
            at += _count(survey.cell_tally[cell], _NEED_AT)
    return at


@kernel
def _count_tokens(rules: Table, observation: Bytes, survey: Survey, tokens: Tokens, at: int) -> int:
    teams, players, faces = rules.teams, rules.players, rules.board_faces
    hand_at = _hand_at(rules)
    unseen_at = hand_at + faces + 2
    sequences_at = unseen_at + faces + 2
    seats_at = sequences_at + 2 * teams
    phase_at = seats_at + 2 * players
    wilds, removes = observation[hand_at + faces], observation[hand_at + faces + 1]
    wilds_unseen, deck = observation[unseen_at + faces], observation[phase_at + 3]
    their_sequences, playable = 0, 0
    for team in range(1, teams):
        made: Any = np.int64(observation[sequences_at + team])
        their_sequences = max(their_sequences, made)
    for cell in range(rules.cells):
        playable += observation[np.uint64(hand_at - rules.cells + cell)] > 0
    we_lack = min(max(rules.sequences_to_win - observation[sequences_at], 0), 3)
    they_lack = min(max(rules.sequences_to_win - their_sequences, 0), 3)
    counts = (
        np.int64(wilds),
        np.int64(removes),
        np.int64(wilds_unseen),
        np.int64(observation[unseen_at + faces + 1]),
        4 * we_lack + they_lack,
        16 * deck // rules.cards,
        np.int64(deck),
        16 * wilds_unseen * rules.hand_size // (deck + (players - 1) * rules.hand_size),
        playable,
        np.int64(observation[sequences_at + teams]),
        np.int64(observation[sequences_at + teams + 1]),
        max(rules.hand_size - observation[seats_at], 0),
        players,
        observation[phase_at + 1] + 2 * observation[phase_at + 2],
        np.int64(observation[phase_at + 4]),
        4 * min(wilds + 0, 3) + we_lack,
    )
    for index in range(v.COUNTS):
        value = min(counts[index], v.COUNT_VALUES - 1)
        tokens[at + index] = v.COUNT_TOKENS + index * v.COUNT_VALUES + value
    return at + v.COUNTS


@kernel
def board_tokens(rules: Table, observation: Bytes, survey: Survey, tokens: Tokens, at: int) -> int:
    """Write from `tokens[at]` and return the end. One entry beyond it may be overwritten."""
    for window in range(rules.window_count):
        token = tokens[np.uint64(at)] = v.BOARD_TOKEN[np.uint64(survey.description[window])]
        at += token != v.NO_TOKEN
    at = _cell_tokens(survey, tokens, at)
    return _count_tokens(rules, observation, survey, tokens, at)


@inlined
def _windows_around(
    rules: Table, survey: Survey, cell: int, role: int, tokens: Tokens, at: int
) -> int:
    left_out = np.uint64(v.PROSPECTS if role == v.REMOVING else survey.prospect[cell])
    for index in range(rules.through_bounds[cell][core.DIRECTIONS]):
        window = rules.through[cell][index]
        description = survey.description[window]
        if role == v.REMOVING:
            description = _describe(
                _key(survey.window_tally[_place(rules, window)] - survey.cell_tally[cell])
            )
        token = v.MOVE_TOKEN[left_out, np.uint64(description)]
        tokens[np.uint64(at)] = role + token
        at += token != v.NO_TOKEN
    return at


@inlined
def move_tokens(
    rules: Table, observation: Bytes, survey: Survey, action: int, tokens: Tokens, at: int
) -> int:
    """Like `board_tokens`, for one action."""
    kind, cell = core.split_action(rules, action)
    if kind == core.DEAD:
        beyond = action - core.pass_action(rules)
        is_lock = beyond > 2 * rules.manual_draw  # which the network cannot tell apart
        kind = core.DEAD if beyond < 0 else core.PASS + (0 if is_lock else beyond)
        tokens[at] = v.KIND_TOKENS + kind * v.DETAILS
        return at + 1
    detail = 0
    if kind == core.REMOVE:
        at = _windows_around(rules, survey, cell, v.REMOVING, tokens, at)
        detail = _count(survey.cell_tally[cell], _BITS) == 0  # not the next team's chip
    else:
        at = _windows_around(rules, survey, cell, v.PLACING, tokens, at)
    if kind == core.CARD:
        # Playing the only copy held gives up the card's other cell.
        face = rules.face_at[cell]
        detail = 2 * (observation[_hand_at(rules) + face] > 1)
        twins = rules.cells_of[face]
        while twins and detail % 2 == 0:
            twin = core.lowest(twins)
            twins = core.without_lowest(twins)
            if twin != cell and _count(survey.cell_tally[twin], _NEED_AT):
                if detail == 0:
                    at = _windows_around(rules, survey, twin, v.FORGOING, tokens, at)
                detail += 1
    tokens[at] = v.KIND_TOKENS + kind * v.DETAILS + detail * v.PROSPECTS + survey.prospect[cell]
    return at + 1


@entry
def tokenize(
    table: Bytes,
    observations: Bytes,
    masks: Bytes,
    scratch: Bytes,
    board: Tokens,
    board_starts: Integers,
    moves: Tokens,
    move_starts: Integers,
    actions: Integers,
    first_moves: Integers,
) -> None:
    """Ragged lists of each observation's tokens and moves, and of each move's tokens."""
    rules, survey = core.table_at(table, 0), survey_at(scratch, 0)
    move = board_starts[0] = move_starts[0] = first_moves[0] = 0
    for row in range(len(observations)):
        observation = observations[row]
        take_survey(rules, observation, survey)
        board_starts[row + 1] = board_tokens(rules, observation, survey, board, board_starts[row])
        for action in range(masks.shape[1]):
            if masks[row, action]:
                at = move_starts[move]
                move_starts[move + 1] = move_tokens(rules, observation, survey, action, moves, at)
                actions[move] = action
                move += 1
        first_moves[row + 1] = move
