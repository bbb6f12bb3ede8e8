"""Scores of any value, counted in a small fixed amount of memory."""

import math
from collections import defaultdict
from collections.abc import Iterable

from sequence_agents.arena.stats.intervals import mean_score, variance

_ONE, _BIN = 2**24, 2**20  # Sums are whole numbers, so the order of adding changes nothing.
_UNSEEN = 3  # standard deviations from the mean


class Histogram:
    """Each bin, a sixteenth of a win wide, keeps its scores' number, sum and sum of squares."""

    def __init__(self) -> None:
        self._bins: defaultdict[int, list[int]] = defaultdict(lambda: [0, 0, 0])

    def update(self, scores: Iterable[float]) -> None:
        for score in scores:
            units = round(score * _ONE)
            sums = self._bins[(units + _BIN // 2) // _BIN]
            sums[0] += 1
            sums[1] += units
            sums[2] += units * units

    def counts(self) -> dict[float, float]:
        """Two scores for each bin, which have its very mean and variance."""
        counts: defaultdict[float, float] = defaultdict(float)
        for _, (number, total, squares) in sorted(self._bins.items()):
            spread = math.sqrt(number * squares - total * total)
            for side in (-spread, spread):
                counts[(total + side) / (number * _ONE)] += number / 2
        # These scores have no known bounds, so the intervals must allow for unseen ones.
        mean, room = mean_score(counts), _UNSEEN * math.sqrt(variance(counts))
        return {mean - room: 0.0, mean + room: 0.0} | counts
