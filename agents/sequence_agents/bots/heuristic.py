"""A tuned rule of thumb that looks one move ahead."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.kernels.entries import chance_after, heuristic_actions, heuristic_values
from sequence_agents.bots.kernels.policy import WINNING
from sequence_agents.bots.profiles import blank_mind, load_profile, profile_name
from sequence_env import Rules, View
from sequence_env.core.api import PLAYING, Bytes, fields
from sequence_env.opponents import CompiledBot

_DRAWING_DEALS = 200


class HeuristicBot(CompiledBot):
    """Plays where its own likely sequences gain most and the other teams' lose most."""

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        super().__init__(rules, seed)
        self._weights, self._model = load_profile(profile_name(rules))

    def analyse(self, view: View) -> Analysis:
        """Values are the moves' scores."""
        packed, moves = self._check_view(view), view.legal_moves()
        scores, chances = self._evaluate(packed)
        values, chance = {move: float(scores[0, move.action]) for move in moves}, float(chances[0])
        if fields(packed)["phase"][0] != PLAYING:  # The fitted chance is for a seat about to play.
            tuned = self.rules.table, self._weights, self._model, blank_mind()
            chance = chance_after(*tuned, packed, moves[0].action, _DRAWING_DEALS)
        return Analysis(values, chance)

    def _evaluate(self, views: Bytes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The score of each action, -inf for an illegal play, and each view's chance to win."""
        rules, plays = self.rules, 3 * len(self.rules.cells)
        scores, chances = np.full((len(views), rules.action_count), -np.inf), np.empty(len(views))
        mind = blank_mind()
        heuristic_values(rules.table, self._weights, self._model, mind, views, scores, chances)
        # A win stands a little above the rest, so that a heat map still shows their differences.
        wins = scores >= WINNING
        top = np.max(scores, axis=1, keepdims=True, initial=0.0, where=~wins)
        scores[:, plays:] = 0.0
        scores[:, plays : plays + len(rules.board_cards)] = top + 0.01  # an exchange costs nothing
        if rules.draw == "manual":
            scores[:, -1] = -1.0  # waiting gains nothing
        return np.where(wins, 2 * top + 1.0, scores), chances

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        actions = np.empty(len(views), np.int64)
        heuristic_actions(self.rules.table, self._weights, blank_mind(), views, seeds, actions)
        return actions
