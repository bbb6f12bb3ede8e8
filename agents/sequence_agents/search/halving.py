"""The search: successive halving among a policy's best moves, all judged on the same deals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.api import Bytes, Integers

Scores: TypeAlias = NDArray[np.float64]

_FEWEST_DEALS = 8  # a small budget buys fewer candidates, not noisier ones
_FIRST_LOOK = 6  # deals, which show how tense a position is
_HOPELESS = 0.4  # times the root of the deals: about four standard errors of a difference
_DEALS_AT_ONCE = 256  # so that Ctrl-C is heard between calls
_ANALYSIS_DEALS = 16  # at least, for every legal move
_CHANCE_DEALS = 256
SHORT_OF_A_WIN = 0.99  # the most that a move is said to be worth, unless it wins at once
LEAST_REGRET = 1e-4  # of any move but the one chosen


class Opinion(NamedTuple):
    """What a policy thinks of one view."""

    shortlist: Integers  # the actions worth a search, best first; one, if there is nothing to weigh
    gaps: Scores  # [actions]: the score that it expects each to lose beside its best
    trust: float  # how many deals those gaps count for


@dataclass(frozen=True)
class Search:
    """Each view here is one packed row."""

    policy: Callable[[Bytes, int], Opinion]  # (view, seed)
    dealer: Callable[[Bytes, int, range], Bytes]  # (view, seed, numbers): games that fit the view
    judge: Callable[[Bytes, Integers, Scores], None]  # writes scores [games, actions]
    simulations: int
    # The spread of two moves' difference over deals from which a position is worth the whole
    # budget. With 0, every position gets it.
    tense: float = 0.0

    def choose(self, view: Bytes, seed: int) -> int:
        actions, gaps, trust = self.policy(view, seed)
        size, budget, deals = min(len(actions), self.simulations), self.simulations, 0
        while size > 2 and size * _rounds(size) * _FEWEST_DEALS > budget:
            size -= 1
        actions, totals = actions[:size], np.zeros(size)
        if self.tense and size > 1 and budget >= 2 * size * _FIRST_LOOK:
            scores = self._play(view, seed, range(_FIRST_LOOK), actions)
            spread = (scores[:, 1:] - scores[:, :1]).std(axis=0).mean()
            budget = int((budget - scores.size) * min(spread / self.tense, 1.0) ** 2)
            totals, deals = scores.sum(axis=0), _FIRST_LOOK
        for rounds_left in range(_rounds(size), 0, -1):
            if len(actions) == 1:
                break
            more = max(budget // (rounds_left * len(actions)), 1)
            totals += self._play(view, seed, range(deals, deals + more), actions).sum(axis=0)
            deals, budget = deals + more, budget - more * len(actions)
            standing = totals - trust * gaps[actions]
            kept = np.argsort(-standing, kind="stable")[: (len(actions) + 1) // 2]
            kept = kept[standing.max() - standing[kept] < _HOPELESS * math.sqrt(deals)]
            actions, totals = actions[kept], totals[kept]
        return int(actions[0])

    def values(self, view: Bytes, seed: int, actions: Integers) -> Scores:
        """The expected score of each legal action. That of `choose` is the highest."""
        best, (_, gaps, trust) = self.choose(view, seed), self.policy(view, seed)
        deals = max(2 * self.simulations // len(actions), _ANALYSIS_DEALS)
        totals, is_best = self._play(view, seed, range(deals), actions).sum(axis=0), actions == best
        behind = totals[is_best] - totals
        # A policy orders close moves better than a few deals do, but it understates a blunder.
        weighed = (behind + trust * (gaps[actions] - gaps[best])) / (deals + trust)
        regrets = np.maximum(behind / deals, weighed).clip(LEAST_REGRET) * ~is_best
        chance = self._play(view, seed, range(_CHANCE_DEALS), actions[is_best]).mean(axis=0)
        return (chance.clip(LEAST_REGRET, 1) - regrets).clip(0)

    def _play(self, view: Bytes, seed: int, deals: range, actions: Integers) -> Scores:
        scores = np.empty((len(deals), len(actions)))
        for first in range(0, len(deals), _DEALS_AT_ONCE):
            games = self.dealer(view, seed, deals[first : first + _DEALS_AT_ONCE])
            self.judge(games, actions, scores[first : first + _DEALS_AT_ONCE])
        return scores


def _rounds(candidates: int) -> int:
    return max(1, math.ceil(math.log2(candidates)))
