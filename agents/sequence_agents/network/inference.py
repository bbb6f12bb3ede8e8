"""Running trained weights with NumPy and Numba alone."""

from collections.abc import Callable, Mapping
from itertools import count, pairwise, takewhile
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network import matrix
from sequence_agents.network.kernels import forward as window
from sequence_agents.network.kernels.layers import Floats, dense
from sequence_env import Rules, observation_layout
from sequence_env.core.api import Bytes
from sequence_env.errors import InputError
from sequence_env.history import History
from sequence_env.support.arguments import for_kernel

Tensors: TypeAlias = Mapping[str, Floats]  # a policy's state dict


class Network:
    """A policy and its value function, for one set of rules."""

    history_length = 0  # how many of the latest moves it reads

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.features = observation_layout(rules).size
        self.decides_takes = bool(rules.draft)  # or else it takes as `greedy` does

    def evaluate(
        self, observations: Bytes, masks: NDArray[np.bool_], history: History | None = None
    ) -> tuple[Floats, Floats]:
        """Logits [n, actions], minus infinity where illegal, and expected rewards [n]."""
        check_inputs(self.rules, self.features, observations, masks)
        return self._evaluate(for_kernel(observations), for_kernel(masks), history)

    def _evaluate(
        self, observations: Bytes, masks: NDArray[np.bool_], history: History | None
    ) -> tuple[Floats, Floats]:
        raise NotImplementedError


def check_inputs(
    rules: Rules, features: int, observations: Bytes, masks: NDArray[np.bool_]
) -> None:
    size = len(observations)
    if observations.shape != (size, features) or observations.dtype != np.uint8:
        raise InputError(
            f"observations must be uint8 [n, {features}], "
            f"not {observations.dtype} {observations.shape}"
        )
    if masks.shape != (size, rules.action_count) or masks.dtype != np.bool_:
        raise InputError(
            f"masks must be bool [{size}, {rules.action_count}], not {masks.dtype} {masks.shape}"
        )


class WindowNetwork(Network):
    """The built-in network, of whatever width its tensors have."""

    def __init__(self, rules: Rules, tensors: Tensors) -> None:
        super().__init__(rules)
        self.weights = matrix.fold(matrix.pack(tensors))

    def _evaluate(
        self, observations: Bytes, masks: NDArray[np.bool_], history: History | None
    ) -> tuple[Floats, Floats]:
        logits, values = np.full(masks.shape, -np.inf, np.float32), np.empty(len(masks), np.float32)
        legal, work = masks.view(np.uint8), window.new_workspace(self.weights)
        window.forward(self.rules.table, self.weights, observations, legal, work, logits, values)
        return logits, values


class FloatNetwork(Network):
    """A network that takes the environments' floats, and gives a logit for every action."""

    rows_at_once = 512  # in a search. With more, a small network's layers outgrow a CPU's cache.

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.scale = observation_layout(rules).scale

    def forward(self, observations: Floats, history: History | None) -> tuple[Floats, Floats]:
        """Logits [n, actions] and expected rewards [n], C-ordered and writable."""
        raise NotImplementedError

    def _evaluate(
        self, observations: Bytes, masks: NDArray[np.bool_], history: History | None
    ) -> tuple[Floats, Floats]:
        logits, values = self.forward(observations * self.scale, history)
        return np.where(masks, logits, np.float32(-np.inf)), values


class MlpNetwork(FloatNetwork):
    """The stock `MlpPolicy` of Stable-Baselines3: two separate stacks of tanh layers."""

    def __init__(self, rules: Rules, tensors: Tensors) -> None:
        super().__init__(rules)

        def stack(body: str, head: str) -> list[tuple[Floats, Floats]]:
            names = (f"mlp_extractor.{body}.{index}" for index in count(0, 2))
            layers = [*takewhile(lambda name: f"{name}.weight" in tensors, names), head]
            return [(tensors[f"{n}.weight"].T.copy(), tensors[f"{n}.bias"]) for n in layers]

        self._stacks = stack("policy_net", "action_net"), stack("value_net", "value_net")
        for layers, outputs in zip(self._stacks, (rules.action_count, 1), strict=True):
            sizes = [self.features, *(len(bias) for _, bias in layers[:-1]), outputs]
            shapes = [((inputs, units), (units,)) for inputs, units in pairwise(sizes)]
            if shapes != [(weight.shape, bias.shape) for weight, bias in layers]:
                raise InputError("the layers' shapes do not fit together")

    def forward(self, observations: Floats, history: History | None) -> tuple[Floats, Floats]:
        outputs = []
        for layers in self._stacks:
            activations = observations
            for depth, (weight, bias) in enumerate(layers):
                inputs = np.tanh(activations) if depth else activations
                activations = np.tile(bias, (len(inputs), 1))
                dense(inputs, weight, activations)
            outputs.append(activations)
        return outputs[0], outputs[1][:, 0]


NETWORKS: dict[str, Callable[[Rules, Tensors], Network]] = {
    "window": WindowNetwork,
    "mlp": MlpNetwork,
}
