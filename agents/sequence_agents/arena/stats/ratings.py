"""Bradley-Terry ratings on the Elo scale, with intervals, from the scores of matches."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

ELO = 400 / math.log(10)  # for one unit of log-odds
Floats = NDArray[np.float64]
_FIT_TOLERANCE, _CLOSE_ENOUGH, _MOST_ROUNDS = 1e-9, 0.01 / ELO, 50
_TRUST = 0.99  # in estimated correlations, so that no rating seems free of all error


class Pairing(NamedTuple):
    """A match, seen from `a`."""

    a: int
    b: int
    score: float
    low: float
    high: float


def expected_score(elo: float, teams: int) -> float:
    """Of a team that is `elo` stronger than each of the others."""
    return 1 / (1 + (teams - 1) * math.exp(-elo / ELO))


def rate(
    pairings: Sequence[Pairing],
    games: int | Sequence[int],
    teams: int,
    anchor: int,
    deviations: Floats | None = None,
) -> list[tuple[float, float, float]]:
    """Each bot's rating and its 95% limits, which may be infinite. The anchor is at 0.

    A limit is the furthest that the rating goes when the matches' scores stray, together, as far
    as one may stray alone. With two bots, that is the match's own interval on the Elo scale.

    The matches must link every bot to the anchor. `games` is of each match. Matches on the same
    deals stray alike: `deviations`, [matches, deals], then has each one's scores less its mean.
    """
    a, b, scores, lows, highs = map(np.array, zip(*pairings, strict=True))
    sizes = np.broadcast_to(games, len(pairings))
    bots = int(max(a.max(), b.max())) + 1
    took_points = np.eye(bots)
    took_points[a, b], took_points[b, a] = scores > 0, scores < 1
    for _ in range(bots.bit_length()):  # through chains of any length
        took_points = np.sign(took_points @ took_points)
    held_above = took_points > 0  # [i, j]: j cannot be infinitely above i
    # Where no finite ratings fit, a perfect score counts a quarter of a game the other way.
    margin = np.where(np.isin(scores, (0, 1)) & ~held_above.all(), 0.25 / sizes, 0.0)
    model = _Model(a, b, np.delete(np.arange(bots), anchor), sizes / sizes.max(), teams, margin)
    strengths = model.fit(scores, np.zeros(bots - 1))
    matches = _Matches(scores, lows, highs, _factors(deviations, len(pairings)))
    ratings = []
    for column, bot in enumerate(model.rated):
        low, high = (
            _furthest(model, matches, strengths, column, way) if held else way * math.inf
            for way, held in ((-1, held_above[bot, anchor]), (1, held_above[anchor, bot]))
        )
        ratings.append((ELO * float(strengths[column]), ELO * low, ELO * high))
    return [*ratings[:anchor], (0.0, 0.0, 0.0), *ratings[anchor:]]


def _factors(deviations: Floats | None, matches: int) -> Floats:
    if deviations is None:
        return np.zeros((matches, 0))
    spreads = np.maximum(np.linalg.norm(deviations, axis=1, keepdims=True), 1e-6)
    return np.asarray(math.sqrt(_TRUST) * deviations / spreads)


class _Matches(NamedTuple):
    scores: Floats
    lows: Floats
    highs: Floats
    factors: Floats  # [matches, any]: the products of its rows are their correlations

    def correlated(self, weights: Floats) -> Floats:
        """The product of the matches' correlations with a vector."""
        own = 1 - np.einsum("ij,ij->i", self.factors, self.factors)
        return np.asarray(self.factors @ (weights @ self.factors) + own * weights)

    def strayed(self, steps: Floats) -> Floats:
        """The scores moved along Wilson's curve, on which a step of -1 or 1 is the 95% limit."""
        scores, limits = self.scores, np.where(steps < 0, self.lows, self.highs)
        doubt = (steps * (limits - scores)) ** 2 / np.maximum(limits * (1 - limits), 1e-300)
        reach = np.sign(steps) * np.sqrt(doubt * scores * (1 - scores) + doubt**2 / 4)
        return np.asarray((scores + doubt / 2 + reach) / (1 + doubt))


class _Model(NamedTuple):
    """A logistic regression of the scores on who played. A strength is a rating in log-odds."""

    a: NDArray[np.int64]  # each match's bots
    b: NDArray[np.int64]
    rated: NDArray[np.int64]  # the bots but the anchor
    weights: Floats  # of the matches
    teams: int
    margin: Floats  # that each match's score keeps from 0 and 1

    def leads(self, strengths: Floats) -> Floats:
        """Of `a` over `b`, in each match."""
        everyone = np.zeros(len(self.rated) + 1)
        everyone[self.rated] = strengths
        return everyone[self.a] - everyone[self.b]

    def by_bot(self, values: Floats) -> Floats:
        """The matches' values summed for their `a`, and taken off for their `b`."""
        bots = len(self.rated) + 1
        sums = np.bincount(self.a, values, bots) - np.bincount(self.b, values, bots)
        return np.asarray(sums[self.rated])

    def odds(self, strengths: Floats) -> Floats:
        return self.leads(strengths) - math.log(self.teams - 1)

    def chances(self, strengths: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -self.odds(strengths)))

    def curvature(self, strengths: Floats) -> Floats:
        chances, bots = self.chances(strengths), len(self.rated) + 1
        weights = self.weights * chances * (1 - chances)
        pairs = np.bincount(self.a * bots + self.b, weights, bots * bots).reshape(bots, bots)
        pairs += pairs.T
        return np.asarray((np.diag(pairs.sum(axis=1)) - pairs)[np.ix_(self.rated, self.rated)])

    def fit(self, scores: Floats, strengths: Floats) -> Floats:
        """By Newton's method, from these strengths, halving any step that would fit worse."""
        scores = np.clip(scores, self.margin, 1 - self.margin)

        def loss(strengths: Floats) -> float:
            odds = self.odds(strengths)
            return float(self.weights @ (np.logaddexp(0, odds) - scores * odds))

        for _ in range(_MOST_ROUNDS):
            slope = self.by_bot(self.weights * (self.chances(strengths) - scores))
            if np.linalg.norm(slope) < _FIT_TOLERANCE:
                break
            step, before = np.linalg.solve(self.curvature(strengths), slope), loss(strengths)
            while np.abs(step).max() > _CLOSE_ENOUGH and loss(strengths - step) > before:
                step /= 2
            strengths = strengths - step
        return strengths


def _furthest(model: _Model, matches: _Matches, strengths: Floats, column: int, way: int) -> float:
    """The extreme of one strength over correlated steps of length 1, which follow its gradient."""

    def pulls(strengths: Floats) -> Floats:
        moved = np.linalg.solve(model.curvature(strengths), np.arange(len(strengths)) == column)
        return np.asarray(way * model.weights * model.leads(moved))

    def unit(aim: Floats) -> Floats:
        return aim / math.sqrt(aim @ matches.correlated(aim))

    pull = pulls(strengths)
    aim = np.abs(pull) * (matches.strayed(np.sign(pull)) - matches.scores)
    best = way * strengths[column]
    for _ in range(_MOST_ROUNDS):
        steps = matches.correlated(aim := unit(aim))
        strengths = model.fit(scores := matches.strayed(steps), strengths)
        gain, best = way * strengths[column] - best, max(best, way * strengths[column])
        if abs(gain) < _CLOSE_ENOUGH:
            break
        gradient = pulls(strengths) * (matches.strayed(steps + 1e-6) - scores)
        aim += unit(gradient)  # halfway there, so that it settles
    return float(way * best)
