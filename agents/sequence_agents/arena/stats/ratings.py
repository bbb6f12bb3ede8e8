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
    products: Floats | None = None,
) -> list[tuple[float, float, float]]:
    """Each bot's rating and its 95% limits, which may be infinite. The anchor is at 0.

    A limit is the furthest that the rating goes when the matches' scores stray, together, as far
    as one may stray alone. With two bots, that is the match's own interval on the Elo scale.

    The matches must link every bot to the anchor. `games` is of each match. Matches on the same
    deals stray alike: `products` then sums, over the deals, the products of each two matches'
    differences from their means.
    """
    from scipy.sparse.csgraph import shortest_path

    a, b, scores, lows, highs = map(np.array, zip(*pairings, strict=True))
    sizes = np.broadcast_to(games, len(pairings))
    bots = int(max(a.max(), b.max())) + 1
    took_points = np.zeros((bots, bots))
    took_points[a, b], took_points[b, a] = scores > 0, scores < 1
    held_above = np.isfinite(shortest_path(took_points))  # [i, j]: j cannot be infinitely above i
    # Where no finite ratings fit, a perfect score counts a quarter of a game the other way.
    margin = np.where(np.isin(scores, (0, 1)) & ~held_above.all(), 0.25 / sizes, 0.0)
    design = np.delete(np.eye(bots)[a] - np.eye(bots)[b], anchor, axis=1)
    model = _Model(design, sizes / sizes.max(), teams, margin)
    strengths = model.fit(scores, np.zeros(bots - 1))
    matches = _Matches(scores, lows, highs, _links(products, len(pairings)))
    ratings = []
    for column, bot in enumerate(np.delete(range(bots), anchor)):
        low, high = (
            _furthest(model, matches, strengths, column, way) if held else way * math.inf
            for way, held in ((-1, held_above[bot, anchor]), (1, held_above[anchor, bot]))
        )
        ratings.append((ELO * float(strengths[column]), ELO * low, ELO * high))
    return [*ratings[:anchor], (0.0, 0.0, 0.0), *ratings[anchor:]]


def _links(products: Floats | None, matches: int) -> Floats:
    """The square root of the matches' correlations, which makes independent steps like theirs."""
    if products is None:
        return np.eye(matches)
    spreads = np.maximum(np.sqrt(np.diag(products)), 1e-6)
    correlations = _TRUST * products / np.outer(spreads, spreads)
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)
    return np.asarray(vectors * np.sqrt(values) @ vectors.T)


class _Matches(NamedTuple):
    scores: Floats
    lows: Floats
    highs: Floats
    links: Floats  # [matches, matches]

    def strayed(self, steps: Floats) -> Floats:
        """The scores moved along Wilson's curve, on which a step of -1 or 1 is the 95% limit."""
        scores, limits = self.scores, np.where(steps < 0, self.lows, self.highs)
        doubt = (steps * (limits - scores)) ** 2 / np.maximum(limits * (1 - limits), 1e-300)
        reach = np.sign(steps) * np.sqrt(doubt * scores * (1 - scores) + doubt**2 / 4)
        return np.asarray((scores + doubt / 2 + reach) / (1 + doubt))


class _Model(NamedTuple):
    """A logistic regression of the scores on who played. A strength is a rating in log-odds."""

    design: Floats  # [matches, bots but the anchor]
    weights: Floats  # of the matches
    teams: int
    margin: Floats  # that each match's score keeps from 0 and 1

    def odds(self, strengths: Floats) -> Floats:
        return self.design @ strengths - math.log(self.teams - 1)

    def chances(self, strengths: Floats) -> Floats:
        return np.exp(-np.logaddexp(0, -self.odds(strengths)))

    def curvature(self, strengths: Floats) -> Floats:
        chances = self.chances(strengths)
        return np.asarray(self.design.T * (self.weights * chances * (1 - chances)) @ self.design)

    def fit(self, scores: Floats, start: Floats) -> Floats:
        from scipy.optimize import minimize

        scores = np.clip(scores, self.margin, 1 - self.margin)

        def loss(strengths: Floats) -> tuple[float, Floats]:
            odds, errors = self.odds(strengths), self.chances(strengths) - scores
            losses = np.logaddexp(0, odds) - scores * odds
            return float(np.sum(self.weights * losses)), self.design.T @ (self.weights * errors)

        found = minimize(
            loss, start, jac=True, hess=self.curvature, method="trust-exact", tol=_FIT_TOLERANCE
        )
        return np.asarray(found.x)


def _furthest(model: _Model, matches: _Matches, strengths: Floats, column: int, way: int) -> float:
    """The extreme of one strength over steps of length 1, where the steps follow its gradient."""

    def pulls(strengths: Floats) -> Floats:
        moved = np.linalg.solve(model.curvature(strengths), model.design.T * model.weights)
        return np.asarray(way * moved[column])

    pull = pulls(strengths)
    steps = matches.links @ (np.abs(pull) * (matches.strayed(np.sign(pull)) - matches.scores))
    best = way * strengths[column]
    for _ in range(_MOST_ROUNDS):
        steps /= np.linalg.norm(steps)
        scores = matches.strayed(matches.links @ steps)
        strengths = model.fit(scores, strengths)
        gain, best = way * strengths[column] - best, max(best, way * strengths[column])
        if abs(gain) < _CLOSE_ENOUGH:
            break
        nudged = matches.strayed(matches.links @ steps + 1e-6)
        gradient = matches.links @ (pulls(strengths) * (nudged - scores))
        steps += gradient / np.linalg.norm(gradient)  # halfway there, so that it settles
    return float(way * best)
