"""Potential-based reward shaping, which moves reward earlier and changes no return."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.core.api import Bytes
from sequence_env.observation import split_observation
from sequence_env.variants import Rules


class Shaping:
    """A step pays `gamma * new potential - old potential` on top of the game's reward.

    The potential is 0 at a seat's first decision and at any end, so the discounted sum is 0.
    """

    def __init__(self, rules: Rules, weight: float, gamma: float, version: int) -> None:
        self._rules, self._weight, self._gamma, self._version = rules, weight, gamma, version
        self._covers = np.zeros((len(rules.cells), len(rules.windows)), np.float32)
        for window, cells in enumerate(rules.windows):
            self._covers[cells, window] = 1

    def step(
        self, before: ArrayLike, observation: Bytes, ended: ArrayLike
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The extra reward and the new potential, for one flat observation or rows of them."""
        after = np.where(ended, 0.0, self._weight * self._lead(observation))
        return self._gamma * after - np.asarray(before), after

    def _lead(self, observation: Bytes) -> NDArray[np.float64]:
        """How much nearer to winning the observer's team is than the others, from -1 to 1."""
        rules = self._rules
        parts = split_observation(rules, observation, self._version)
        chips = self._in_windows(parts["chips"])  # [..., teams, windows]
        free, locked = (self._in_windows(parts[name])[..., None, :] for name in ("free", "locked"))
        is_open = (chips == chips.sum(axis=-2, keepdims=True)) & (locked <= 1)
        fullest = ((chips + free) * is_open).max(axis=-1, initial=0).astype(np.float64)
        progress = (parts["sequences"] + (fullest / rules.line) ** 2) / rules.sequences_to_win
        return np.asarray(progress[..., 0] - progress[..., 1:].mean(axis=-1))

    def _in_windows(self, planes: Bytes) -> NDArray[Any]:
        counts = planes.reshape(-1, len(self._covers)).astype(np.float32) @ self._covers
        return counts.reshape(*planes.shape[:-2], -1)
