"""Bradley-Terry ratings on the Elo scale, with intervals, from the scores of a round robin."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ELO = 400 / math.log(10)  # for one unit of log-odds
Floats = NDArray[np.float64]


class Pairing(NamedTuple):
    """A match, seen from `a`. All the matches of a round robin have equally many games."""

    a: int
    b: int
    score: float
    low: float
    high: float


def expected_score(elo: float, teams: int) -> float:
    """Of a team that is `elo` stronger than each of the others."""
    return 1 / (1 + (teams - 1) * math.exp(-elo / ELO))


def rate(
    pairings: Sequence[Pairing], games: int, teams: int, anchor: int
) -> list[tuple[float, float, float]]:
    """Each bot's rating and its 95% limits, which may be infinite. The anchor is at 0.

    Each match's score is moved to either end of its own interval, and the shifts that this makes
    in a rating add up in squares. With two bots, that is the match's interval on the Elo scale.
    """
    from scipy.sparse.csgraph import shortest_path

    a, b, scores, lows, highs = map(np.array, zip(*pairings, strict=True))
    bots = int(max(a.max(), b.max())) + 1
    took_points = np.zeros((bots, bots))
    took_points[a, b], took_points[b, a] = scores > 0, scores < 1
    held_above = np.isfinite(shortest_path(took_points))  # [i, j]: j cannot be infinitely above i
    if not held_above.all():  # No finite ratings fit, so count a quarter of a game the other way.
        scores = np.clip(scores, 0.25 / games, 1 - 0.25 / games)
    design = np.delete(np.eye(bots)[a] - np.eye(bots)[b], anchor, axis=1)
    ratings = _fit(design, scores, teams, np.zeros(bots - 1))
    below, above = np.zeros(bots - 1), np.zeros(bots - 1)
    for match, limits in enumerate(zip(lows, highs, strict=True)):
        shifts = [np.zeros(bots - 1)]
        for limit in (limit for limit in limits if 0 < limit < 1):
            moved = np.where(np.arange(len(scores)) == match, limit, scores)
            shifts.append(_fit(design, moved, teams, ratings) - ratings)
        below += np.min(shifts, axis=0) ** 2
        above += np.max(shifts, axis=0) ** 2
    middle, low, high = (
        ELO * np.insert(values, anchor, 0.0)
        for values in (ratings, ratings - np.sqrt(below), ratings + np.sqrt(above))
    )
    low[~held_above[:, anchor]], high[~held_above[anchor]] = -math.inf, math.inf
    return list(zip(middle.tolist(), low.tolist(), high.tolist(), strict=True))


def _fit(design: Floats, scores: Floats, teams: int, start: Floats) -> Floats:
    """The likeliest log-strengths: a logistic regression of the scores on who played."""
    from scipy.optimize import minimize
    from scipy.special import expit

    handicap = math.log(teams - 1)

    def loss(strengths: Floats) -> tuple[float, Floats]:
        odds = design @ strengths - handicap
        return np.sum(np.logaddexp(0, odds) - scores * odds), design.T @ (expit(odds) - scores)

    def curvature(strengths: Floats) -> Floats:
        chances = expit(design @ strengths - handicap)
        return np.asarray(design.T * (chances * (1 - chances)) @ design)

    options = {"gtol": 1e-11}
    fit = minimize(loss, start, jac=True, hess=curvature, method="trust-exact", options=options)
    return np.asarray(fit.x)
