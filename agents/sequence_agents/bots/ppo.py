"""A trained network, playing the move that it likes best."""

import os

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.loading.shipped import shipped_weights
from sequence_agents.network.kernels.choice import read_views
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.weights import Weights, check_fit, load_weights
from sequence_agents.search.wins import find_wins
from sequence_env import Rules, View
from sequence_env.core.api import Bytes
from sequence_env.moves import notation
from sequence_env.opponents import CompiledBot

_CERTAIN = 20.0  # a lead in logits that leaves the other moves no probability
_NEVER = -100.0


class PpoBot(CompiledBot):
    """Plays the shipped weights, or `weights`: a training run's folder or a checkpoint.

    It takes an immediate win whatever the network says.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        weights: str | os.PathLike[str] | Weights | None = None,
    ) -> None:
        super().__init__(rules, seed)
        if weights is None:
            loaded = shipped_weights(rules)
        else:
            loaded = weights if isinstance(weights, Weights) else load_weights(weights)
            check_fit(loaded, rules, "this network" if loaded is weights else weights)
        self.network = loaded.network(rules)
        self._never_waits = rules.draw == "manual" and loaded.rules.draw != "manual"

    def analyse(self, view: View) -> Analysis:
        """Values are the logarithms of the policy's probabilities."""
        logits, values = self.evaluate(self._check_view(view))
        logs = np.maximum(logits[0] - np.logaddexp.reduce(logits[0]), _NEVER)
        moves = {move: float(logs[move.action]) for move in view.legal_moves()}
        return Analysis(moves, self._score(values[0]), "log_probability")

    def _score(self, reward: float) -> float:
        """An expected reward as an expected score."""
        teams = self.rules.teams
        return float(np.clip((reward * (teams - 1) + 1) / teams, 0, 1))

    def evaluate(self, views: Bytes) -> tuple[Floats, Floats]:
        """Each view's logits and expected reward."""
        size = len(views)
        observations = np.empty((size, self.network.features), np.uint8)
        masks = np.empty((size, self.rules.action_count), np.bool_)
        read_views(self.rules.table, views, observations, masks.view(np.uint8))
        masks[~masks.any(axis=1), notation(self.rules).read("pass").action] = True
        logits, values = self.network.evaluate(observations, masks)
        if self._never_waits:
            logits[:, -1] = -np.inf
        wins = find_wins(self.rules, views)
        logits = np.where(wins, logits.max(axis=1, keepdims=True) + _CERTAIN, logits)
        values[wins.any(axis=1)] = 1
        return logits, values

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        logits, cells = self.evaluate(views)[0], len(self.rules.cells)
        chosen = logits.argmax(axis=1)
        # Of several wins, the one on the first cell.
        wins = find_wins(self.rules, views)[:, : 2 * cells].reshape(-1, 2, cells)
        cell, kind = np.divmod(wins.swapaxes(1, 2).reshape(-1, 2 * cells).argmax(axis=1), 2)
        return np.where(wins.any(axis=(1, 2)), kind * cells + cell, chosen)
