"""Who sits where around one learner: the seeds of each slot's games, and the bots in them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.adapters.kernels import (
    AS_OPPONENT,
    CORE_BOTS,
    EPISODE,
    MAX_DEALS,
    count_moves,
    draw_game,
)
from sequence_env.adapters.pool import Pools, read_pool
from sequence_env.core.api import NOBODY, Integers
from sequence_env.errors import IllegalMove, InputError
from sequence_env.opponents import Bot
from sequence_env.players import OpponentError, Player, Positions, SideGames, as_player
from sequence_env.support.arguments import check_index
from sequence_env.variants import Rules


class PlaysBatches(Protocol):
    def choose_batch(self, observations: Any, masks: Any, seeds: Any) -> Any: ...


AnyBot: TypeAlias = str | os.PathLike[str] | Bot | PlaysBatches | Player | Callable[..., Any]
Opponent: TypeAlias = AnyBot | Sequence[AnyBot] | Mapping[Any, float]
Slots: TypeAlias = NDArray[np.int64]

NO_FIRST_MOVE = (
    f"{MAX_DEALS} games in a row ended before the learner's first move; "
    "give it an earlier seat, or the game more turns"
)


class Seating:
    """Each slot has its own streams, so its games depend on no other slot.

    Attributes:
        episodes: [size], the `EPISODE` of each slot.
        rows: The same memory as bytes, for kernels.
        pools: What the next games draw from.
        seat: The learner's seat, or `NOBODY` if each game draws one.
        history_length: The most moves that any of the bots reads.
        has_plain: Whether any of them needs its games followed in `side`.
        is_seeded: Not before the first reset, so that copies made by then deal different games.
    """

    def __init__(
        self, rules: Rules, size: int, opponent: Opponent, partner: Opponent | None, seat: Any
    ) -> None:
        self._rules = rules
        self.seat = NOBODY if seat is None else check_index("seat", seat, rules.players)
        self._loaded: dict[int, Player] = {}  # by number
        self.side, self.pools, self.is_seeded = SideGames(), Pools(size), False
        self.__setstate__({"episodes": np.zeros(size, EPISODE)})
        everywhere = np.arange(size)
        self.change([("opponent", opponent, everywhere), ("partner", partner, everywhere)])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy would part the two arrays."""
        vars(self).update(state)
        self.episodes: NDArray[np.void] = state["episodes"].copy()
        self.rows = self.episodes[:, None].view(np.uint8)

    def change(self, changes: Sequence[tuple[str, Opponent | None, Slots]]) -> None:
        """For each (role, pool, slots), from those slots' next games. An error changes nothing."""
        numbers: dict[Any, int] = {}  # so that a bot that is named twice is loaded once
        pools = [self._load_pool(role, given, numbers) for role, given, _ in changes]
        for (role, given, slots), pool in zip(changes, pools, strict=True):
            self.pools.assign(role, slots, given, *pool)
        # A trainer may bring a new network at every update, so those that none can meet are freed.
        needed = np.hstack([self.episodes["bots"], *self.pools.numbers])
        self._loaded = {n: self._loaded[n] for n in np.unique(needed).tolist() if n in self._loaded}
        self.has_plain = any(player.is_plain for player in self._loaded.values())
        self.history_length = max(player.history_length for player in self._loaded.values())

    def seed(self, source: np.random.Generator, slots: Slots, *, alone: bool = False) -> None:
        """Start the slots' streams afresh; `alone`, as those of a single environment start."""
        rows = np.zeros_like(slots) if alone else slots
        starts = source.integers(1 << 64, size=(int(rows.max(initial=0)) + 1, 2), dtype=np.uint64)
        self.episodes["deals"][slots], self.episodes["bot_seed"][slots] = starts[rows].T
        self.is_seeded = True

    def next_game(self, slot: int, seat: int) -> int:
        """Draw a slot's next bots, and its seat unless one is given. Returns the deal's seed."""
        pools = self.pools
        return draw_game(self.rows, slot, pools.numbers, pools.bounds, self._rules.players, seat)

    def choose(self, number: int, slots: Slots, positions: Positions) -> Integers:
        """One bot's actions in slots where it is to move."""
        player, seeds = self._loaded[number], np.empty(len(slots), np.uint64)
        count_moves(self.rows, slots, player.observes, bool(player.members), seeds)
        try:
            return player.act(positions, slots, seeds)
        except IllegalMove as error:
            raise OpponentError(f"the opponent made a bad move: {error}") from error
        except SystemExit as error:
            raise _quit(error) from error

    def _load_pool(self, role: str, given: Any, numbers: dict[Any, int]) -> tuple[list[int], Any]:
        if role == "partner" and given is None:
            return [AS_OPPONENT], np.ones(1)
        if role == "partner" and self._rules.players == self._rules.teams:
            raise InputError(
                f"there is no seat for a partner: each of the {self._rules.players} players is a "
                "team; pass more players than teams, such as players=4, teams=2"
            )
        members, chances = read_pool(given)
        keys = [member if isinstance(member, str) else id(member) for member in members]
        for key, member in zip(keys, members, strict=True):
            if key not in numbers:
                numbers[key] = self._load(role, member)
        return [numbers[key] for key in keys], chances

    def _load(self, role: str, source: Any) -> int:
        try:
            player = as_player(source, self._rules, role=role)
        except SystemExit as error:
            raise _quit(error) from error
        unused = (max([CORE_BOTS - 1, *self._loaded]) | 1) + 1 + player.is_plain
        number = unused if player.in_core is None else player.in_core
        self._loaded[number] = player
        return number


def _quit(error: SystemExit) -> OpponentError:
    return OpponentError(f"the opponent called sys.exit({error.code!r})")
