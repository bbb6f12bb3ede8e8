"""A trained network, playing the move that it likes best."""

import os
from pathlib import Path

import numpy as np

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.loading import shipped
from sequence_agents.bots.temperature import check_temperature, draw_actions
from sequence_agents.network.inference import WindowNetwork
from sequence_agents.network.kernels.choice import read_views
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.weights import Weights, load_weights
from sequence_agents.search.network_play import best_actions, new_room
from sequence_agents.search.wins import find_wins
from sequence_env import Rules, View
from sequence_env.core.api import Bytes, Flags, Integers, Seeds
from sequence_env.opponents import CompiledBot

_CERTAIN = 100.0  # a lead in logits that leaves the other moves no probability


class PpoBot(CompiledBot):
    """Plays a network's best move, but takes an immediate win whatever the network says.

    Args:
        rules: With the shipped weights, any table on a board of a built-in variant's size and line.
        seed: Decides the moves of `choose`, at a temperature above 0.
        weights: A training run's folder or a checkpoint, in place of the shipped weights.
        temperature: Above 0, it draws its move from the softmax of its logits divided by this.

    Attributes:
        network: What it plays with.

    Raises:
        InputError: The weights are damaged, or were trained for other rules.
    """

    folders: tuple[Path, ...] = (shipped.FOLDER,)  # of the shipped weights

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        weights: str | os.PathLike[str] | Weights | None = None,
        temperature: float = 0.0,
    ) -> None:
        super().__init__(rules, seed)
        self._temperature = check_temperature(temperature)
        if weights is None:
            loaded = shipped.shipped_weights(rules, self.folders)
        else:
            loaded = weights if isinstance(weights, Weights) else load_weights(weights)
            shipped.check_playable(loaded, rules, "this network" if loaded is weights else weights)
        self.network = loaded.network(rules)
        self._decides_draws = loaded.rules.draw == "manual"

    def analyse(self, view: View) -> Analysis:
        """Run the network once.

        Args:
            view: Of the seat to move.

        Returns:
            Values that are the logarithms of the policy's probabilities.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        logits, chance, forced = (output[0] for output in self._evaluate(self._check_view(view)))
        logits[forced] = logits.max() + _CERTAIN
        logs = np.maximum(logits - np.logaddexp.reduce(logits), -_CERTAIN)
        chance = 1.0 if view.phase == "play" and forced.any() else chance
        moves = {move: float(logs[move.action]) for move in view.legal_moves()}
        return Analysis(moves, float(chance), "log_probability")

    def _logits_many(self, views: Bytes) -> tuple[Floats, Floats]:
        """Logits, minus infinity for a move that it would never make, and expected scores."""
        logits, chances, forced = self._evaluate(views)
        logits[forced.any(axis=1)] = -np.inf
        logits[forced] = 0
        return logits, chances

    def _evaluate(self, views: Bytes) -> tuple[Floats, Floats, Flags]:
        """Logits, expected scores, and the wins or the routine move, which come before logits."""
        rules = self.rules
        observations = np.empty((len(views), self.network.features), np.uint8)
        masks, routine = np.zeros((2, len(views), rules.action_count), np.uint8)
        read_views(rules.table, views, self._decides_draws, observations, masks, routine)
        logits, rewards = self.network.evaluate(observations, masks.view(np.bool_))
        chances = np.clip((rewards * (rules.teams - 1) + 1) / rules.teams, 0, 1, dtype=np.float32)
        return logits, chances, find_wins(rules, views) | routine.view(np.bool_)

    def _choose_many(self, views: Bytes, seeds: Seeds) -> Integers:
        if self._temperature:
            return draw_actions(self._logits_many(views)[0], seeds, self._temperature)
        if not isinstance(self.network, WindowNetwork):
            logits, _, forced = self._evaluate(views)
            return np.where(forced, np.inf, logits).argmax(axis=1)
        actions, weights = np.empty(len(views), np.int64), self.network.weights
        room = new_room(self.rules, weights)
        best_actions(self.rules.table, weights, room, self._decides_draws, views, actions)
        return actions
