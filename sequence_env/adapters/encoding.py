"""Turning the core's bytes into the observation that an environment was asked for."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from sequence_env.adapters.kernels import SPARE_BYTES, observe_scaled
from sequence_env.batch import Batch, loop_table, raw_states
from sequence_env.core.api import Bytes, Flags, Integers, mask_one, observe_one
from sequence_env.game import Game
from sequence_env.observation import observation_layout, observation_planes
from sequence_env.position.shared_facts import raw_state
from sequence_env.variants import Rules

LAYOUTS = ("flat", "channels_first", "channels_last")
DTYPES = ("float32", "uint8")


class Encoding:
    def __init__(self, rules: Rules, layout: str, dtype: str, version: int) -> None:
        self.flat = observation_layout(rules, version)
        self._features, self._actions = self.flat.size, rules.action_count
        self._scale = self.flat.scale.copy() if dtype == "float32" else None
        self._sources = None
        if layout != "flat":
            self._sources = observation_planes(
                rules,
                np.arange(self._features),
                channels_last=layout == "channels_last",
                version=version,
            )

    def space(self) -> Box:
        largest = self.encode(self.flat.largest.copy())
        if self._scale is None:
            return Box(0, largest, dtype=np.uint8)
        return Box(0, 1, largest.shape, np.float32)

    def encode(self, flat: Bytes) -> NDArray[Any]:
        """One observation or rows of them in the chosen form; for flat bytes, the same array."""
        encoded: NDArray[Any] = flat
        if self._scale is not None:
            encoded = flat.astype(np.float32)
            encoded *= self._scale
        return self._arrange(encoded)

    def observe(self, batch: Batch, slots: Integers, seats: Integers) -> tuple[NDArray[Any], Flags]:
        """Observations and masks in those slots, each of which waits for its seat or is over."""
        if self._scale is None:
            flat, masks = batch.observe(slots, seats[slots])
            return self._arrange(flat), masks
        floats = np.empty((len(slots), self._features), np.float32)
        masks = np.empty((len(slots), self._actions), np.bool_)
        games = loop_table(batch), raw_states(batch), slots, seats
        rows = np.empty((2, self._features + SPARE_BYTES), np.uint8)
        observe_scaled(*games, self._scale, rows, floats, masks.view(np.uint8).ravel())
        return self._arrange(floats), masks

    def _arrange(self, flat: NDArray[Any]) -> NDArray[Any]:
        return flat if self._sources is None else flat.take(self._sources, axis=-1)

    # These two give what `game.view(seat)` would, without the time that making a view takes.

    def bytes_of(self, game: Game, seat: int) -> Bytes:
        flat = np.empty(self._features, np.uint8)
        observe_one(game.rules.table, raw_state(game), seat, flat)
        return flat

    def mask_of(self, game: Game, seat: int) -> NDArray[np.int8]:
        mask = np.zeros(self._actions, np.uint8)
        if seat == game.to_move:
            mask_one(game.rules.table, raw_state(game), mask)
        return mask.view(np.int8)
