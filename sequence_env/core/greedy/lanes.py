"""`greedy`'s scores for sixteen cells at a time, where they fit in 16 bits.

A window's worth is the product of its cells' factors: 4 for the team's own chip or a free space,
1 for an open cell and 0 for another team's chip. A cell scores the sum over its windows. That
serves removals too, because a window through a chip is worth nothing to the other teams.
"""

from typing import Any

import numpy as np

from sequence_env.core.compiler.bitboard import EMPTY, Bitboard, count, lowest, without_lowest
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
)
from sequence_env.core.layout import CARD, DIRECTIONS, MAX_CELLS, MAX_TEAMS, State, Table
from sequence_env.core.legal import covered

ATTACK, DEFENCE, COMPLETION = 4, 3, 8

_LANES, _LINE, _TOO_HIGH = 16, 5, 0xFFFF  # a longer line's worth would overflow
_load, _splat, _where = makers(np.uint16, _LANES)
_load_all, _splat_all, _ = makers(np.uint16, MAX_CELLS)
_new_sheet = scratch(
    "GreedySheet",
    np.dtype(
        [
            # Each array has room for the windows that leave the board.
            ("factors", "<u2", (MAX_TEAMS, 2 * MAX_CELLS)),  # the mover's team first
            ("windows", "<u2", (DIRECTIONS, MAX_CELLS + 2 * _LANES)),  # by _LANES + first cell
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
    # A window that overlaps one team's sequence holds its chip, so the others have no use for it.
    starts, sequences = rules.starts[direction], game.sequence_starts[direction]
    while sequences:
        starts &= ~rules.clashes[rules.window_from[direction][lowest(sequences)]]
        sequences = without_lowest(sequences)
    one_short, end = 1 << 2 * (line - 1), rules.starts_end[direction]
    store(windows, 0, _splat(0))
    for first in range(0, end, _LANES):
        own = _product(sheet.factors[0], first, step, line)
        others = _product(sheet.factors[1], first, step, line)
        for team in range(2, rules.teams):
            others += _product(sheet.factors[team], first, step, line)
        own += (own & one_short) * (COMPLETION - 1)
        store(windows, _LANES + first, _where(starts, first, ATTACK * own + DEFENCE * others, 0))
    store(windows, _LANES + (end + _LANES - 1 & -_LANES), _splat(0))


@inlined
def _add_windows(rules: Table, sheet: Any, direction: int, first: int, scores: Vector) -> Vector:
    for index in range(_LINE):
        start = first - index * rules.steps[direction]
        if index < rules.line and -_LANES < start < rules.starts_end[direction]:
            scores = saturating_add(scores, _load(sheet.windows[direction], _LANES + start))
    return scores


@kernel
def heart_score(rules: Table, game: State) -> int:
    """What the heart adds to each of its cells, as one more window through them."""
    taken, score = covered(game) & rules.heart, 0
    filled = rules.line - count(rules.heart & ~taken)
    for team in range(rules.teams):
        if not taken & ~game.chips[team]:
            attack = ATTACK * (COMPLETION if filled == rules.line - 1 else 1)
            score += (attack if team == rules.team_of[game.to_move] else DEFENCE) << 2 * filled
    return score


@kernel
def best_cells_at_once(rules: Table, game: State, cells: Bitboard, jack_cost: int) -> Bitboard:
    """Those of the playable `cells` that score best; none if the scores do not fit."""
    if rules.line > _LINE or (rules.shares_free_cells and game.locked):
        return EMPTY
    sheet, team, taken = _new_sheet(), rules.team_of[game.to_move], covered(game)
    for place in range(rules.teams):
        own, team = game.chips[team] | rules.free, rules.next_team[team]
        for first in range(0, rules.cells, _LANES):
            store(sheet.factors[place], first, _where(own, first, 4, _where(taken, first, 0, 1)))
    for direction in range(DIRECTIONS):
        _score_windows(rules, game, sheet, direction)
    top, heart = _splat(0), heart_score(rules, game) if rules.heart else 0
    store(sheet.scores, 0, _splat_all(0))
    for first in range(0, rules.cells, _LANES):
        # Raised so that every play scores above 0, and a jack's cost is the others' bonus.
        scores = _where(game.legal[CARD], first, jack_cost + 1, 1)
        if heart:
            scores += _where(rules.heart, first, heart, 0)
        for direction in range(DIRECTIONS):
            scores = _add_windows(rules, sheet, direction, first, scores)
        scores = _where(cells, first, scores, 0)
        store(sheet.scores, first, scores)
        top = maximum(top, scores)
    best = largest(top)
    return matches(_load_all(sheet.scores, 0), best, 0) if best != _TOO_HIGH else EMPTY
