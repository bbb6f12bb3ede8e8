"""Turning the core's bytes into the observation that an environment was asked for."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from sequence_env.adapters.kernels import SPARE_BYTES, observe_game, observe_scaled
from sequence_env.batch import Batch, loop_table, raw_moves, raw_states
from sequence_env.core.api import Flags, Integers
from sequence_env.game import Game
from sequence_env.history import history_of, seen_from
from sequence_env.observation import observation_layout, observation_planes
from sequence_env.position.shared_facts import raw_state
from sequence_env.variants import Rules

LAYOUTS = ("flat", "channels_first", "channels_last")
DTYPES = ("float32", "uint8")

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


class Encoding:
    """An observation is an array; with a `history`, a dict of that and the latest moves."""

    def __init__(
        self,
        rules: Rules,
        layout: str = "flat",
        dtype: str = "float32",
        version: int = 0,
        history: int = 0,
    ) -> None:
        self._rules, self.history = rules, history
        self.flat = observation_layout(rules, version)
        self._features, self._actions = self.flat.size, rules.action_count
        self._scale, self._is_scaled = self.flat.scale.copy(), dtype == "float32"
        self._rows = np.zeros((2, self._features + SPARE_BYTES), np.uint8)
        self._sources = None
        if layout != "flat":
            places, last = np.arange(self._features), layout == "channels_last"
            self._sources = observation_planes(rules, places, channels_last=last, version=version)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickle may hand over read-only or shared memory."""
        vars(self).update(state, _rows=state["_rows"].copy())

    def space(self) -> Any:
        largest = self._arrange(self.flat.largest.copy())
        box = Box(0, 1, largest.shape) if self._is_scaled else Box(0, largest, dtype=np.uint8)
        if not self.history:
            return box
        highest = np.tile([self._rules.players - 1, self._actions - 1], (self.history, 1))
        return Dict(observation=box, history=Box(-1, highest, dtype=np.int16))

    def of_game(self, game: Game, seat: int) -> tuple[Any, NDArray[np.int8]]:
        """A seat's observation and mask, without the time that making a view takes."""
        seen: NDArray[Any]
        seen, mask = np.empty(self._features, _FLOAT32), np.empty(self._actions, _INT8)
        observe_game(self._rules.table, raw_state(game), seat, self._scale, self._rows, seen, mask)
        if not self._is_scaled:
            seen = self._rows[0, : self._features].copy()
        if self._sources is not None:
            seen = self._arrange(seen)
        if self.history:
            return {"observation": seen, "history": history_of(game, seat, self.history)[0]}, mask
        return seen, mask

    def of_batch(self, batch: Batch, slots: Integers, seats: Integers) -> tuple[Any, Flags]:
        """Those of some slots, each of which waits for its seat in `seats`, or is over."""
        seen: NDArray[Any]
        if self._is_scaled:
            seen = np.empty((len(slots), self._features), _FLOAT32)
            masks = np.empty((len(slots), self._actions), np.bool_)
            games = loop_table(batch), raw_states(batch), slots, seats
            observe_scaled(*games, self._scale, self._rows, seen, masks.view(np.uint8).ravel())
        else:
            seen, masks = batch.observe(slots, seats)
        if not self.history:
            return self._arrange(seen), masks
        moves = seen_from(raw_moves(batch), slots, seats, self._rules.players, self.history)
        return {"observation": self._arrange(seen), "history": moves}, masks

    def split(self, observations: Any) -> Any:
        """Each game's own observation, from those of `of_batch`."""
        if not self.history:
            return observations
        rows = zip(*observations.values(), strict=True)
        return [dict(zip(observations, parts, strict=True)) for parts in rows]

    def _arrange(self, flat: NDArray[Any]) -> NDArray[Any]:
        return flat if self._sources is None else flat.take(self._sources, axis=-1)
