"""Handing out pieces of work until a tournament is complete."""

from collections import deque
from collections.abc import Callable

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.store.journal import Journal
from sequence_agents.arena.tally import Tally
from sequence_agents.arena.workers.pools import Pool

_LARGEST_PIECE = 2048  # games; a larger batch is no faster
_FASTEST_GROWTH = 4


class Pieces:
    """Cuts the missing games, in order, into pieces that take about equally long.

    Each fixture starts with single games, since a game may take microseconds or minutes.
    """

    def __init__(self, plan: Plan, gaps: list[range], seconds: float) -> None:
        self._games, self._seconds = plan.games, seconds
        self._gaps = deque(filter(None, gaps))
        self._sizes = [1] * len(plan.fixtures)

    def __bool__(self) -> bool:
        return bool(self._gaps)

    def take(self) -> range:
        gap = self._gaps.popleft()
        fixture, index = divmod(gap.start, self._games)
        piece = gap[: min(self._sizes[fixture], self._games - index)]
        if rest := gap[len(piece) :]:
            self._gaps.appendleft(rest)
        return piece

    def learn(self, played: Played) -> None:
        fixture = played.first // self._games
        fitting = int(len(played.games) * self._seconds / max(played.seconds, 1e-9))
        most = min(_FASTEST_GROWTH * len(played.games), _LARGEST_PIECE)
        self._sizes[fixture] = max(1, min(fitting, most))


def catch_up(journal: Journal, tally: Tally) -> None:
    """Count what has become next in order. The journal holds whatever came early."""
    for played in journal.read(tally.next_game):
        if tally.is_complete:
            break
        tally.add(played)


def play_missing(
    plan: Plan, pool: Pool, journal: Journal, tally: Tally, advance: Callable[[int], None]
) -> None:
    pieces = Pieces(plan, journal.gaps(plan.total), pool.piece_seconds)
    while not tally.is_complete:
        while pieces and pool.has_room():
            pool.submit(pieces.take())
        for played in pool.collect():
            journal.add(played)
            pieces.learn(played)
            catch_up(journal, tally)
            advance(len(played.games))
            if tally.is_complete:
                break
