"""The value of a position, and of that position with each card that the mover might turn up.

Each cell sums the embeddings of its windows. The rectified sums are pooled, and two small layers
give each team's expected score. One more card changes only the windows through its cells.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.all_hands import vocabulary as v
from sequence_agents.network.kernels.vocabulary import (
    HEART_LACKS,
    MAX_NEED,
    OWNER_OF_COUNTS,
    USELESS,
)
from sequence_env.core import api as core
from sequence_env.core.api import State, Table, Vector, inlined, kernel

Matrix: TypeAlias = NDArray[np.float32]  # [ROWS, WIDTH]
Survey: TypeAlias = Any  # a SURVEY record inside a kernel

POOLING = 0.125
POOLED, BIAS, FIRST_LAYER, SECOND_LAYER, CONTEXT, BASE = range(6)  # rows of `activations`
_MOVER, _PARTNERS, _NEXT_TEAM, _LATER_TEAMS = range(4)  # The last counts the draft's cards too.
_DEAD = 0  # beside WILD and REMOVE, the kinds of card that are counted and lie on no open cell
# A tally packs counts into one integer, so that a window's is the sum of its cells'.
_BITS = 6
_LOCKED_AT, _NEED_AT, _DIGITS_AT = 4 * _BITS, 5 * _BITS, 6 * _BITS  # after each team's chips

SURVEY = np.dtype(
    [
        ("cells", "<f4", core.MAX_CELLS * v.WIDTH),  # each cell's sum, without the context
        ("changes", "<f4", core.MAX_CELLS * v.WIDTH),  # of the windows along one line
        ("activations", "<f4", 6 * v.WIDTH),
        ("scores", "<f8", core.MAX_TEAMS),  # by team
        ("cell_tally", "<i8", core.MAX_CELLS),
        ("window_tally", "<i8", core.MAX_WINDOWS),
        ("window_row", "<i2", core.MAX_WINDOWS),
        ("cell_token", "u1", core.MAX_CELLS),
        ("held", "u1", (2, core.MAX_FACES)),  # by the mover's team, and by its rivals
        ("hidden", "u1", core.MAX_FACES),  # in the deck, or not yet looked at
        ("face_up", "u1", core.MAX_FACES),
        ("heart_rows", "<i2", v.HEART_COUNTS),
        ("kinds", "u1", (4, 3)),
        ("unread", "u1", 2),  # the cards not yet looked at: the mover's, and the others'
        ("counts", "u1", v.COUNTS),
    ]
)
new_survey = core.scratch("AllHandsSurvey", SURVEY)
_load_at, splat, _ = core.makers(np.float32, v.WIDTH)


@inlined
def load(rows: Any, row: int) -> Vector:
    return _load_at(rows, row * v.WIDTH)


@inlined
def add(rows: Any, row: int, vector: Vector) -> None:
    core.store(rows, row * v.WIDTH, load(rows, row) + vector)


@inlined
def put(rows: Any, row: int, vector: Vector) -> None:
    core.store(rows, row * v.WIDTH, vector)


@inlined
def _rectified(vector: Vector) -> Vector:
    return core.where_positive(vector, vector)


@inlined
def teams_ahead(rules: Table, game: State, team: int) -> int:
    ahead = team - rules.team_of[game.to_move]
    return ahead + rules.teams * (ahead < 0)


@inlined
def _status(rules: Table, survey: Survey, face: int) -> int:
    ours, theirs = min(survey.held[0][face], 1), min(survey.held[1][face], 1)
    if rules.draft:
        supply = 2 if survey.face_up[face] else min(survey.hidden[face], 1)
        return np.int64(v.DRAFT_STATUS[ours, theirs, supply])  # type: ignore[return-value]
    return np.int64(v.STATUS[ours, theirs, min(survey.hidden[face], 2)])  # type: ignore[return-value]


@inlined
def _window_row(tally: int) -> int:
    index = min(tally >> _LOCKED_AT & 63, 2)
    for team in range(4):
        index = 3 * index + min(tally >> team * _BITS & 63, 2)
    owner = OWNER_OF_COUNTS[np.uint64(index)]
    if owner == USELESS:
        return v.NO_TOKEN
    is_near = tally >> _NEED_AT & 63 <= MAX_NEED
    code = v.CODE_OF_DIGITS[np.uint64(tally >> _DIGITS_AT)] if is_near else v.FAR
    return v.FIRST[owner] + min(code, v.LAST[owner])


@inlined
def _kind(rules: Table, game: State, face: int) -> int:
    """WILD, REMOVE, _DEAD, or NOBODY for a card that has an open cell."""
    if face >= rules.board_faces:
        return core.WILD + face - rules.board_faces
    return core.NOBODY if rules.cells_of[face] & ~core.covered(game) else _DEAD


@kernel
def _read_cards(rules: Table, moment: Any, survey: Survey) -> None:
    game, shown = moment.game, moment.shown
    core.clear(survey.face_up)
    core.clear(survey.held)
    core.clear(survey.kinds)
    core.clear(survey.unread)
    core.copy_record(survey.hidden, game.undiscarded)
    for seat in range(rules.players):
        ahead = teams_ahead(rules, game, rules.team_of[seat])
        side = _MOVER if seat == game.to_move else min(_PARTNERS + ahead, _LATER_TEAMS)
        survey.unread[min(side, 1)] += game.hand_sizes[seat] - shown[seat]
        for slot in range(seat * rules.hand_size, seat * rules.hand_size + shown[seat]):
            face = game.hands[slot]
            survey.held[min(ahead, 1)][face] += 1
            survey.hidden[face] -= 1
            kind = _kind(rules, game, face)
            if kind != core.NOBODY:
                survey.kinds[side][kind] += 1
    for place in range(game.draft_size):
        if not moment.unturned >> place & 1:
            face = game.draft[place]
            survey.face_up[face] += 1
            survey.hidden[face] -= 1
            if face >= rules.board_faces:
                survey.kinds[_LATER_TEAMS][_kind(rules, game, face)] += 1


@kernel
def read_position(rules: Table, moment: Any, weights: Matrix, survey: Survey) -> None:
    """Survey the board, seeing only the cards that have been looked at."""
    game = moment.game
    _read_cards(rules, moment, survey)
    for cell in range(rules.cells):
        token = _status(rules, survey, rules.face_at[cell])
        tally = 1 << _NEED_AT | v.DIGIT[token] << _DIGITS_AT
        if not core.has(rules.spaces, cell):
            token, tally = v.FREE, 0
        for team in range(rules.teams):
            if core.has(game.chips[team], cell):
                ahead, is_locked = teams_ahead(rules, game, team), core.has(game.locked, cell)
                token = v.CHIP + ahead + core.MAX_TEAMS * is_locked
                tally = (1 + is_locked << ahead * _BITS) + (is_locked << _LOCKED_AT)
        survey.cell_token[cell], survey.cell_tally[cell] = token, tally
        put(survey.cells, cell, load(weights, v.CELL_ROWS + token))
    for window in range(rules.window_count):
        members, tally = rules.window_cells[window], 0
        for index in range(rules.line):
            tally += survey.cell_tally[members[index]]
        row = survey.window_row[window] = _window_row(tally)
        survey.window_tally[window] = tally
        if row != v.NO_TOKEN:
            embedding = load(weights, row)
            for index in range(rules.line):
                add(survey.cells, members[index], embedding)


@inlined
def _count(rules: Table, game: State, survey: Survey) -> None:
    mover, kinds, wild = rules.team_of[game.to_move], survey.kinds, rules.board_faces
    following = rules.next_team[mover]
    later = 0
    for team in range(rules.teams):
        later = max(later, game.sequence_counts[team] * (teams_ahead(rules, game, team) > 1))
    we_lack = min(rules.sequences_to_win - game.sequence_counts[mover], 3)
    they_lack = min(rules.sequences_to_win - game.sequence_counts[following], 3)
    counts = (
        kinds[_MOVER][core.WILD],
        kinds[_MOVER][core.REMOVE],
        kinds[_NEXT_TEAM][core.WILD],
        kinds[_NEXT_TEAM][core.REMOVE],
        4 * we_lack + they_lack,
        4 * min(kinds[_PARTNERS][core.WILD], 3) + min(kinds[_PARTNERS][core.REMOVE], 3),
        4 * min(kinds[_LATER_TEAMS][core.WILD], 3) + min(kinds[_LATER_TEAMS][core.REMOVE], 3),
        16 * game.deck_size // rules.cards,
        4 * min(survey.hidden[wild], 3) + min(survey.hidden[wild + 1], 3),
        16 * survey.hidden[wild] * rules.hand_size // (game.deck_size + 2 * rules.hand_size),
        game.deck_size,
        kinds[_MOVER][_DEAD] + 8 * (game.exchanged >= rules.exchanges),
        kinds[_NEXT_TEAM][_DEAD],
        survey.unread[0],
        survey.unread[1] // (rules.players - 1),
        4 * min(game.chips_left[mover], 3) + min(game.chips_left[following], 3),
        4 * game.phase + min(rules.sequences_to_win - later, 3),
        rules.players,
    )
    for index in range(v.COUNTS):
        survey.counts[index] = min(max(counts[index], 0), v.COUNT_VALUES - 1)


@kernel
def pool(rules: Table, game: State, weights: Matrix, survey: Survey) -> None:
    """After `read_position`: embed the counts, and sum the cells."""
    _count(rules, game, survey)
    context, bias, pooled = splat(0), splat(0), splat(0)
    for index in range(v.COUNTS):
        row = index * v.COUNT_VALUES + survey.counts[index]
        bias += load(weights, v.COUNT_ROWS + row)
        if index < v.CELL_COUNTS:
            context += load(weights, v.CONTEXT_ROWS + row)
    for cell in range(rules.cells):
        pooled += _rectified(load(survey.cells, cell) + context)
    put(survey.activations, CONTEXT, context)
    put(survey.activations, BIAS, bias)
    put(survey.activations, POOLED, pooled * POOLING)
    put(survey.activations, BASE, pooled * POOLING)


@inlined
def _layer(weights: Matrix, first: int, activations: Any, inputs: int, sums: Vector) -> Vector:
    for index in range(v.WIDTH):
        sums += load(weights, first + index) * activations[inputs * v.WIDTH + index]
    return _rectified(sums)


@kernel
def _embed_heart(rules: Table, game: State, weights: Matrix, survey: Survey) -> Vector:
    ours = theirs = HEART_LACKS
    for team in range(rules.teams):
        lacking = rules.heart & ~game.chips[team]
        if not lacking & core.protected(rules, game):
            lack = min(max(core.count(lacking), 1), HEART_LACKS - 1)
            is_ours = team == rules.team_of[game.to_move]
            ours, theirs = (lack, theirs) if is_ours else (ours, min(theirs, lack))
    cells, we_hold, they_hold, face_up = rules.heart & ~core.covered(game), 0, 0, 0
    while cells:
        face, cells = rules.face_at[core.lowest(cells)], core.without_lowest(cells)
        we_hold += survey.held[0][face] > 0
        they_hold += survey.held[1][face] > 0
        face_up += survey.face_up[face] > 0
    first, sums = ((ours - 1) * HEART_LACKS + theirs - 1) * v.HEART_COUNTS, splat(0)
    for index, count in enumerate((we_hold, they_hold, face_up)):
        row = survey.heart_rows[index] = v.HEART_ROWS + 4 * (first + index) + min(count, 3)
        sums += load(weights, row)
    return sums


@kernel
def judge(rules: Table, game: State, weights: Matrix, survey: Survey) -> None:
    """After `pool`: fill `survey.scores`."""
    rows = survey.activations
    bias = load(rows, BIAS)
    if rules.heart:
        bias += _embed_heart(rules, game, weights, survey)
    put(rows, FIRST_LAYER, _layer(weights, v.FIRST_LAYER_ROWS, rows, POOLED, bias))
    bias = load(weights, v.SECOND_LAYER_ROWS + v.WIDTH)
    top = _layer(weights, v.SECOND_LAYER_ROWS, rows, FIRST_LAYER, bias)
    put(rows, SECOND_LAYER, top)
    own, total = load(weights, v.TEAM_ROWS), 0.0
    for team in range(rules.teams):
        ahead, odds = teams_ahead(rules, game, team), 1.0
        if ahead:
            logit = core.total(top * (load(weights, v.TEAM_ROWS + ahead) - own))
            odds = math.exp(min(logit, 30.0))
        survey.scores[team] = odds
        total += odds
    for team in range(rules.teams):
        survey.scores[team] /= total


@inlined
def _gain(survey: Survey, cell: int, context: Vector, change: Vector) -> Vector:
    sums = load(survey.cells, cell) + context
    return _rectified(sums + change) - _rectified(sums)


@inlined
def _pool_with_card(rules: Table, game: State, weights: Matrix, survey: Survey, face: int) -> None:
    """Change POOLED as the face's new status does, and leave the rest of the survey as it is.

    Each of the face's cells is taken by itself, which is twice as quick. That errs a little where
    their lines cross, and any function of the card gives an unbiased luck.
    """
    homes = rules.cells_of[face] & ~core.covered(game)
    before, after = survey.cell_token[core.lowest(homes)], _status(rules, survey, face)
    step, line = v.DIGIT[after] - v.DIGIT[before] << _DIGITS_AT, rules.line
    context, gain = load(survey.activations, CONTEXT), splat(0)
    while homes:
        home, homes = core.lowest(homes), core.without_lowest(homes)
        windows, bounds = rules.through[home], rules.through_bounds[home]
        at_home = load(weights, v.CELL_ROWS + after) - load(weights, v.CELL_ROWS + before)
        for direction in range(core.DIRECTIONS):
            first, stop = bounds[direction], bounds[direction + 1]
            while first < stop and survey.window_row[windows[first]] == v.NO_TOKEN:
                first += 1
            while first < stop and survey.window_row[windows[stop - 1]] == v.NO_TOKEN:
                stop -= 1
            if first == stop:
                continue
            # Along the line, each window's change begins at its first cell and ends after its last.
            cell, change = rules.window_cells[windows[first]][0], splat(0)
            for place in range(stop - first + line - 1):
                if first + place < stop:
                    window, own = windows[first + place], splat(0)
                    if survey.window_row[window] != v.NO_TOKEN:
                        new_row = _window_row(survey.window_tally[window] + step)
                        own = load(weights, new_row) - load(weights, survey.window_row[window])
                    put(survey.changes, place, own)
                    change += own
                if place >= line:
                    change -= load(survey.changes, place - line)
                if cell == home:
                    at_home += change
                else:
                    gain += _gain(survey, cell, context, change)
                cell += rules.steps[direction]
        gain += _gain(survey, home, context, at_home)
    put(survey.activations, POOLED, load(survey.activations, BASE) + gain * POOLING)


@kernel
def judge_with_card(
    rules: Table, game: State, weights: Matrix, survey: Survey, face: int, is_face_up: bool
) -> None:
    """After `pool`: fill `survey.scores` as if a hidden card were face up, or else the mover's."""
    kind, rows = _kind(rules, game, face), survey.activations
    side, counted = (_LATER_TEAMS, kind != _DEAD) if is_face_up else (_MOVER, True)
    survey.held[0][face] += not is_face_up
    survey.face_up[face] += is_face_up
    survey.hidden[face] -= 1
    if kind == core.NOBODY:
        _pool_with_card(rules, game, weights, survey, face)
        judge(rules, game, weights, survey)
    else:
        context, bias, base = load(rows, CONTEXT), load(rows, BIAS), load(rows, BASE)
        survey.kinds[side][kind] += counted
        pool(rules, game, weights, survey)
        judge(rules, game, weights, survey)
        survey.kinds[side][kind] -= counted
        put(rows, CONTEXT, context)
        put(rows, BIAS, bias)
        put(rows, BASE, base)
    survey.held[0][face] -= not is_face_up
    survey.face_up[face] -= is_face_up
    survey.hidden[face] += 1
