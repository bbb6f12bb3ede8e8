"""The tokens that only a draft or a heart adds."""

import numpy as np

from sequence_agents.network.kernels import vocabulary as v
from sequence_agents.network.kernels.survey import (
    NEED_AT,
    Survey,
    Tokens,
    count_in,
    describe,
    draft_offset,
    hand_offset,
    holders_token,
    key_of,
    place_of,
    windows_around,
)
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Table, inlined, kernel


@inlined
def _status(rules: Table, survey: Survey, cell: int) -> int:
    """Who can play the cell's card. Without a draft, only the observer's hand is known."""
    if rules.draft:
        return survey.face_status[rules.face_at[cell]]
    return v.WE_HOLD * (survey.prospect[cell] <= v.HELD_CONTESTED)


@inlined
def _jacks(rules: Table, observation: Bytes, at: int, step: int, stop: int) -> int:
    """The wild and remove cards of every `step`th pile from `at`, as two counts in one."""
    faces, wilds, removes = rules.board_faces + 2, 0, 0
    for pile in range(at, stop, step):
        end = draft_offset(rules) + (pile + 1) * faces
        wilds += observation[np.uint64(end - 2)]
        removes += observation[np.uint64(end - 1)]
    return 4 * min(wilds, 3) + min(removes, 3)


@kernel
def draft_tokens(rules: Table, observation: Bytes, survey: Survey, tokens: Tokens, at: int) -> int:
    """Who holds the cards of the fuller windows and urgent cells, and where the jacks are."""
    for window in range(rules.window_count):
        tokens[np.uint64(at)] = v.BOARD_HOLDERS + survey.holders[window]
        at += survey.holders[window] != v.NO_TOKEN
    for side in range(3):
        cells = survey.urgent[side]
        while cells:
            cell, cells = core.lowest(cells), core.without_lowest(cells)
            kind = side * v.URGENCIES + survey.urgency[side][cell]
            tokens[np.uint64(at)] = v.HELD_CELLS + kind * v.STATUSES + _status(rules, survey, cell)
            at += count_in(survey.cell_tally[cell], NEED_AT)
    # The piles are the draft, and then each seat's known cards, from the observer's.
    first, faces, piles = draft_offset(rules), rules.board_faces + 2, rules.players + 1
    face_up = known = 0
    for face in range(faces):
        face_up += observation[np.uint64(first + face)]
        known += observation[np.uint64(first + 2 * faces + face)]
    counts = (
        np.int64(observation[first - 2] + 2 * observation[first - 1]),  # why a card is taken
        _jacks(rules, observation, 0, 1, 1),
        _jacks(rules, observation, 2, 1, 3),
        _jacks(rules, observation, 2 + rules.teams, rules.teams, piles),
        _jacks(rules, observation, 1 + rules.teams, rules.teams, piles),
        face_up,
        max(rules.hand_size - known, 0),
    )
    for index in range(v.DRAFT_COUNTS):
        value = min(counts[index], v.COUNT_VALUES - 1)
        tokens[at + index] = v.DRAFT_COUNT_TOKENS + index * v.COUNT_VALUES + value
    return at + v.DRAFT_COUNTS


@kernel
def heart_tokens(rules: Table, survey: Survey, tokens: Tokens, at: int) -> int:
    """The heart's state, with who holds each open cell's card, and how many each side holds."""
    cells, first, ours, theirs = rules.heart, v.BOARD_HEART + survey.heart * v.HEART_DETAILS, 0, 0
    while cells:
        cell, cells = core.lowest(cells), core.without_lowest(cells)
        if count_in(survey.cell_tally[cell], NEED_AT):
            status = _status(rules, survey, cell)
            ours, theirs = ours + (status & v.WE_HOLD > 0), theirs + (status & v.THEY_HOLD > 0)
            tokens[at] = first + status
            at += 1
    tokens[at] = first + v.STATUSES + 4 * min(ours, 3) + min(theirs, 3)
    return at + 1


@kernel
def cell_tokens(rules: Table, survey: Survey, use: int, cell: int, tokens: Tokens, at: int) -> int:
    """For one of a move's cells. The `use` is a kind of play, GIVING_UP or TAKING_FOR."""
    status, role = _status(rules, survey, cell), max(use - 1, 0)  # a wild card places as any does
    if core.has(rules.heart, cell):
        kind = role * v.HEART_STATES + survey.heart
        tokens[at] = v.MOVE_HEART + 4 * kind + status // 2
        at += 1
    if not rules.draft:
        return at
    for index in range(rules.through_bounds[cell][core.DIRECTIONS]):
        window = rules.through[cell][index]
        token = survey.holders[window]
        if use == core.REMOVE:
            tally = survey.window_tally[place_of(rules, window)] - survey.cell_tally[cell]
            token = holders_token(tally, describe(key_of(tally)))
        tokens[np.uint64(at)] = v.MOVE_HOLDERS + role * v.HOLDERS_TOKENS + token
        at += token != v.NO_TOKEN
    tokens[at] = v.MOVE_STATUS + use * v.STATUSES + status
    return at + 1


@kernel
def take_tokens(
    rules: Table, observation: Bytes, survey: Survey, face: int, tokens: Tokens, at: int
) -> int:
    """A card is judged by its first two open cells, and by who has the other copies."""
    cells, kind = rules.cells_of[face], 0
    while cells and kind < 2:
        cell, cells = core.lowest(cells), core.without_lowest(cells)
        if count_in(survey.cell_tally[cell], NEED_AT):
            at = windows_around(rules, survey, cell, v.TAKING, tokens, at)
            at = cell_tokens(rules, survey, v.TAKING_FOR, cell, tokens, at)
            kind += 1
    if face >= rules.board_faces:
        kind = 3 + face - rules.board_faces
    held = observation[hand_offset(rules) + face] > 0
    twice = observation[draft_offset(rules) + face] > 1
    detail = survey.face_status[face] % v.FACE_UP + 4 * held + 8 * twice
    tokens[at] = v.TAKE_KINDS + kind * v.TAKE_DETAILS + detail
    return at + 1
