"""`greedy`'s scores for sixteen cells at a time, where they fit in 16 bits.

A window's worth is the product of its cells' factors: 4 for the team's own chip or a free space,
1 for an open cell and 0 for another team's chip. A cell scores the sum over its windows. That
serves removals too, because a window through a chip is worth nothing to the other teams.
"""

from typing import Any

import numpy as np

from sequence_env.core.compiler.bitboard import EMPTY, Bitboard
from sequence_env.core.compiler.decorators import inlined, kernel
from sequence_env.core.compiler.records import scratch
from sequence_env.core.compiler.vectors import (
    Vector,
    largest,
    makers,
    matches,
    maximum,
    saturating_add,
    store,
    where_equal,
)
from sequence_env.core.layout import CARD, DIRECTIONS, MAX_CELLS, MAX_TEAMS, State, Table
from sequence_env.core.legal import covered
from sequence_env.core.lines import open_starts

ATTACK, DEFENCE, COMPLETION = 4, 3, 8

_LANES, _LINE, _TOO_HIGH = 16, 5, 0xFFFF  # a longer line's worth would overflow
_load, _splat, _where = makers(np.uint16, _LANES)
_new_sheet = scratch(
    "GreedySheet",
    np.dtype(
        [
            # Each array has room for the windows that leave the board.
            ("factors", "<u2", (MAX_TEAMS, 2 * MAX_CELLS)),
            ("windows", "<u2", (DIRECTIONS, 2 * MAX_CELLS)),  # by MAX_CELLS + first cell
            ("scores", "<u2", MAX_CELLS),
        ]
    ),
)


@inlined
def _product(factors: Any, first: int, step: int, line: int) -> Vector:
    product = _load(factors, first)
    for index in range(1, _LINE):  # a fixed count, so that it is unrolled
        if index < line:
            product *= _load(factors, first + index * step)
    return product


@inlined
def _score_windows(rules: Table, game: State, sheet: Any, direction: int) -> None:
    windows, step, line = sheet.windows[direction], rules.steps[direction], rules.line
    for first in range(0, 2 * MAX_CELLS, _LANES):
        store(windows, first, _splat(0))
    one_short = 1 << 2 * (line - 1)
    for team in range(rules.teams):
        is_mover = team == rules.team_of[game.to_move]
        usual, completing = (ATTACK, ATTACK * COMPLETION) if is_mover else (DEFENCE, DEFENCE)
        starts = open_starts(rules, game, team, direction)
        for first in range(0, rules.starts_end[direction], _LANES):
            worth = _product(sheet.factors[team], first, step, line)
            score = where_equal(worth, one_short, completing * one_short, worth * usual)
            at = MAX_CELLS + first
            store(windows, at, _load(windows, at) + _where(starts, first, score, 0))


@kernel
def best_cells_at_once(rules: Table, game: State, cells: Bitboard, jack_cost: int) -> Bitboard:
    """Those of the playable `cells` that score best; none if the scores do not fit."""
    if rules.line > _LINE:
        return EMPTY
    sheet, line = _new_sheet(), rules.line
    for team in range(rules.teams):
        own, taken = game.chips[team] | rules.free, covered(game)
        for first in range(0, MAX_CELLS, _LANES):
            store(sheet.factors[team], first, _where(own, first, 4, _where(taken, first, 0, 1)))
    for direction in range(DIRECTIONS):
        _score_windows(rules, game, sheet, direction)
    top = _splat(0)
    for first in range(0, rules.cells, _LANES):
        # Raised so that every play scores above 0, and a jack's cost is the others' bonus.
        scores = _where(game.legal[CARD], first, jack_cost + 1, 1)
        for direction in range(DIRECTIONS):
            windows, step = sheet.windows[direction], rules.steps[direction]
            for index in range(_LINE):
                if index < line:
                    scores = saturating_add(
                        scores, _load(windows, MAX_CELLS + first - index * step)
                    )
        scores = _where(cells, first, scores, 0)
        store(sheet.scores, first, scores)
        top = maximum(top, scores)
    best, best_cells = largest(top), EMPTY
    if best != _TOO_HIGH:
        for first in range(0, rules.cells, _LANES):
            best_cells |= matches(_load(sheet.scores, first), best, first)
    return best_cells
