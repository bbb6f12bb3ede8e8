"""`greedy`'s choice of an action.

Scores are four times those of its definition, which keeps them whole and ties exact.
"""

import numpy as np

from sequence_env.core.compiler.bitboard import (
    EMPTY,
    Bitboard,
    bit,
    count,
    has,
    lowest,
    nth,
    only_if,
    without_lowest,
)
from sequence_env.core.compiler.decorators import inlined, kernel, rare
from sequence_env.core.draft import draft_choices, take_action
from sequence_env.core.greedy.lanes import (
    ATTACK,
    COMPLETION,
    DEFENCE,
    best_cells_at_once,
    heart_score,
)
from sequence_env.core.layout import (
    CARD,
    DEAD,
    DIRECTIONS,
    DRAW,
    PASS,
    PLAYING,
    REMOVE,
    RUNNING,
    WILD,
    State,
    Table,
)
from sequence_env.core.legal import (
    MAY_LOCK,
    MAY_TAKE,
    action_number,
    covered,
    lock_action,
    lock_choices,
    pass_action,
    targets,
)
from sequence_env.core.lines import is_sequence, overlaps_sequence
from sequence_env.core.rng import below

_FIRST_OF_TIES = np.uint64(0)


@inlined
def _worth_through(rules: Table, game: State, team: int, cell: int, completion: int) -> int:
    """The worth to `team` of the windows through `cell`, times `completion` where one is left."""
    own = game.chips[team] | rules.free
    others = covered(game) & ~own
    has_sequences = game.sequence_counts[team] > 0
    total = 0
    for index in range(rules.through_bounds[cell][DIRECTIONS]):
        window = rules.through[cell][index]
        if has_sequences and overlaps_sequence(rules, game, team, window):
            continue
        filled = count(rules.windows[window] & own)
        factor = completion if filled == rules.line - 1 else 1
        total += (factor * (not rules.windows[window] & others)) << 2 * filled
    return total


@kernel
def placing_score(rules: Table, game: State, cell: int) -> int:
    mover = rules.team_of[game.to_move]
    score = 0
    for team in range(rules.teams):
        if team == mover:
            score += ATTACK * _worth_through(rules, game, team, cell, COMPLETION)
        else:
            score += DEFENCE * _worth_through(rules, game, team, cell, 1)
    return score


@kernel
def removing_score(rules: Table, game: State, cell: int) -> int:
    owner = 0
    while not has(game.chips[owner], cell):
        owner += 1
    worth = _worth_through(rules, game, owner, cell, 1)
    for index in range(rules.through_bounds[cell][DIRECTIONS]):
        worth += is_sequence(rules, game, rules.through[cell][index]) << 2 * rules.line
    return DEFENCE * worth


@inlined
def jack_cost(rules: Table) -> int:
    return 2 << 2 * (rules.line - 1)


@rare
def _best_cells_one_by_one(rules: Table, game: State, cells: Bitboard, cost: int) -> Bitboard:
    best_score, best_cells = -cost, EMPTY
    while cells:
        cell = lowest(cells)
        cells = without_lowest(cells)
        if has(covered(game), cell):
            score = removing_score(rules, game, cell)
        else:
            score = placing_score(rules, game, cell)
        score += heart_score(rules, game) if has(rules.heart, cell) else 0
        score -= 0 if has(game.legal[CARD], cell) else cost
        best_cells = only_if(score <= best_score, best_cells)
        best_cells |= only_if(score >= best_score, bit(cell))
        best_score = max(score, best_score)
    return best_cells


@inlined
def _best_cells(rules: Table, game: State, cells: Bitboard, cost: int) -> Bitboard:
    """Those of `cells` that score best, where a wild or a remove card has that cost."""
    may_break = rules.breakable != 0 and bool(cells & game.locked)
    best = EMPTY if may_break else best_cells_at_once(rules, game, cells, cost)
    return best if best else _best_cells_one_by_one(rules, game, cells, cost)


@rare
def _best_take(rules: Table, game: State, bits: np.uint64) -> int:
    team, cells, choices = rules.team_of[game.to_move], EMPTY, draft_choices(game)
    for place in range(game.draft_size):
        cells |= targets(rules, game, team, game.draft[place])
    best = _best_cells(rules, game, cells, 0) if cells else EMPTY
    for place in range(game.draft_size):
        if cells and not best & targets(rules, game, team, game.draft[place]):
            choices &= ~bit(place)
        elif game.draft[place] == rules.board_faces:
            return take_action(rules, rules.board_faces)
    return take_action(rules, game.draft[nth(choices, below(bits, count(choices)))])


@inlined
def routine_action(rules: Table, game: State, bits: np.uint64 = _FIRST_OF_TIES) -> int:
    """In a phase other than PLAYING: draw, lock as `claims = "auto"` would, or take a card."""
    if rules.draft and game.legal_other == MAY_TAKE:
        return _best_take(rules, game, bits)
    if game.legal_other == MAY_LOCK:
        return lock_action(rules, lowest(lock_choices(rules, game)))
    return pass_action(rules) + (DRAW - PASS if game.status == RUNNING else 0)


@kernel
def greedy_action(rules: Table, game: State, bits: np.uint64) -> int:
    """The move of `greedy`, from a game or the mover's view. The random `bits` break ties."""
    if game.phase != PLAYING:
        return routine_action(rules, game, bits)
    dead = game.legal[DEAD]
    if dead:
        return action_number(rules, DEAD, nth(dead, below(bits, count(dead))))
    # A wild card never scores best on a cell whose own card is in the hand.
    cells = game.legal[CARD] | game.legal[WILD] | game.legal[REMOVE]
    if not cells:
        return pass_action(rules)
    best_cells = _best_cells(rules, game, cells, jack_cost(rules))
    cell = nth(best_cells, below(bits, count(best_cells)))
    if has(game.legal[CARD], cell):
        return action_number(rules, CARD, cell)
    return action_number(rules, REMOVE if has(game.legal[REMOVE], cell) else WILD, cell)
