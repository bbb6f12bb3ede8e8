"""Drawing a network's move from its logits."""

import math
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.choice import sample_actions
from sequence_agents.network.kernels.layers import Floats
from sequence_env.core import api as core
from sequence_env.core.api import Integers, Seeds, entry
from sequence_env.errors import InputError, brief
from sequence_env.support.arguments import as_seeds


def check_temperature(temperature: float) -> float:
    """Refuse what is not a finite number from 0 up."""
    if not (isinstance(temperature, Real) and 0 <= temperature < math.inf):
        raise InputError(f"temperature must be a number from 0 up, not {brief(temperature)}")
    return float(temperature)


def softmax(logits: Floats, temperature: float) -> NDArray[np.float64]:
    """The chances with which `draw_actions` takes each action."""
    if not temperature:
        return (np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]).astype(float)
    weights = np.exp(_scaled(logits, temperature))
    return weights / weights.sum(axis=1, keepdims=True)


def draw_actions(logits: Floats, seeds: Seeds, temperature: float) -> Integers:
    """Draw from each row's softmax of `logits / temperature`, by its seed; at 0, take the largest.

    An illegal action's logit is minus infinity.
    """
    if not temperature:
        return logits.argmax(axis=1)
    scaled = _scaled(logits, temperature).astype(np.float32, order="C")
    uniforms, actions = np.empty(len(logits)), np.empty(len(logits), np.int64)
    _write_uniforms(as_seeds(seeds, len(logits)), uniforms)
    sample_actions(scaled, uniforms, actions, np.empty(len(logits), np.float32))
    return actions


def _scaled(logits: Floats, temperature: float) -> NDArray[np.float64]:
    behind = logits - logits.max(axis=1, keepdims=True).astype(np.float64)
    with np.errstate(over="ignore"):  # A tiny temperature sends all but the best to -inf.
        scaled = behind / temperature
    return np.where(scaled > -1000, scaled, -np.inf)


@entry
def _write_uniforms(seeds: Seeds, uniforms: NDArray[np.float64]) -> None:
    for row in range(len(seeds)):
        uniforms[row] = core.below(core.stream(core.mix(seeds[row]), 0), 1 << 24) / (1 << 24)
