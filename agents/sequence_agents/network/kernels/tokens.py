"""Reading an observation into tokens. Safe for any bytes of the right length."""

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
SURVEY = np.dtype(
    [
        ("cell_tally", "<i8", core.MAX_CELLS),
        ("window_tally", "<i8", core.MAX_WINDOWS),
        ("owner", "u1", core.MAX_WINDOWS),
        ("prospect", "u1", core.MAX_CELLS),
        ("urgency", "u1", (3, core.MAX_CELLS)),
    ]
)
Survey: TypeAlias = Any
survey_at = core.accessor("Survey", SURVEY)
MOST_TOKENS = core.MAX_WINDOWS + 3 * core.MAX_CELLS + v.COUNTS + 1  # of the board or of one move


@inlined
def _hand_at(rules: Table) -> int:
    return (rules.teams + 3) * rules.cells


@inlined
def _count(tally: int, at: int) -> int:
    return tally >> at & (1 << _BITS) - 1


@inlined
def _owner(tally: int) -> int:
    index = min(_count(tally, _LOCKED_AT), 2)
    for team in range(4):
        index = 3 * index + min(_count(tally, team * _BITS), 2)
    return np.int64(v.OWNER_OF_COUNTS[np.uint64(index)])  # type: ignore[return-value]


@inlined
def _code(tally: int) -> int:
    is_near = _count(tally, _NEED_AT) <= v.MAX_NEED
    code = np.int64(v.CODE_OF_DIGITS[np.uint64(tally >> _DIGITS_AT if is_near else 0)])
    return code if is_near else v.FAR  # type: ignore[return-value]


@kernel
def take_survey(rules: Table, observation: Bytes, survey: Survey) -> None:
    cells, teams = rules.cells, rules.teams
    hand_at = _hand_at(rules)
    unseen_at = hand_at + rules.board_faces + 2
    for cell in range(cells):
        face = rules.face_at[cell]
        unseen: Any = np.int64(observation[np.uint64(unseen_at + face)])
        is_held = observation[np.uint64(hand_at + face)] > 0
        prospect = min(unseen, 1) if is_held else v.NONE_UNSEEN + min(unseen, 2)
        is_locked = observation[np.uint64(teams * cells + cell)] > 0
        tally = 0
        for team in range(teams):
            has_chip = observation[np.uint64(team * cells + cell)] > 0
            tally += has_chip * (1 + is_locked) << team * _BITS
        is_open = (tally == 0) & (observation[np.uint64((teams + 1) * cells + cell)] == 0)
        tally += is_open * (1 << _NEED_AT | v.PROSPECT_DIGIT[np.uint64(prospect)] << _DIGITS_AT)
        survey.cell_tally[cell] = tally + (is_locked << _LOCKED_AT)
        survey.prospect[cell] = prospect
    line = rules.line
    for window in range(rules.window_count):
        members = rules.window_cells[window]
        tally = survey.cell_tally[members[0]] + survey.cell_tally[members[1]]
        for index in range(2, 5):  # unrolled, which a loop to `line` would not be
            tally += survey.cell_tally[members[index]] if index < line else 0
        for index in range(5, line):
            tally += survey.cell_tally[members[index]]
        survey.window_tally[window] = tally
        survey.owner[window] = _owner(tally)


@kernel
def _cell_tokens(rules: Table, survey: Survey, tokens: Tokens, at: int) -> int:
    """Sums over windows cannot tell one threat counted twice from two threats; these can."""
    core.clear(survey.urgency)
    for window in range(rules.window_count):
        owner, need = survey.owner[window], _count(survey.window_tally[window], _NEED_AT)
        if (need <= 2) & (owner >= v.OURS) & (owner <= v.LATER_TEAMS):
            urgency = survey.urgency[owner - v.OURS]
            for index in range(rules.line):
                cell = rules.window_cells[window][index]
                ones, twos = urgency[cell] // 3, urgency[cell] % 3
                urgency[cell] = 3 * min(ones + (need == 1), 2) + min(twos + (need == 2), 2)
    for side in range(min(rules.teams, 3)):
        for cell in range(rules.cells):
            level = survey.urgency[side][cell]
            if level * _count(survey.cell_tally[cell], _NEED_AT):
                kind = side * v.URGENCIES + level
                tokens[at] = v.CELL_TOKENS + kind * v.PROSPECTS + survey.prospect[cell]
                at += 1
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
        owner = np.uint64(survey.owner[window])
        code = min(_code(survey.window_tally[window]), v.BOARD_LAST[owner])
        tokens[np.uint64(at)] = v.BOARD_FIRST[owner] + code
        at += survey.owner[window] != v.USELESS
    at = _cell_tokens(rules, survey, tokens, at)
    return _count_tokens(rules, observation, survey, tokens, at)


@inlined
def _windows_around(
    rules: Table, survey: Survey, cell: int, role: int, tokens: Tokens, at: int
) -> int:
    own_tally = survey.cell_tally[cell]
    for index in range(rules.through_bounds[cell][core.DIRECTIONS]):
        window = rules.through[cell][index]
        others = survey.window_tally[window] - own_tally
        owner = _owner(others) if role == v.REMOVING else survey.owner[window]
        code = min(_code(others), v.MOVE_LAST[np.uint64(owner)])
        tokens[np.uint64(at)] = role + v.MOVE_FIRST[np.uint64(owner)] + code
        at += owner != v.USELESS
    return at


@kernel
def move_tokens(
    rules: Table, observation: Bytes, survey: Survey, action: int, tokens: Tokens, at: int
) -> int:
    """Like `board_tokens`, for one action."""
    kind, cell = core.split_action(rules, action)
    if kind == core.DEAD:
        beyond = action - core.pass_action(rules)
        tokens[at] = v.KIND_TOKENS + (core.PASS + beyond if beyond >= 0 else core.DEAD) * v.DETAILS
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
