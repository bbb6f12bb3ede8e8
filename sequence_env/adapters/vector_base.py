"""What the two vector environments share, beside their engine."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.adapters.keywords import KEYWORDS
from sequence_env.adapters.learner_games import LearnerGames
from sequence_env.adapters.pool import ROLES
from sequence_env.game import Game
from sequence_env.variants import rules_to_dict


class VectorBase:
    """Its games are no Python objects, so it says what each would show as an environment."""

    def _hold(self, games: LearnerGames) -> None:
        self._games, self.rules, self.num_envs = games, games.settings.rules, len(games.slots)
        self._notes: dict[tuple[str, int], Any] = {}  # by name and slot

    def _flags(self, name: str) -> NDArray[np.bool_]:
        return self._games.seating.episodes[name].astype(np.bool_)

    def random_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each learner, int64 [num_envs]."""
        return self._games.batch.random_actions()

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards and all.

        Args:
            index: Its slot, from 0.

        Returns:
            The game. It has a history only if a plain Python bot plays in it.

        Raises:
            InputError: There is no such slot.
        """
        return self._games.game(index)

    def _get(self, name: str, slot: int) -> Any:
        """A slot's own value, or else the environment's."""
        seating = self._games.seating
        if name in ROLES:
            return seating.pools.given[name][slot]
        if name == "seat":
            return int(seating.episodes["seat"][slot])
        if name == "game":
            return self.game(slot)
        return self._notes[name, slot] if (name, slot) in self._notes else getattr(self, name)

    def _set(self, name: str, changes: Sequence[tuple[Any, Sequence[int]]]) -> None:
        """For each (value, slots). What changes no game is refused, or kept with a warning."""
        seating = self._games.seating
        if name in ROLES:
            seating.change([(name, value, np.array(slots, np.int64)) for value, slots in changes])
            return
        fixed = *KEYWORDS, *rules_to_dict(self.rules), "game", "rules", "np_random"
        if get_close_matches(name, fixed, cutoff=0.8):
            raise AttributeError(
                f"{name} cannot be set: only opponent and partner can. Make a new environment"
            )
        self._notes |= {(name, slot): value for value, slots in changes for slot in slots}
        warnings.warn(
            f"set_attr({name!r}) changes no game; the value is only kept for get_attr", stacklevel=3
        )
