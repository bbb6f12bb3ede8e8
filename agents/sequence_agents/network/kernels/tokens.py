"""Reading an observation into tokens. Safe for any bytes of the right length."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels import house_tokens as house
from sequence_agents.network.kernels import vocabulary as v
from sequence_agents.network.kernels.survey import (
    BITS,
    NEED_AT,
    Survey,
    Tokens,
    count_in,
    hand_offset,
    survey_at,
    take_survey,
    windows_around,
)
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Table, entry, inlined, kernel

Integers: TypeAlias = NDArray[np.int64]


def most_tokens(windows: int, cells: int, line: int) -> tuple[int, int]:
    """Of a board and of a move. A draft nearly doubles them."""
    counts = v.COUNTS + v.DRAFT_COUNTS + 2
    return 2 * windows + 6 * cells + line + counts + 1, 4 * core.DIRECTIONS * line + 12


MOST_TOKENS, MOST_MOVE_TOKENS = most_tokens(core.MAX_WINDOWS, core.MAX_CELLS, 16)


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
            at += count_in(survey.cell_tally[cell], NEED_AT)
    return at


@kernel
def _count_tokens(rules: Table, observation: Bytes, survey: Survey, tokens: Tokens, at: int) -> int:
    teams, players, faces = rules.teams, rules.players, rules.board_faces
    hand_at = hand_offset(rules)
    unseen_at = hand_at + faces + 2
    sequences_at = unseen_at + faces + 2
    seats_at = sequences_at + 2 * teams
    phase_at = seats_at + 2 * players
    wilds, removes = observation[hand_at + faces], observation[hand_at + faces + 1]
    deck = observation[phase_at + 3]
    wilds_unseen: Any = np.int64(observation[unseen_at + faces])
    removes_unseen: Any = np.int64(observation[unseen_at + faces + 1])
    if rules.draft:
        wilds_unseen += survey.elsewhere[faces]
        removes_unseen += survey.elsewhere[faces + 1]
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
        wilds_unseen,
        removes_unseen,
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
    at = _count_tokens(rules, observation, survey, tokens, at)
    if rules.draft:
        at = house.draft_tokens(rules, observation, survey, tokens, at)
    return house.heart_tokens(rules, survey, tokens, at) if rules.heart else at


@inlined
def move_tokens(
    rules: Table, observation: Bytes, survey: Survey, action: int, tokens: Tokens, at: int
) -> int:
    """Like `board_tokens`, for one action."""
    if action >= rules.first_take:
        return house.take_tokens(rules, observation, survey, action - rules.first_take, tokens, at)
    kind, cell = core.split_action(rules, action)
    if kind == core.DEAD:
        beyond = action - core.pass_action(rules)
        is_lock = beyond > 2 * rules.manual_draw  # which the network cannot tell apart
        kind = core.DEAD if beyond < 0 else core.PASS + (0 if is_lock else beyond)
        tokens[at] = v.KIND_TOKENS + kind * v.DETAILS
        return at + 1
    detail, has_house_rule = 0, rules.draft != 0 or bool(rules.heart)
    if has_house_rule:
        at = house.cell_tokens(rules, survey, kind, cell, tokens, at)
    if kind == core.REMOVE:
        at = windows_around(rules, survey, cell, v.REMOVING, tokens, at)
        detail = count_in(survey.cell_tally[cell], BITS) == 0  # not the next team's chip
    else:
        at = windows_around(rules, survey, cell, v.PLACING, tokens, at)
    if kind == core.CARD:
        # Playing the only copy held gives up the card's other cell.
        face = rules.face_at[cell]
        detail = 2 * (observation[hand_offset(rules) + face] > 1)
        twins = rules.cells_of[face]
        while twins and detail % 2 == 0:
            twin = core.lowest(twins)
            twins = core.without_lowest(twins)
            if twin != cell and count_in(survey.cell_tally[twin], NEED_AT):
                if detail == 0:
                    at = windows_around(rules, survey, twin, v.FORGOING, tokens, at)
                    if has_house_rule:
                        at = house.cell_tokens(rules, survey, v.GIVING_UP, twin, tokens, at)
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
