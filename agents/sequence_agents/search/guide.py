"""What a search needs of a player: moves worth trying, and how a game goes on after each."""

from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.heuristic.belief import imagine_deals
from sequence_agents.search.heuristic.profiles import blank_mind, load_profile, profile_name
from sequence_agents.search.wins import Scores
from sequence_env import Rules
from sequence_env.core.api import NOBODY, Bytes, Integers, Seeds, new_states

_GAMES_AT_ONCE = 2048  # large calls for a network, and yet Ctrl-C is heard between them


def as_rewards(rules: Rules, scores: Scores | Floats) -> Floats:
    """Expected scores on the environments' scale, where an even share is 0."""
    return ((scores * rules.teams - 1) / (rules.teams - 1)).clip(-1, 1).astype(np.float32)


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

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._profile = load_profile(profile_name(rules))

    def opinion(self, views: Bytes, seeds: Seeds) -> Opinion:
        """Rank the moves of games that are running."""
        raise NotImplementedError

    def judge(self, deals: Bytes, actions: Integers, scores: Scores) -> None:
        """Play each deal on after each of its `actions` that is not NOBODY, and write the score."""
        raise NotImplementedError

    def deal(self, views: Bytes, seeds: Seeds, rows: Integers, numbers: Integers) -> Bytes:
        """For each of `rows`, its seed's game of that number, which fits its view."""
        deals, tuned = new_states(len(rows)), (self.rules.table, self._profile.weights)
        imagine_deals(*tuned, blank_mind(), views, seeds, rows, numbers, deals)
        return deals

    def simulate(
        self, views: Bytes, seeds: Seeds, actions: Integers, first: Integers, counts: Integers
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
            deals = self.deal(views, seeds, rows, places + (first + counts - ends)[rows])
            scores = np.zeros((len(rows), actions.shape[1]))
            self.judge(deals, actions[rows], scores)
            # One at a time, so that a view's sums do not depend on the other views.
            np.add.at(totals, rows, scores)
            np.add.at(squares, rows, (scores - scores[:, :1]) ** 2)
        return totals, squares
