"""Who sits where around one learner: the seeds of each slot's games, and the bots in them."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.api import Bytes, Seeds
from sequence_env.errors import InputError
from sequence_env.opponents import Bot, CompiledBot, find_bot
from sequence_env.side_games import SideGames
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import check_seed, derive_seed
from sequence_env.variants import Rules

Opponent: TypeAlias = str | os.PathLike[str] | Bot | type[Bot]
Slots: TypeAlias = NDArray[np.int64]

MAX_REDEALS = 1000
NEVER_MOVES = (
    f"{MAX_REDEALS} games in a row ended before the learner's first move; "
    "give it an earlier seat, or the game more turns"
)

# A 64-bit linear congruential generator; the deal mixes its output again.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)


class Seating:
    """Each slot has its own streams, so its games depend on no other slot."""

    def __init__(self, rules: Rules, size: int, opponent: Opponent, seat: int | None) -> None:
        self._rules = rules
        self._seat = None if seat is None else check_index("seat", seat, rules.players)
        self._opponent = os.fspath(opponent) if isinstance(opponent, os.PathLike) else opponent
        bot = self._make_bot(seed=0)
        if not isinstance(bot, Bot):
            raise TypeError(
                f"opponent must be a bot's name, or have a method choose(view), not {bot!r:.60}"
            )
        self.compiled = bot if isinstance(bot, CompiledBot) else None
        if self.compiled is not None and self.compiled.rules != rules:
            raise InputError("the opponent was made for other rules than this environment's")
        self.side = SideGames()
        self._deals = np.zeros(size, np.uint64)
        self.bot_seeds = np.zeros(size, np.uint64)  # each counts up by one a move
        self.seed(None, np.arange(size))

    def seed(self, seed: int | None, slots: Slots, *, alone: bool = False) -> None:
        """Start the slots' streams afresh; `alone`, as those of a single environment start."""
        rows = np.zeros_like(slots) if alone else slots
        generator = np.random.PCG64(check_seed(seed))
        starts = generator.random_raw((int(rows.max(initial=0)) + 1, 2))
        self._deals[slots], self.bot_seeds[slots] = starts[rows].T

    def next_games(self, slots: Slots) -> tuple[Seeds, NDArray[np.int64]]:
        """The seed of each slot's next deal, and the learner's seat in it."""
        bits = self._deals[slots] = self._deals[slots] * _MULTIPLIER + _INCREMENT
        seeds = bits >> np.uint64(1)
        if self._seat is not None:
            return seeds, np.full(len(slots), self._seat, np.int64)
        return seeds, ((bits >> 32) * self._rules.players >> 32).astype(np.int64)

    def choose(self, slots: Slots, views: Callable[[Slots], Bytes]) -> NDArray[np.int64]:
        """The actions of the bots that are to move in those slots."""
        seeds = self.bot_seeds[slots] = self.bot_seeds[slots] + np.uint64(1)
        if self.compiled is not None:
            return self.compiled.choose_many(views(slots), seeds)
        makers = (partial(self._make_bot, derive_seed(seed, "opponent")) for seed in seeds.tolist())
        return np.array(list(map(self.side.choose, slots.tolist(), makers)))

    def _make_bot(self, seed: int) -> Any:
        opponent: Any = self._opponent
        if isinstance(opponent, str):
            return find_bot(opponent, self._rules, seed)
        return opponent(self._rules, seed) if isinstance(opponent, type) else opponent
