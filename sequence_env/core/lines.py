"""Finding and locking sequences."""

from sequence_env.core.compiler.bitboard import (
    EMPTY,
    Bitboard,
    bit,
    count,
    has,
    lowest,
    without_lowest,
)
from sequence_env.core.compiler.decorators import inlined, rare
from sequence_env.core.compiler.four_sets import rays_with_run
from sequence_env.core.layout import DIRECTIONS, LOCKING, PLAYING, State, Table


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
def can_claim(rules: Table, game: State, team: int, window: int, added: Bitboard) -> bool:
    """Whether the window would be a new sequence, if the team had chips on `added` too."""
    missing = rules.windows[window] & ~(game.chips[team] | rules.free | added)
    return not missing and not overlaps_sequence(rules, game, team, window)


@inlined
def lock(rules: Table, game: State, team: int, window: int) -> None:
    game.sequence_starts[rules.window_direction[window]] |= bit(rules.window_cells[window][0])
    game.locked |= rules.windows[window] & rules.spaces
    game.sequence_counts[team] += 1


@rare
def claimable_starts(rules: Table, game: State, team: int, cell: int, direction: int) -> Bitboard:
    """The first cells of the windows through `cell` that a chip there makes sequences."""
    bounds, starts = rules.through_bounds[cell], EMPTY
    for index in range(bounds[direction], bounds[direction + 1]):
        window = rules.through[cell][index]
        if can_claim(rules, game, team, window, rules.cell_bit[cell]):
            starts |= bit(rules.window_cells[window][0])
    return starts


@inlined
def _left_by_first(rules: Table, direction: int, starts: Bitboard) -> Bitboard:
    """Those of the windows that fit beside the first, which never spoils a pair: one at most."""
    return starts & ~rules.clashes[rules.window_from[direction][lowest(starts)]]


@rare
def sequences_made(rules: Table, game: State, team: int, cell: int) -> int:
    """How many new sequences the team's chip on `cell` makes, whether it is there yet or not."""
    sequences = 0
    for direction in range(DIRECTIONS):
        starts = claimable_starts(rules, game, team, cell, direction)
        if starts:
            sequences += 1 + count(_left_by_first(rules, direction, starts))
    return sequences


@rare
def _claim_along(
    rules: Table, game: State, team: int, cell: int, directions: int, may_ask: bool
) -> None:
    """Take in turn the directions whose bits are set, up to one in which the mover is to choose."""
    for direction in range(DIRECTIONS):
        if not directions >> direction & 1:
            continue
        starts = claimable_starts(rules, game, team, cell, direction)
        while starts:
            second = _left_by_first(rules, direction, starts)
            if may_ask and count(starts) > 1 and not second:
                game.phase, game.claim_cell, game.claim_direction = LOCKING, cell, direction
                return
            lock(rules, game, team, rules.window_from[direction][lowest(starts)])
            starts = second


@inlined
def directions_with_run(rules: Table, chips: Bitboard, cell: int) -> int:
    """A quick sieve: the directions, as bits, with `line` chips or else six in a row by `cell`."""
    return rays_with_run(chips | rules.free, rules.ray_words[cell], rules.run_shifts)


@inlined
def claim_or_ask(rules: Table, game: State, team: int, cell: int, may_ask: bool) -> None:
    """Lock what the team's new chip on `cell` makes, or begin the phase LOCKING."""
    directions = directions_with_run(rules, game.chips[team], cell)
    if directions:
        _claim_along(rules, game, team, cell, directions, may_ask)


@inlined
def claim_sequences(rules: Table, game: State, team: int, cell: int) -> None:
    """Lock every sequence that the team's new chip on `cell` makes, asking nobody."""
    claim_or_ask(rules, game, team, cell, False)


@inlined
def is_sequence(rules: Table, game: State, window: int) -> bool:
    return has(game.sequence_starts[rules.window_direction[window]], rules.window_cells[window][0])


@rare
def break_sequences(rules: Table, game: State, team: int, cell: int) -> None:
    """The team has lost its chip on `cell`: so go the sequences through it, and others may fit."""
    game.locked = EMPTY
    for window in range(rules.window_count):
        if is_sequence(rules, game, window) and has(rules.windows[window], cell):
            start = bit(rules.window_cells[window][0])
            game.sequence_starts[rules.window_direction[window]] ^= start
            game.sequence_counts[team] -= 1
        elif is_sequence(rules, game, window):
            game.locked |= rules.windows[window] & rules.spaces
    for window in range(rules.window_count):
        if can_claim(rules, game, team, window, EMPTY):
            lock(rules, game, team, window)


@rare
def claim_chosen(rules: Table, game: State, start: int) -> None:
    """Lock the window that the mover chose, and go on with the later directions."""
    team, cell, direction = rules.team_of[game.to_move], game.claim_cell, game.claim_direction
    lock(rules, game, team, rules.window_from[direction][start])
    game.phase, game.claim_cell, game.claim_direction = PLAYING, 0, 0
    later = (1 << DIRECTIONS) - (2 << direction)
    _claim_along(rules, game, team, cell, later, rules.chosen_claims != 0)
