"""A tuned rule of thumb that looks one move ahead."""

import numpy as np

from sequence_agents.bots.analysis import Analysis
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.guide import Roots, as_rewards
from sequence_agents.search.heuristic.policy import WINNING
from sequence_agents.search.heuristic_guide import HeuristicGuide
from sequence_env import Rules, View
from sequence_env.core.api import Bytes, Integers, Seeds
from sequence_env.opponents import CompiledBot

_DEALS = 200  # for the chance to win of a seat that is not about to play, which no fit covers


class HeuristicBot(CompiledBot):
    """Plays where its own likely sequences gain most and the other teams' lose most.

    Args:
        rules: Any rules.
        seed: Breaks ties.
    """

    about = "Weighs the cards still to come, and saves its jacks. Good, and moves at once."
    level = 3

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        super().__init__(rules, seed)
        self._guide = HeuristicGuide(rules)

    def analyse(self, view: View) -> Analysis:
        """Score every legal move.

        Args:
            view: Of the seat to move.

        Returns:
            Values in the bot's own points.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        packed, moves = self._check_view(view), view.legal_moves()
        scores, chance = (output[0] for output in self._guide.score(packed))
        if view.phase == "play":
            # A win stands just above the rest, so that a heat map still shows their differences.
            top = scores.max(initial=0.0, where=scores < WINNING)
            scores[scores >= WINNING] = 2 * top + 1.0
            scores[3 * len(self.rules.cells) :] = top + 0.01
        else:
            seeds, first, count = np.zeros(1, np.uint64), np.zeros(1, np.int64), np.full(1, _DEALS)
            own = self._guide.choose(packed, seeds)
            total = self._guide.simulate(Roots.of(packed, seeds), own[None], first, count)[0]
            chance = total.item() / _DEALS
            if view.phase != "lock":
                scores[:], scores[own] = -1.0, 0.0
        values = {move: float(scores[move.action]) * (move.kind != "pass") for move in moves}
        return Analysis(values, float(chance))

    def evaluate_many(self, views: Bytes, seeds: Seeds) -> tuple[Floats, Floats]:
        """See `Evaluator`."""
        guide = self._guide
        logits = (guide.opinion(Roots.of(views, seeds)).gaps / -guide.temperature).astype(
            np.float32
        )
        return logits, as_rewards(self.rules, guide.score(views)[1])

    def _choose_many(self, views: Bytes, seeds: Seeds) -> Integers:
        return self._guide.choose(views, seeds)
