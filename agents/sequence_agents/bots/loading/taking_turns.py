"""A folder of several seeds as one bot."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env import Rules
from sequence_env.core.api import Bytes
from sequence_env.opponents import CompiledBot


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
        self.history_length = max(member.history_length for member in self.takes_turns_among)
        own: Any = self.takes_turns_among[(self._next_seed >> 32) % len(members)]
        if hasattr(own, "analyse"):
            self.analyse = own.analyse

    def _choose_many(
        self, views: Bytes, seeds: NDArray[np.uint64], *history: Any
    ) -> NDArray[np.int64]:
        turns = (seeds >> np.uint64(32)) % np.uint64(len(self.takes_turns_among))
        actions = np.empty(len(views), np.int64)
        for turn in np.unique(turns).tolist():
            rows = turns == turn
            member, own = self.takes_turns_among[turn], (one[rows] for one in history)
            actions[rows] = member.choose_many(views[rows], seeds[rows], *own)
        return actions
