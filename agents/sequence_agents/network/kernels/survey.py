"""What an observation says of each cell and window. Safe for any bytes of the right length."""

from itertools import product
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels import vocabulary as v
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Table, inlined, kernel

Tokens: TypeAlias = NDArray[np.int16]

# A tally packs several counts into one integer, so that a window's is the sum of its cells'.
BITS = 6
LOCKED_AT, NEED_AT, _DIGITS_AT = 4 * BITS, 5 * BITS, 6 * BITS  # after each team's chips
HOLDERS_AT = _DIGITS_AT + 15
_ONES = sum(1 << at for at in range(0, NEED_AT, BITS))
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
        ("heart", "<i8"),  # its state, if there is one
        # These three need a draft.
        ("face_status", "u1", core.MAX_FACES + 6),
        ("elsewhere", "u1", core.MAX_FACES + 6),  # the copies that are face up or in known hands
        ("holders", "<i2", core.MAX_WINDOWS),  # each window's token for who holds its cards
        ("token_count", "<i8"),  # of the board
    ]
)
Survey: TypeAlias = Any
survey_at = core.accessor("Survey", SURVEY)


def _squeeze(counts: Any) -> Any:
    """Five counts of two bits, from their fields of a tally into ten bits."""
    return (counts | counts >> 10 | counts >> 20) & 1023


_squeezed = inlined(_squeeze)
_OWNERS = np.zeros(1024, np.int16)  # times CODES
for _owner, (_locked, *_chips) in zip(v.OWNER_OF_COUNTS, product(range(3), repeat=5), strict=True):
    _tally = sum(count << BITS * field for field, count in enumerate((*_chips, _locked)))
    _OWNERS[_squeeze(_tally)] = v.CODES * int(_owner)
_OPEN_TALLY = 1 << NEED_AT | v.PROSPECT_DIGIT << _DIGITS_AT  # by the cell's prospect
_RAISED = np.array(  # an urgency, after another window that lacks no chip, one or two
    [
        [3 * min(ones + (need == 1), 2) + min(twos + (need == 2), 2) for need in range(3)]
        for ones, twos in product(range(3), repeat=2)
    ],
    np.uint8,
)


@inlined
def hand_offset(rules: Table) -> int:
    return (rules.teams + 3) * rules.cells


@inlined
def count_in(tally: int, at: int) -> int:
    return tally >> at & (1 << BITS) - 1


@inlined
def key_of(tally: int) -> int:
    """All the arithmetic of a description, which the compiler can do for several at a time."""
    # Adding 31 or 30 carries into a field's top bit if it counts one or two.
    capped = (tally + 31 * _ONES >> 5 & _ONES) + (tally + 30 * _ONES >> 5 & _ONES)
    need = count_in(tally, NEED_AT)
    digits = np.uint64(tally) >> np.uint64(_DIGITS_AT) & np.uint64(0x7FFF)
    return _squeezed(capped) | (np.int64(digits) if need <= v.MAX_NEED else v.FAR_DIGITS) << 16


@inlined
def describe(key: int) -> int:
    return _OWNERS[np.uint64(key & 0xFFFF)] + v.CODE_OF_DIGITS[np.uint64(key >> 16)]


@inlined
def place_of(rules: Table, window: int) -> int:
    return rules.window_direction[window] * core.MAX_CELLS + rules.window_cells[window][0]


@inlined
def draft_offset(rules: Table) -> int:
    """The face-up cards end an observation, but for each seat's known ones."""
    return rules.features - (rules.players + 1) * (rules.board_faces + 2)


@inlined
def holders_token(tally: int, description: int) -> int:
    need = min(count_in(tally, NEED_AT), v.MOST_HOLDERS + 1)
    digits = np.uint64(tally) >> np.uint64(HOLDERS_AT) & np.uint64(255)
    return v.HOLDERS_TOKEN[np.uint64(description // v.CODES), np.uint64(need), digits]


@kernel
def _survey_cards(rules: Table, observation: Bytes, survey: Survey) -> None:
    faces, hand_at, at = rules.board_faces + 2, hand_offset(rules), draft_offset(rules)
    for face in range(faces):
        survey.elsewhere[face] = observation[np.uint64(at + face)]
        is_held = observation[np.uint64(hand_at + face)] > 0
        survey.face_status[face] = v.WE_HOLD * is_held | v.FACE_UP * (survey.elsewhere[face] > 0)
    for ahead in range(1, rules.players):
        status = v.THEY_HOLD if ahead % rules.teams else v.WE_HOLD
        for face in range(faces):
            copies = observation[np.uint64(at + (ahead + 1) * faces + face)]
            survey.elsewhere[face] += copies
            survey.face_status[face] |= status * (copies > 0)


@kernel
def _survey_heart(rules: Table, survey: Survey) -> None:
    """How many of its cells we lack, and the rival that lacks fewest. Locked ones bar the rest."""
    ours = theirs = v.HEART_LACKS
    for team in range(rules.teams):
        cells, lack, is_barred = rules.heart, 0, False
        while cells:
            tally, cells = survey.cell_tally[core.lowest(cells)], core.without_lowest(cells)
            if not count_in(tally, team * BITS):
                lack += 1
                is_barred |= count_in(tally, LOCKED_AT) > rules.breakable
        lack = v.HEART_LACKS if is_barred else min(max(lack, 1), v.HEART_LACKS - 1)
        ours, theirs = (ours, min(theirs, lack)) if team else (lack, theirs)
    survey.heart = (ours - 1) * v.HEART_LACKS + theirs - 1
    survey.contested |= rules.heart
    survey.completing |= rules.heart if ours == 1 else core.EMPTY


@kernel
def _survey_threats(rules: Table, survey: Survey, windows: int) -> None:
    core.clear(survey.urgency)
    core.clear(survey.urgent)
    survey.contested = survey.completing = core.EMPTY
    for index in range(windows):
        window = survey.near[index]
        side = survey.description[window] // v.CODES - v.OURS
        need, cells = (
            count_in(survey.window_tally[place_of(rules, window)], NEED_AT),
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
    cells, teams, faces, hand_at = rules.cells, rules.teams, rules.board_faces, hand_offset(rules)
    if rules.draft:
        _survey_cards(rules, observation, survey)
    for face in range(faces):
        unseen: Any = np.int64(observation[np.uint64(hand_at + faces + 2 + face)])
        unseen += survey.elsewhere[face] if rules.draft else 0
        is_held = observation[np.uint64(hand_at + face)] > 0
        survey.face_prospect[face] = min(unseen, 1) if is_held else v.NONE_UNSEEN + min(unseen, 2)
    for cell in range(cells):
        prospect = survey.prospect[cell] = survey.face_prospect[rules.face_at[cell]]
        survey.cell_tally[cell] = _OPEN_TALLY[np.uint64(prospect)]
    for cell in range(cells if rules.draft else 0):
        status = survey.face_status[rules.face_at[cell]]
        survey.cell_tally[cell] += v.HOLDER_DIGIT[np.uint64(status)] << HOLDERS_AT
    # A plane for each of four teams: the last is read again where there are fewer.
    third, fourth, locked = min(2, teams - 1) * cells, (teams - 1) * cells, teams * cells
    for cell in range(cells):
        tally = 1 if observation[np.uint64(cell)] else 0
        tally |= 1 << BITS if observation[np.uint64(cells + cell)] else 0
        tally |= (teams > 2) << 2 * BITS if observation[np.uint64(third + cell)] else 0
        tally |= (teams > 3) << 3 * BITS if observation[np.uint64(fourth + cell)] else 0
        is_open = (tally == 0) & (observation[np.uint64(locked + cells + cell)] == 0)
        tally = 2 * tally + (1 << LOCKED_AT) if observation[np.uint64(locked + cell)] else tally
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
            survey.window_key[place] = key_of(survey.window_tally[place])
    for window in range(rules.window_count):
        description = describe(survey.window_key[place_of(rules, window)])
        survey.description[window], survey.near[near] = description, window
        near += v.IS_NEAR[np.uint64(description)]
    _survey_threats(rules, survey, near)
    for window in range(rules.window_count if rules.draft else 0):
        tally = survey.window_tally[place_of(rules, window)]
        survey.holders[window] = holders_token(tally, survey.description[window])
    if rules.heart:
        _survey_heart(rules, survey)
    if rules.breakable:
        survey.contested = rules.spaces


@inlined
def windows_around(
    rules: Table, survey: Survey, cell: int, role: int, tokens: Tokens, at: int
) -> int:
    left_out = np.uint64(v.PROSPECTS if role == v.REMOVING else survey.prospect[cell])
    for index in range(rules.through_bounds[cell][core.DIRECTIONS]):
        window = rules.through[cell][index]
        description = survey.description[window]
        if role == v.REMOVING:
            description = describe(
                key_of(survey.window_tally[place_of(rules, window)] - survey.cell_tally[cell])
            )
        token = v.MOVE_TOKEN[left_out, np.uint64(description)]
        tokens[np.uint64(at)] = role + token
        at += token != v.NO_TOKEN
    return at
