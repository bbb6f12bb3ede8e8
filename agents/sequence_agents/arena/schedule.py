"""Handing out pieces of work until every fixture has enough games, or the time is spent."""

import heapq
import math
import time
from collections import deque
from collections.abc import Callable, Sequence

from sequence_agents.arena.goal import Goal
from sequence_agents.arena.played import Played
from sequence_agents.arena.progress import Progress
from sequence_agents.arena.runner import Runner
from sequence_agents.arena.tally import Tally

_LARGEST_PIECE = 2048  # games; a larger batch is no faster
_LARGEST_FIRST_PIECE, _FASTEST_GROWTH = 16, 4


class _Pieces:
    """Cuts the missing games into pieces that take about equally long.

    A bot starts with single games, since a game may take microseconds or minutes. The fixture with
    the fewest games goes first, so that they are level whenever play ends.
    """

    def __init__(self, tallies: Sequence[Tally], seconds: float) -> None:
        self._tallies, self._seconds = tallies, seconds
        self._gaps = [deque(tally.gaps()) for tally in tallies]
        self._sizes: dict[int, int] = {}  # by fixture
        self._first_sizes: dict[int, int] = {}  # by competitor
        self._due: list[tuple[int, int]] = []  # a heap of first missing games, and their fixtures
        self._queued: set[int] = set()
        self.missing = sum(len(gap) for gaps in self._gaps for gap in gaps)
        for index in range(len(tallies)):
            self._queue(index)

    def take(self) -> tuple[int, range] | None:
        while self._due:
            self._queued.remove(index := heapq.heappop(self._due)[1])
            rivals = self._tallies[index].fixture.rivals
            size = self._sizes.get(index) or min(self._first_sizes.get(one, 1) for one in rivals)
            if (size := min(size, self._lacking(index))) > 0:
                gap = self._gaps[index].popleft()
                self._gaps[index].extendleft(filter(None, [gap[size:]]))
                self._queue(index)
                return index, gap[:size]
        return None

    def learn(self, index: int, played: Played) -> None:
        fitting = int(len(played.games) * self._seconds / max(played.seconds, 1e-9))
        size = max(1, min(fitting, _FASTEST_GROWTH * len(played.games), _LARGEST_PIECE))
        self._sizes[index] = size
        for rival in self._tallies[index].fixture.rivals:
            self._first_sizes[rival] = min(size, _LARGEST_FIRST_PIECE)
        self._queue(index)  # It may want more now.

    def _lacking(self, index: int) -> int:
        tally, gaps = self._tallies[index], self._gaps[index]
        return tally.wanted * tally.fixture.rotations - gaps[0].start if gaps else 0

    def _queue(self, index: int) -> None:
        if index not in self._queued and self._lacking(index) > 0:
            self._queued.add(index)
            heapq.heappush(self._due, (self._gaps[index][0].start, index))


def play_missing(
    runner: Runner,
    tallies: Sequence[Tally],
    goal: Goal,
    progress: Progress,
    keep: Callable[[Tally, Played, bool], None],
) -> None:
    """Each fixture gets one deal, however short the time.

    `keep` is given each piece, and whether a bot was seen to use a further file in it.
    """
    pieces = _Pieces(tallies, runner.pool.call_seconds)
    end = time.monotonic() + 60 * (goal.minutes or math.inf)
    if goal.is_fixed:
        total = sum(tally.most * tally.fixture.rotations for tally in tallies)
        progress.begin(total=total, finished=total - pieces.missing)
    else:
        progress.begin(finished=sum(tally.games for tally in tallies))
    bots = [[runner.places[bot] for bot in tally.members] for tally in tallies]
    unfinished, unbegun = set(tallies), {tally for tally in tallies if not tally.deals}
    while unfinished and (unbegun or time.monotonic() < end):
        while runner.pool.unfinished < runner.pool.room and (piece := pieces.take()):
            index, games = piece
            runner.pool.submit(index, "play", tallies[index].fixture, bots[index], games)
        for index, played, has_news in runner.collect():
            tally = tallies[index]
            if runner.send_missing(tally.fixture, bots[index], played):
                pieces = _Pieces(tallies, runner.pool.call_seconds)
                break
            keep(tally, played, has_news)
            pieces.learn(index, played)
            unfinished -= {tally} if tally.is_complete else set()
            unbegun -= {tally} if tally.deals else set()
            progress.advance(len(played.games), lambda: _state(tallies, end))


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
