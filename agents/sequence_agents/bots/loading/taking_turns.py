"""A folder of several seeds as one bot."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env import Rules
from sequence_env.core.api import Bytes
from sequence_env.opponents import CompiledBot


def seed_key(index: int) -> str:
    """The setting of a recipe that holds the path of one seed's weights."""
    return f"weights #{index}" if index else "weights"


class TakingTurns(CompiledBot):
    """Plays each game with one of its members.

    The arena gives them the deals in turn. Elsewhere the upper half of a move's seed chooses, as
    it stays the same through a game.
    """

    def __init__(
        self, rules: Rules, seed: int | None, members: Sequence[Callable[..., CompiledBot]]
    ) -> None:
        super().__init__(rules, seed)
        self.takes_turns_among = [member(rules, seed) for member in members]
        own: Any = self.takes_turns_among[(self._next_seed >> 32) % len(members)]
        if hasattr(own, "analyse"):
            self.analyse = own.analyse

    @staticmethod
    def part(settings: Mapping[str, str]) -> list[dict[str, str]]:
        """A recipe's settings as those of each member."""
        keys = list(takewhile(settings.__contains__, map(seed_key, count())))
        shared = {key: value for key, value in settings.items() if key not in keys}
        return [shared | {"weights": settings[key]} for key in keys]

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        turns = (seeds >> np.uint64(32)) % np.uint64(len(self.takes_turns_among))
        actions = np.empty(len(views), np.int64)
        for turn in np.unique(turns).tolist():
            rows = turns == turn
            actions[rows] = self.takes_turns_among[turn].choose_many(views[rows], seeds[rows])
        return actions
