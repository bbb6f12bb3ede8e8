"""What a search needs of a player: moves worth trying, and how a game goes on after each."""

import copy
from typing import NamedTuple, Self

import numpy as np

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.heuristic.belief import imagine_deals
from sequence_agents.search.heuristic.profiles import blank_mind, load_profile, profile_name
from sequence_agents.search.wins import Scores
from sequence_env import Rules
from sequence_env.core.api import NOBODY, Bytes, Integers, Seeds, new_states
from sequence_env.history import History

_GAMES_AT_ONCE = 8192  # large calls for a network, and yet Ctrl-C is heard between them


def as_rewards(rules: Rules, scores: Scores | Floats) -> Floats:
    """Expected scores on the environments' scale, where an even share is 0."""
    return ((scores * rules.teams - 1) / (rules.teams - 1)).clip(-1, 1).astype(np.float32)


class Roots(NamedTuple):
    """The positions to search, a row each."""

    views: Bytes  # of the seats to move
    seeds: Seeds
    history: History  # as many moves as the guide reads, which is mostly none

    @classmethod
    def of(cls, views: Bytes, seeds: Seeds, history: History | None = None) -> Self:
        return cls(views, seeds, np.empty((len(views), 0, 2), "i2") if history is None else history)


class Opinion(NamedTuple):
    """What a guide thinks of some views, before any search."""

    shortlists: Integers  # [views, any]: the actions worth a search, best first, and then NOBODY
    gaps: Scores  # [views, actions]: the score that each should lose beside the best, or infinity


class Guide:
    """A player whose games a search plays on. A score is a team's, from 0 for a loss to 1."""

    trust: float  # how many deals its gaps count for
    temperature: float  # the gap that makes a move e times less likely in a search's policy
    # The spread of two moves' difference over deals from which a position is worth the whole
    # budget. With 0, every position gets it.
    tense = 0.0
    turns: int  # after which a game is judged, once it is the mover's turn
    decay = 1.0  # each of the mover's values on the way takes a share of 1 - decay
    reads_plays = True  # a seat that passed over a good cell is seldom dealt its card

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._profile = load_profile(profile_name(rules))

    def measuring(self, turns: int) -> Self:
        """A copy that trusts no value before `turns`, and deals the unseen cards evenly."""
        other = copy.copy(self)
        other.turns, other.decay, other.reads_plays = turns, 1.0, False
        return other

    def opinion(self, roots: Roots) -> Opinion:
        """Rank the moves of games that are running."""
        raise NotImplementedError

    def judge(self, deals: Bytes, history: History, actions: Integers, scores: Scores) -> None:
        """Play each deal on after each of its `actions` that is not NOBODY, and write the score."""
        raise NotImplementedError

    def deal(self, roots: Roots, rows: Integers, numbers: Integers) -> Bytes:
        """For each of `rows`, its seed's game of that number, which fits its view."""
        deals, tuned = new_states(len(rows)), (self.rules.table, self._profile.weights)
        imagine_deals(
            *tuned, blank_mind(), self.reads_plays, roots.views, roots.seeds, rows, numbers, deals
        )
        return deals

    def simulate(
        self, roots: Roots, actions: Integers, first: Integers, counts: Integers
    ) -> tuple[Scores, Scores]:
        """Try each view's `actions` on the same `counts` deals, numbered from `first`.

        Returns:
            The sums of the scores, and of their squared differences from the first action's.
        """
        totals, squares = np.zeros((2, *actions.shape))
        ends = counts.cumsum()
        widest = (actions[counts > 0] != NOBODY).sum(axis=1).max(initial=1)
        at_once = max(_GAMES_AT_ONCE // widest, 1)
        for start in range(0, counts.sum(), at_once):
            places = np.arange(start, min(start + at_once, ends[-1]))
            rows = ends.searchsorted(places, side="right")
            deals = self.deal(roots, rows, places + (first + counts - ends)[rows])
            scores = np.zeros((len(rows), actions.shape[1]))
            self.judge(deals, roots.history[rows], actions[rows], scores)
            # One at a time, so that a view's sums do not depend on the other views.
            np.add.at(totals, rows, scores)
            np.add.at(squares, rows, (scores - scores[:, :1]) ** 2)
        return totals, squares
