"""Intervals for a mean score, as pure functions of how many deals gave each score.

A deal's score is the mean over its rotations, so it lies from 0 to 1. Nothing else is assumed: a
hypothesis about the mean is judged under the likeliest distribution on [0, 1] that has that mean.
Scores with the luck taken out can leave [0, 1], and the range then widens to hold them.
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from statistics import NormalDist

Counts = Mapping[float, float]  # a deal's score: how many deals had it

_CRITICAL = NormalDist().inv_cdf(0.975) ** 2
_EDGE = 1e-12


def mean_score(counts: Counts) -> float:
    return math.fsum(score * deals for score, deals in counts.items()) / sum(counts.values())


def variance(counts: Counts) -> float:
    mean = mean_score(counts)
    squares = math.fsum((score - mean) ** 2 * deals for score, deals in counts.items())
    return squares / sum(counts.values())


def likelihood_loss(counts: Counts, mean: float) -> float:
    """How much log-likelihood the counts lose if their true mean is `mean`, within (0, 1)."""
    return _likelihood_loss(counts, mean, _tilt(counts, mean))


def interval(counts: Counts) -> tuple[float, float]:
    """The 95% interval: the means that the score test or the likelihood-ratio test accepts.

    The score test alone gives Wilson's interval for single games and Tango's for pairs, and is
    right when no deal was lost. It is too bold after one or two losses, where the other is not.
    """
    return _interval(tuple(counts.items()))


@lru_cache(4096)  # In a large league of short matches, many end alike.
def _interval(items: tuple[tuple[float, float], ...]) -> tuple[float, float]:
    counts = dict(items)
    observed, deals = mean_score(counts), sum(counts.values())

    def excess(mean: float) -> float:
        tilt = _tilt(counts, mean)
        pearson = deals * tilt * (observed - mean)
        return min(pearson, 2 * _likelihood_loss(counts, mean, tilt)) - _CRITICAL

    least, most = _range(counts)
    inside = min(max(observed, least + _EDGE), most - _EDGE)
    low = _root(excess, least + _EDGE, inside) if excess(least + _EDGE) > 0 else least
    high = _root(excess, inside, most - _EDGE) if excess(most - _EDGE) > 0 else most
    return low, high


def pairing_saves(deals: Counts, games: Counts) -> float | None:
    """The share of games saved, for one precision, over dealing and seating each game afresh."""
    rotations = sum(games.values()) / sum(deals.values())
    return 1 - rotations * variance(deals) / variance(games) if len(games) > 1 else None


def _range(counts: Counts) -> tuple[float, float]:
    return min(0.0, *counts), max(1.0, *counts)


def _tilt(counts: Counts, mean: float) -> float:
    """The likeliest distribution with this mean weighs a score by 1 / (1 + tilt * (score - mean)).

    At either end of the tilt's range, the weight left over goes to the least or the most score.
    """

    def slope(tilt: float) -> float:
        return sum(n * (score - mean) / (1 + tilt * (score - mean)) for score, n in counts.items())

    least, most = _range(counts)
    if (start := slope(0.0)) == 0:
        return 0.0
    end = (1 - _EDGE) / (mean - (least if start > 0 else most))
    return end if slope(end) * end >= 0 else _root(slope, 0.0, end)


def _likelihood_loss(counts: Counts, mean: float, tilt: float) -> float:
    return sum(deals * math.log1p(tilt * (score - mean)) for score, deals in counts.items())


def _root(function: Callable[[float], float], a: float, b: float) -> float:
    """By Ridders' method. Importing SciPy's would take a quarter of a short tournament's time."""
    at_a, at_b, root = function(a), function(b), math.inf
    while at_a and at_b:
        at_middle, earlier = function(middle := (a + b) / 2), root
        pull = at_middle / math.sqrt(at_middle**2 - at_a * at_b)
        at_root = function(root := middle + (middle - a) * (pull if at_a > at_b else -pull))
        if math.isclose(root, earlier, rel_tol=1e-14, abs_tol=1e-14):
            return root
        if at_root * at_middle < 0:
            a, at_a = middle, at_middle
        elif at_root * at_a > 0:
            a, at_a = b, at_b
        b, at_b = root, at_root
    return b if at_a else a
