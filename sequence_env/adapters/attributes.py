"""`get_attr` and `set_attr` of the vector environments, whose games are no Python objects."""

import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from sequence_env.adapters.keywords import KEYWORDS
from sequence_env.adapters.learner_games import LearnerGames
from sequence_env.variants import rules_to_dict


class Attributes:
    """What each slot would show as a single environment."""

    def __init__(self, games: LearnerGames) -> None:
        self._games = games
        self._notes: dict[tuple[str, int], Any] = {}  # by name and slot

    def get(self, name: str, slot: int, environment: Any) -> Any:
        """A slot's own value, or else the environment's."""
        seating = self._games.seating
        if name in seating.pools:
            return seating.pools[name].given[slot]
        if name == "seat":
            return int(seating.seats[slot])
        if name == "game":
            return self._games.game(slot)
        return (
            self._notes[name, slot] if (name, slot) in self._notes else getattr(environment, name)
        )

    def set(self, name: str, changes: Sequence[tuple[Any, Sequence[int]]]) -> None:
        """For each (value, slots). What changes no game is refused, or kept with a warning."""
        seating = self._games.seating
        if name in seating.pools:
            seating.change([(name, value, np.array(slots, np.int64)) for value, slots in changes])
            return
        fixed = (
            *KEYWORDS,
            *rules_to_dict(self._games.settings.rules),
            "game",
            "rules",
            "np_random",
        )
        if get_close_matches(name, fixed, cutoff=0.8):
            raise AttributeError(
                f"{name} cannot be set: only opponent and partner can. Make a new environment"
            )
        self._notes |= {(name, slot): value for value, slots in changes for slot in slots}
        warnings.warn(
            f"set_attr({name!r}) changes no game; the value is only kept for get_attr", stacklevel=3
        )
