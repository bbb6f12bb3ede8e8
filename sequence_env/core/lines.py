"""Finding and locking sequences."""

from sequence_env.core.compiler.bitboard import Bitboard, bit, count, lowest, without_lowest
from sequence_env.core.compiler.decorators import inlined, kernel
from sequence_env.core.layout import DIRECTIONS, State, Table


@inlined
def overlaps_sequence(rules: Table, game: State, team: int, window: int) -> bool:
    """Whether the window shares two cells or more with one of the team's sequences."""
    direction = rules.window_direction[window]
    starts = game.sequence_starts[direction] & rules.clashes[window]
    while starts:
        if rules.windows[rules.window_from[direction][lowest(starts)]] & game.chips[team]:
            return True
        starts = without_lowest(starts)
    return False


@inlined
def open_starts(rules: Table, game: State, team: int, direction: int) -> Bitboard:
    """The first cells of the windows that overlap none of the team's sequences."""
    starts, sequences = rules.starts[direction], game.sequence_starts[direction]
    while sequences:
        window = rules.window_from[direction][lowest(sequences)]
        if rules.windows[window] & game.chips[team]:
            starts &= ~rules.clashes[window]
        sequences = without_lowest(sequences)
    return starts


@inlined
def can_claim(rules: Table, game: State, team: int, window: int) -> bool:
    """Whether the window is complete and would be a new sequence."""
    missing = rules.windows[window] & ~(game.chips[team] | rules.free)
    return not missing and not overlaps_sequence(rules, game, team, window)


@inlined
def lock(rules: Table, game: State, team: int, window: int) -> None:
    game.sequence_starts[rules.window_direction[window]] |= bit(rules.window_cells[window][0])
    game.locked |= rules.windows[window] & rules.spaces
    game.sequence_counts[team] += 1


@kernel
def _claim_along(rules: Table, game: State, team: int, cell: int, directions: int) -> None:
    # In reading order, the first window is the ruling's choice, and never spoils a second.
    bounds = rules.through_bounds[cell]
    for direction in range(DIRECTIONS):
        if not directions >> direction & 1:
            continue
        for index in range(bounds[direction], bounds[direction + 1]):
            window = rules.through[cell][index]
            if can_claim(rules, game, team, window):
                lock(rules, game, team, window)


@inlined
def claim_sequences(rules: Table, game: State, team: int, cell: int) -> None:
    """Lock every sequence that the team's new chip on `cell` makes."""
    own, crowded = game.chips[team] | rules.free, 0
    for direction in range(DIRECTIONS):
        crowded |= (count(own & rules.rays[cell][direction]) >= rules.line) << direction
    if crowded:
        _claim_along(rules, game, team, cell, crowded)
