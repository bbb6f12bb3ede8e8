"""Asking for a game's memory ahead of its turn, since a large batch does not fit in the cache."""

from sequence_env.core.compiler.decorators import inlined
from sequence_env.core.compiler.records import prefetch
from sequence_env.core.layout import MAX_CARDS, STATE_BYTES, State, offset_of

_BUSY_LINES = (0, 64, 128, offset_of("undiscarded"), offset_of("hands"))
_PILE, _DISCARDED_BY = offset_of("pile"), offset_of("discarded_by")


@inlined
def fetch_legal(game: State, ahead: int) -> None:
    """The legal actions of the game that is `ahead` rows on. There need be none."""
    prefetch(game, ahead * STATE_BYTES)


@inlined
def fetch_position(game: State, ahead: int) -> None:
    """Likewise, all that a move or an observation reads but the piles."""
    for line in _BUSY_LINES:
        prefetch(game, ahead * STATE_BYTES + line)


@inlined
def fetch_piles(game: State) -> None:
    """The tops of this game's piles. Its position, which says where they are, should have come."""
    prefetch(game, _PILE + game.deck_size - 1)
    prefetch(game, _PILE + MAX_CARDS - 1 - game.discard_count)
    prefetch(game, _DISCARDED_BY + MAX_CARDS - 1 - game.discard_count)
