"""Who sits where around one learner: the seeds of each slot's games, and the bots in them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.adapters.encoding import Encoding
from sequence_env.adapters.kernels import AS_OPPONENT, CORE_BOTS, count_moves, draw_games
from sequence_env.adapters.pool import Pools, read_pool
from sequence_env.batch import Batch
from sequence_env.core.api import Flags, Integers, Seeds
from sequence_env.errors import IllegalMove, InputError
from sequence_env.opponents import Bot
from sequence_env.players import OpponentError, Player, Positions, SideGames, Table, as_player
from sequence_env.support.arguments import check_index
from sequence_env.variants import Rules


class PlaysBatches(Protocol):
    def choose_batch(self, observations: Any, masks: Any, seeds: Any) -> Any: ...


AnyBot: TypeAlias = str | os.PathLike[str] | Bot | PlaysBatches | Callable[..., Any]
Opponent: TypeAlias = AnyBot | Sequence[AnyBot] | Mapping[Any, float]
Slots: TypeAlias = NDArray[np.int64]

MAX_REDEALS = 1000
NEVER_MOVES = (
    f"{MAX_REDEALS} games in a row ended before the learner's first move; "
    "give it an earlier seat, or the game more turns"
)


class FloatTable(Table):
    """Gives a bot with `choose_batch` its floats in one pass."""

    def __init__(self, batch: Batch, side: SideGames) -> None:
        super().__init__(batch, side)
        self._floats = Encoding(batch.rules)

    def observe(self, slots: Slots) -> tuple[NDArray[Any], Flags]:
        return self._floats.of_batch(self.batch, slots, self.batch.to_move)


class Seating:
    """Each slot has its own streams, so its games depend on no other slot.

    Attributes:
        seats: The learner's seat in each slot's game.
        bots: [size, 2], the numbers of each game's opponent and partner.
        places: The place of each game's opponent in its pool.
        followed: Whether the game has a plain Python bot, and so must be played in `side` too.
        bot_seeds: Each counts up by one with every move of a bot.
        pools: For `"opponent"` and `"partner"`, what the next games draw from.
        history_length: The most moves that any of the bots reads.
        is_seeded: Not before the first reset, so that copies made by then deal different games.
    """

    def __init__(
        self, rules: Rules, size: int, opponent: Opponent, partner: Opponent | None, seat: Any
    ) -> None:
        self._rules = rules
        self._seat = None if seat is None else check_index("seat", seat, rules.players)
        self._loaded: dict[int, Player] = {}  # by number
        self._plain: list[int] = []
        self._deals, self.bot_seeds = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
        self.seats, self.places = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.bots, self.followed = np.zeros((size, 2), np.int64), np.zeros(size, np.bool_)
        self.side = SideGames()
        self.pools = {"opponent": Pools(size), "partner": Pools(size)}
        everywhere = np.arange(size)
        self.change([("opponent", opponent, everywhere), ("partner", partner, everywhere)])
        self.is_seeded = False

    def change(self, changes: Sequence[tuple[str, Opponent | None, Slots]]) -> None:
        """For each (role, pool, slots), from those slots' next games. An error changes nothing."""
        numbers: dict[Any, int] = {}  # so that a bot that is named twice is loaded once
        pools = [self._load_pool(role, given, numbers) for role, given, _ in changes]
        for (role, given, slots), pool in zip(changes, pools, strict=True):
            self.pools[role].assign(slots, given, *pool)
        # A trainer may bring a new network at every update, so those that none can meet are freed.
        needed = np.hstack([self.bots, *(pools.numbers for pools in self.pools.values())])
        self._loaded = {n: self._loaded[n] for n in np.unique(needed).tolist() if n in self._loaded}
        self._plain = [n for n, player in self._loaded.items() if player.is_plain]
        self.history_length = max(player.history_length for player in self._loaded.values())

    def seed(self, source: np.random.Generator, slots: Slots, *, alone: bool = False) -> None:
        """Start the slots' streams afresh; `alone`, as those of a single environment start."""
        rows = np.zeros_like(slots) if alone else slots
        starts = source.integers(1 << 64, size=(int(rows.max(initial=0)) + 1, 2), dtype=np.uint64)
        self._deals[slots], self.bot_seeds[slots] = starts[rows].T
        self.is_seeded = True

    def next_games(self, slots: Slots, seat: int | None = None) -> Seeds:
        """Seat the learner and draw the bots of each slot's next game, and give its deal's seed."""
        seat, seeds = self._seat if seat is None else seat, np.empty(len(slots), np.uint64)
        opponents, partners = self.pools.values()
        pools = opponents.numbers, opponents.bounds, partners.numbers, partners.bounds
        arrays: list[Any] = [*pools, self.seats, self.places, self.bots, seeds]
        draw_games(self._deals, slots, self._rules.players, *arrays)
        if seat is not None:
            self.seats[slots] = seat
        if self._plain or self.side:
            self.followed[slots] = (self.bots[slots, :, None] == self._plain).any(axis=(1, 2))
            for slot in slots.tolist():
                self.side.pop(slot, None)
        return seeds

    def choose(self, number: int, slots: Slots, positions: Positions) -> Integers:
        """One bot's actions in slots where it is to move."""
        player, seeds = self._loaded[number], np.empty(len(slots), np.uint64)
        by_game = bool(player.members)
        count_moves(self.bot_seeds, self._deals, slots, player.observes, by_game, seeds)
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
        unused = max([CORE_BOTS - 1, *self._loaded]) + 1
        number = unused if player.in_core is None else player.in_core
        self._loaded[number] = player
        return number


def _quit(error: SystemExit) -> OpponentError:
    return OpponentError(f"the opponent called sys.exit({error.code!r})")
