"""What wins. Turns, positions and bots all ask here."""

from sequence_env.core.compiler.bitboard import (
    EMPTY,
    Bitboard,
    bit,
    lowest,
    only_if,
    without_lowest,
)
from sequence_env.core.compiler.decorators import inlined, kernel, rare
from sequence_env.core.layout import DRAWN, WON, State, Table
from sequence_env.core.lines import directions_with_run, sequences_made


@inlined
def _is_enough(rules: Table, chips: Bitboard, sequences: int) -> bool:
    return sequences >= rules.sequences_to_win or (bool(rules.heart) and not rules.heart & ~chips)


@inlined
def has_won(rules: Table, game: State, team: int) -> bool:
    """Whether the team has what wins, as the board stands."""
    return _is_enough(rules, game.chips[team], game.sequence_counts[team])


@inlined
def would_win(rules: Table, game: State, team: int, cell: int) -> bool:
    """Whether the team wins by a chip on `cell`, which is open, or has yet to lock anything."""
    chips, sequences = game.chips[team] | rules.cell_bit[cell], game.sequence_counts[team]
    if directions_with_run(rules, chips, cell):
        sequences += sequences_made(rules, game, team, cell)
    return _is_enough(rules, chips, sequences)


@kernel
def winning_cells(rules: Table, game: State, team: int, cells: Bitboard) -> Bitboard:
    """Those of the open `cells` where the team's chip would win."""
    wins = EMPTY
    while cells:
        wins |= only_if(would_win(rules, game, team, lowest(cells)), bit(lowest(cells)))
        cells = without_lowest(cells)
    return wins


@rare
def end_by_count(rules: Table, game: State) -> None:
    """The team with the most sequences wins, and a tie for the most is a draw."""
    leader, tied = 0, False
    for team in range(1, rules.teams):
        if game.sequence_counts[team] >= game.sequence_counts[leader]:
            leader, tied = team, game.sequence_counts[team] == game.sequence_counts[leader]
    if tied:
        game.status = DRAWN
    else:
        game.status, game.winner = WON, leader
