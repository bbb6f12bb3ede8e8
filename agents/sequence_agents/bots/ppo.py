"""A trained network, playing the move that it likes best."""

import os
from pathlib import Path

import numpy as np

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.loading import shipped
from sequence_agents.network.inference import WindowNetwork
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.temperature import check_temperature, draw_actions, softmax
from sequence_agents.network.weights import Weights, check_fit, load_weights
from sequence_agents.search.guide import as_rewards
from sequence_agents.search.network_guide import consult
from sequence_agents.search.network_play import best_actions, new_room
from sequence_env import Move, Rules, View
from sequence_env.core.api import LOCKING, Bytes, Flags, Integers, Seeds, fields
from sequence_env.opponents import CompiledBot

_CERTAIN = 100.0  # a lead in logits that leaves the other moves no probability


class PpoBot(CompiledBot):
    """Plays a network's best move, but takes an immediate win whatever the network says.

    Args:
        rules: With the shipped weights, any on a board of a built-in variant's size.
        seed: Decides the moves of `choose`, at a temperature above 0.
        weights: A training run's folder or a checkpoint, in place of the shipped weights.
        temperature: Above 0, it draws its move from the softmax of its logits divided by this.

    Attributes:
        network: What it plays with.
        other_rules: How the rules that it learnt differ from these; empty if they do not.

    Raises:
        InputError: The weights are damaged, or their shapes do not fit the rules.
    """

    about = "A small network that learnt by playing itself. About as good as heuristic."
    level = 5
    folders: tuple[Path, ...] = (shipped.FOLDER,)  # of the shipped weights
    _is_frozen = True  # With those it is a yardstick, which locks as `claims = "auto"` does.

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
            loaded, source = shipped.shipped_weights(rules, self.folders), "the shipped network"
        else:
            loaded = weights if isinstance(weights, Weights) else load_weights(weights)
            source = "this network" if loaded is weights else str(weights)
        self.other_rules = check_fit(loaded, rules, source)
        self.network = loaded.network(rules)
        self._decides_draws = (
            loaded.rules.draw == rules.draw == "manual" or self.network.decides_takes
        )
        self._judges_locks = weights is not None or not self._is_frozen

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

    def probabilities(self, view: View) -> dict[Move, float]:
        """Say how likely `choose` is to play each move.

        Args:
            view: Of the seat to move.

        Returns:
            A chance for every legal move. At temperature 0, one move has it all.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        packed = self._check_view(view)
        if self._temperature:
            chances = softmax(self.evaluate_many(packed)[0], self._temperature)[0]
        else:
            chances = np.arange(self.rules.action_count) == self._best_actions(packed)[0]
        return {move: float(chances[move.action]) for move in view.legal_moves()}

    def evaluate_many(self, views: Bytes, seeds: Seeds | None = None) -> tuple[Floats, Floats]:
        """See `Evaluator`."""
        logits, chances, forced = self._evaluate(views)
        logits[forced.any(axis=1)] = -np.inf
        logits[forced] = 0
        return logits, as_rewards(self.rules, chances)

    def _evaluate(self, views: Bytes) -> tuple[Floats, Floats, Flags]:
        """Logits, expected scores, and the wins or the routine move, which come before logits."""
        logits, chances, forced = consult(self.network, views, self._decides_draws)
        locking = np.flatnonzero(fields(views)["phase"] == LOCKING)
        if len(locking) and self._judges_locks:
            is_window = isinstance(self.network, WindowNetwork)  # which has no logit for a lock
            locks = (
                self._best_actions(views[locking]) if is_window else logits[locking].argmax(axis=1)
            )
            forced[locking] = np.arange(self.rules.action_count) == locks[:, None]
        return logits, chances, forced

    def _choose_many(self, views: Bytes, seeds: Seeds) -> Integers:
        if self._temperature:
            return draw_actions(self.evaluate_many(views)[0], seeds, self._temperature)
        return self._best_actions(views)

    def _best_actions(self, views: Bytes) -> Integers:
        if not isinstance(self.network, WindowNetwork):
            return self.evaluate_many(views)[0].argmax(axis=1)
        actions, weights = np.empty(len(views), np.int64), self.network.weights
        room, decides = new_room(self.rules, weights), (self._decides_draws, self._judges_locks)
        best_actions(self.rules.table, weights, room, *decides, views, actions)
        return actions
