"""Handing out pieces of work until every fixture has enough games, or the time is spent."""

import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Sequence

from sequence_agents.arena.goal import Goal
from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.reports.progress import Progress
from sequence_agents.arena.store.journal import within_fixture
from sequence_agents.arena.tally import Tally
from sequence_agents.arena.workers.pools import Pool, open_pool

_LARGEST_PIECE = 2048  # games; a larger batch is no faster
_FASTEST_GROWTH = 4


class _Pieces:
    """Cuts the missing games into pieces that take about equally long.

    Each fixture starts with single games, since a game may take microseconds or minutes. The one
    with the fewest games goes first, so that they are level whenever play ends.
    """

    def __init__(self, plan: Plan, tallies: Sequence[Tally], seconds: float) -> None:
        self._plan, self._tallies, self._seconds = plan, tallies, seconds
        self._gaps = [deque(tally.gaps()) for tally in tallies]
        self._sizes = [1] * len(tallies)
        self.missing = sum(len(gap) for gaps in self._gaps for gap in gaps)

    def take(self) -> range | None:
        wanted = [tally.wanted * self._plan.rotations for tally in self._tallies]
        starts = [(gaps[0].start, index) for index, gaps in enumerate(self._gaps) if gaps]
        if not (due := [(start, index) for start, index in starts if start < wanted[index]]):
            return None
        start, index = min(due)
        gap = self._gaps[index].popleft()
        size = min(len(gap), self._sizes[index], wanted[index] - start)
        if size < len(gap):
            self._gaps[index].appendleft(gap[size:])
        first = index * self._plan.games + start
        return range(first, first + size)

    def learn(self, index: int, played: Played) -> None:
        fitting = int(len(played.games) * self._seconds / max(played.seconds, 1e-9))
        most = min(_FASTEST_GROWTH * len(played.games), _LARGEST_PIECE)
        self._sizes[index] = max(1, min(fitting, most))


def play_missing(
    plan: Plan,
    pool: Pool,
    tallies: Sequence[Tally],
    goal: Goal,
    progress: Progress,
    keep: Callable[[Tally, Played], None],
) -> None:
    """`tallies` are those of the plan's fixtures. Each gets one deal, however short the time."""
    pieces = _Pieces(plan, tallies, pool.piece_seconds)
    end = time.monotonic() + 60 * (goal.minutes or math.inf)
    if goal.is_fixed:
        progress.begin(total=plan.total, finished=plan.total - pieces.missing)
    else:
        progress.begin(finished=sum(tally.games for tally in tallies))

    def is_over() -> bool:
        if time.monotonic() >= end and all(tally.deals for tally in tallies):
            return True
        return all(tally.is_complete for tally in tallies)

    while not is_over():
        while pool.has_room() and (piece := pieces.take()):
            pool.submit(piece)
        for played in pool.collect():
            index, local = within_fixture(plan, played)
            keep(tallies[index], local)
            pieces.learn(index, played)
            progress.advance(len(played.games), _state(tallies, end))
            if is_over():
                break


def play_alone(plan: Plan, game: int, workers: int) -> Played:
    with contextlib.closing(open_pool(plan, workers)) as pool:
        pool.submit(range(game, game + 1))
        while not (finished := list(pool.collect())):
            pass
    return finished[0]


def _state(tallies: Sequence[Tally], end: float) -> str:
    parts = []
    if test := tallies[0].test:
        lower, upper = test.settings.bounds
        parts.append(f"LLR {test.llr:+.2f} between {lower:.2f} and {upper:.2f}")
    if reaches := [tally.reach for tally in tallies if tally.reach is not None]:
        parts.append(f"within {100 * max(reaches):.2f} points")
    if end < math.inf:
        parts.append(f"{max(end - time.monotonic(), 0):.0f} s left")
    return ", ".join(parts)
