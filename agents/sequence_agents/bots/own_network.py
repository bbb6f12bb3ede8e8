"""A user's torch module as a bot."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.loading.arguments import bind_settings
from sequence_agents.bots.loading.registry import Recipe, find_code
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.temperature import check_temperature, draw_actions, softmax
from sequence_agents.network.torch_module import (
    NetworkClass,
    TorchNetwork,
    blamed_on,
    check_device,
    nn,
    seeded,
)
from sequence_agents.network.weights import Weights, check_fit, load_weights
from sequence_env import IllegalMove, Move, Rules, View, observation_layout
from sequence_env.core.api import Flags, Integers, Seeds
from sequence_env.errors import InputError
from sequence_env.history import History, history_of

_LEAST_LOG = -100.0  # of a probability


class LogitsBot:
    """A bot that moves in batches, from a function like `evaluate` that reads `history` moves."""

    def __init__(
        self, rules: Rules, evaluate: Callable[..., Any], history: int, temperature: float
    ) -> None:
        self.rules, self.history, self._evaluate = rules, history, evaluate
        self._temperature = check_temperature(temperature)

    def evaluate(
        self, observations: Floats, masks: Flags, history: History | None = None
    ) -> tuple[Floats, Floats]:
        """Run the network.

        Args:
            observations: float32 [n, features].
            masks: bool [n, actions].
            history: Rows of `Batch.history()`, if it reads them.

        Returns:
            Logits [n, actions], minus infinity where illegal, and expected rewards [n].

        Raises:
            InputError: The network failed, or its outputs are not finite.
        """
        return self._evaluate(observations, masks, history)

    def choose_batch(
        self, observations: Floats, masks: Flags, seeds: Seeds, history: History | None = None
    ) -> Integers:
        """Choose an action for each row.

        Args:
            observations: float32 [n, features].
            masks: bool [n, actions].
            seeds: uint64 [n], which decide the moves at a temperature above 0.
            history: Rows of `Batch.history()`, if it reads them.

        Returns:
            int64 [n].
        """
        logits = self.evaluate(observations, masks, history)[0]
        return draw_actions(logits, seeds, self._temperature)

    def analyse(self, view: View) -> Analysis:
        """Run the network once.

        Args:
            view: Of the seat to move.

        Returns:
            Values that are the logarithms of the policy's probabilities.
        """
        logits, reward = self._evaluate_view(view)
        logs = np.maximum(logits[0] - np.logaddexp.reduce(logits[0]), _LEAST_LOG)
        chance = float(np.clip((reward[0] * (self.rules.teams - 1) + 1) / self.rules.teams, 0, 1))
        return Analysis(_by_move(view, logs), chance, "log_probability")

    def probabilities(self, view: View) -> dict[Move, float]:
        """Say how likely it is to play each move.

        Args:
            view: Of the seat to move.

        Returns:
            A chance for every legal move. At temperature 0, one move has it all.
        """
        return _by_move(view, softmax(self._evaluate_view(view)[0], self._temperature)[0])

    def _evaluate_view(self, view: View) -> tuple[Floats, Floats]:
        if view.is_over or view.seat != view.to_move:
            raise IllegalMove(f"seat {view.seat} has no move to judge")
        observation = view.observation() * observation_layout(self.rules).scale
        history = history_of(view, view.seat, self.history)
        return self.evaluate(observation[None], view.action_mask()[None].astype(bool), history)


def _by_move(view: View, numbers: NDArray[Any]) -> dict[Move, float]:
    return {move: float(numbers[move.action]) for move in view.legal_moves()}


class NetworkBot(LogitsBot):
    """A trained network of your own, as a bot that moves in batches and can coach.

    It is what `runs/mine@policy=mine.py:Net` makes. The module is in evaluation mode.

    Args:
        rules: The rules that it is to play.
        seed: Unused: each move comes with a seed of its own.
        weights: A training run's folder, or a `.safetensors` file.
        policy: The network's class, or its name as `file.py:Class`.
        device: Where the module runs.
        temperature: Above 0, it draws its move from the softmax of its logits divided by this. At
            0 it plays the legal action with the largest.
        **options: Settings of the network, in place of those that the weights remember.

    Attributes:
        module: The torch module, with the weights loaded.

    Raises:
        InputError: The weights are damaged, or do not fit the class.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        weights: str | os.PathLike[str] | Weights,
        policy: str | NetworkClass,
        device: str = "cpu",
        temperature: float = 0.0,
        **options: Any,
    ) -> None:
        loaded = weights if isinstance(weights, Weights) else load_weights(weights)
        if not loaded.needs_class:
            raise InputError(f"'{weights}' is a {loaded.policy} network; leave out the policy")
        self.other_rules = check_fit(
            loaded, rules, "this network" if loaded is weights else weights
        )
        check_device(device)
        if isinstance(policy, str):
            if not (code := find_code(policy)):
                raise InputError(f"policy must be a class or file.py:Class, not {policy!r}")
            policy = import_network(code)
        typed = {**loaded.options, **{name: str(value) for name, value in options.items()}}
        with seeded(0):
            network = make_network(policy, rules, typed, device)
        network.load_weights(loaded.tensors)
        self.module = network.module
        super().__init__(rules, network.evaluate, network.history, temperature)


def import_network(code: Recipe) -> NetworkClass:
    """The class that a name stands for."""
    return code.import_code(lambda found: isinstance(found, type) and issubclass(found, nn.Module))


def make_network(
    kind: NetworkClass, rules: Rules, options: Mapping[str, str], device: str
) -> TorchNetwork:
    """A new module on the device, in evaluation mode, from its settings as they are typed."""
    settings = bind_settings(getattr(kind, "__name__", repr(kind)), kind, options, first=("rules",))
    with blamed_on(kind):
        module = kind(rules, **settings)
        if isinstance(module, nn.Module):
            module.to(device).eval()
    return TorchNetwork(module, rules)
