"""A tuned rule of thumb that looks one move ahead."""

import numpy as np

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.heuristic_kernels import entries
from sequence_agents.bots.heuristic_kernels.policy import WINNING
from sequence_agents.bots.heuristic_kernels.profiles import blank_mind, load_profile, profile_name
from sequence_agents.search.halving import Scores
from sequence_env import Rules, View
from sequence_env.core.api import STATE_BYTES, Bytes, Integers, Seeds
from sequence_env.opponents import CompiledBot

_DEALS = 200  # for the chance to win of a seat that is not about to play, which no fit covers


class HeuristicBot(CompiledBot):
    """Plays where its own likely sequences gain most and the other teams' lose most.

    Args:
        rules: Any rules.
        seed: Breaks ties.
    """

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        super().__init__(rules, seed)
        self._weights, self._model = load_profile(profile_name(rules))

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
        scores, chance = self._score_plays(packed)
        # A win stands a little above the rest, so that a heat map still shows their differences.
        top = scores.max(initial=0.0, where=scores < WINNING)
        scores[scores >= WINNING] = 2 * top + 1.0
        scores[3 * len(self.rules.cells) :] = top + 0.01 if view.phase == "play" else -1.0
        if view.phase != "play":
            routine = self._rule_of_thumb(packed, np.zeros(1, np.uint64))
            outcomes = np.empty((_DEALS, 1))
            self._roll_out(self._imagine(packed, 0, range(_DEALS)), routine, outcomes)
            scores[routine], chance = 0.0, float(outcomes.mean())
        values = {move: float(scores[move.action]) * (move.kind != "pass") for move in moves}
        return Analysis(values, chance)

    def _score_plays(self, view: Bytes) -> tuple[Scores, float]:
        """The score of each action, -inf unless it is a legal play, and the chance to win."""
        scores = np.full(self.rules.action_count, -np.inf)
        tuned = self.rules.table, self._weights, self._model
        return scores, entries.heuristic_values(*tuned, blank_mind(), view, scores)

    def _imagine(self, view: Bytes, seed: int, numbers: range) -> Bytes:
        deals, key = np.empty((len(numbers), STATE_BYTES), np.uint8), np.uint64(seed)
        tuned = self.rules.table, self._weights
        entries.imagine_deals(*tuned, blank_mind(), view, key, numbers.start, deals)
        return deals

    def _roll_out(self, deals: Bytes, actions: Integers, scores: Scores) -> None:
        tuned = self.rules.table, self._weights, self._model
        entries.roll_out(*tuned, blank_mind(), deals, actions, scores)

    def _rule_of_thumb(self, views: Bytes, seeds: Seeds) -> Integers:
        actions, tuned = np.empty(len(views), np.int64), (self.rules.table, self._weights)
        entries.heuristic_actions(*tuned, blank_mind(), views, seeds, actions)
        return actions

    _choose_many = _rule_of_thumb
