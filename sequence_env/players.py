"""Every kind of bot behind one call, and the loop that plays a batch out with them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sequence_env.batch import Batch, raw_states
from sequence_env.core.api import NOBODY, RUNNING, Bytes, Flags, Integers, Seeds, fields
from sequence_env.errors import InputError, brief
from sequence_env.game import Game
from sequence_env.history import History
from sequence_env.opponents import (
    BatchBot,
    Bot,
    CompiledBot,
    GreedyBot,
    RandomBot,
    as_bot,
    find_bot,
)
from sequence_env.support.seeds import derive_seed
from sequence_env.variants.rules import Rules


class OpponentError(InputError, RuntimeError):
    """A bot beside a learner moved illegally, or quit. A forfeit would pay the learner for it."""


class SideGames(dict[int, Game]):
    """By slot, a `Game` that repeats the slot's moves: plain bots read the history from it."""

    def __init__(self) -> None:
        self.bots: dict[int, dict[int, Bot]] = {}  # by slot and seat

    def begin(self, slot: int, game: Game) -> None:
        """Follow a new game in the slot, with new bots."""
        self[slot], self.bots[slot] = game, {}

    def watch(self, slots: Integers, actions: Integers) -> None:
        """Hear of legal moves, whoever chose them. Slots that are not followed are skipped."""
        for slot, action in zip(slots.tolist(), actions.tolist(), strict=True) if self else ():
            if slot in self:
                self[slot].play(action)


class Positions(Protocol):
    """What a player reads its games from."""

    @property
    def side(self) -> SideGames: ...

    def observe(self, slots: Integers, /) -> tuple[NDArray[Any], Flags]: ...

    def views(self, slots: Integers, /) -> Bytes: ...

    def history(self, slots: Integers, /) -> History:
        """As from `Batch.history`: at least the `history_length` of any player that asks."""


class Player:
    """A loaded bot, of whichever kind. `as_player` makes one.

    Attributes:
        is_plain: It needs each game's history, and is made anew for each seat of each game.
        observes: It has `choose_batch`, and may use its seeds as random numbers.
        history_length: How many of the latest moves it reads.
        in_core: Its number to the kernels, if they can play it themselves.
        members: The players that take turns as this one, if it is a folder of several seeds.
    """

    is_plain = observes = False
    history_length = 0
    in_core: int | None = None
    members: Sequence[Player] = ()

    def act(self, games: Positions, slots: Integers, seeds: Seeds) -> Integers:
        """Its actions in slots where it is to move, with a seed for each. Nothing moves."""
        raise NotImplementedError


class CompiledPlayer(Player):
    def __init__(self, bot: CompiledBot) -> None:
        self.bot, self.history_length = bot, bot.history_length
        self.members = [as_player(one, bot.rules) for one in getattr(bot, "takes_turns_among", ())]
        if type(bot) is RandomBot or type(bot) is GreedyBot:  # A subclass may choose otherwise.
            self.in_core = bot.number

    def act(self, games: Positions, slots: Integers, seeds: Seeds) -> Integers:
        history = [games.history(slots)] if self.history_length else []
        return self.bot.choose_many(games.views(slots), seeds, *history)


class BatchPlayer(Player):
    observes = True

    def __init__(self, bot: BatchBot) -> None:
        self.bot, self.history_length = bot, bot.history_length

    def act(self, games: Positions, slots: Integers, seeds: Seeds) -> Integers:
        history = games.history(slots) if self.history_length else None
        return self.bot.choose_observed(*games.observe(slots), seeds, history)


class PlainPlayer(Player):
    is_plain = True

    def __init__(self, make: Callable[[int], Bot]) -> None:
        self.make = make  # from a seed

    def act(self, games: Positions, slots: Integers, seeds: Seeds) -> Integers:
        actions = []
        for slot, seed in zip(slots.tolist(), seeds.tolist(), strict=True):
            trial, bots = games.side[slot].clone(), games.side.bots[slot]
            if trial.to_move not in bots:
                bots[trial.to_move] = self.make(derive_seed(seed, "opponent"))
            trial.play(bots[trial.to_move].choose(trial.view()))
            actions.append(trial.history[-1][1].action)
        return np.array(actions)


def as_player(source: Any, rules: Rules, seed: int = 0, role: str = "bot") -> Player:
    """The player for a bot's name, a class or other factory `(rules, seed)`, or a bot object.

    Raises:
        TypeError: It is no bot.
        InputError: It was made for other rules.
    """
    if isinstance(source, Player):
        return source
    if isinstance(source, str | os.PathLike):
        source = partial(find_bot, os.fspath(source))
    elif hasattr(source, "get_vec_normalize_env"):  # a model of Stable-Baselines3
        source = partial(find_bot, source)
    is_factory = callable(source) and (isinstance(source, type) or not chooses(source))
    make = partial(source, rules) if is_factory else lambda seed: source
    bot = as_bot(make(seed), rules, seed)
    if not chooses(bot):
        raise TypeError(
            f"the {role} must be a bot's name, or have a method choose(view) or "
            f"choose_batch(observations, masks, seeds), not {brief(bot)}"
        )
    if isinstance(bot, CompiledBot) and bot.rules != rules:
        raise InputError(f"the {role} was made for other rules, {bot.rules!r}")
    if not moves_in_batches(type(bot)):
        return PlainPlayer(make)
    return BatchPlayer(bot) if isinstance(bot, BatchBot) else CompiledPlayer(bot)


def chooses(bot: Any) -> bool:
    """Whether a class or an object has a bot's methods."""
    return any(callable(getattr(bot, method, None)) for method in ("choose", "choose_batch"))


def moves_in_batches(kind: type) -> bool:
    """Not so for a subclass of a compiled bot that has a `choose` of its own."""
    if hasattr(kind, "choose_batch"):
        return True
    methods = {"choose", "choose_many", "_choose_many"}
    defined = (methods & vars(base).keys() for base in kind.__mro__)
    return issubclass(kind, CompiledBot) and next(filter(None, defined)) != {"choose"}


class Table:
    """A batch as its players see it. It must keep as long a history as any of them reads."""

    def __init__(self, batch: Batch, side: SideGames | None = None) -> None:
        self.batch, self.side = batch, SideGames() if side is None else side

    def observe(self, slots: Integers) -> tuple[NDArray[Any], Flags]:
        return self.batch.observe(slots)

    def views(self, slots: Integers) -> Bytes:
        return self.batch.views(slots)

    def history(self, slots: Integers) -> History:
        return self.batch.history(slots)

    def play_out(self, seating: Integers, players: Sequence[Player], seeds: Seeds) -> None:
        """Play every game to its end, asking each player about all the games that wait for it.

        Args:
            seating: [games, seats], the place of each seat's player among `players`.
            players: One may end a game by `batch.forfeit`, and its action there is then ignored.
            seeds: For each game's first move. Each later move adds 1.

        Raises:
            IllegalMove: A player's action is illegal.
        """
        batch, states, seeds = self.batch, fields(raw_states(self.batch)), seeds.copy()
        is_plain = np.array([player.is_plain for player in players])
        for slot in np.flatnonzero(is_plain[seating].any(axis=1)).tolist():
            self.side.begin(slot, batch.game(slot))
        to_move, status = states["to_move"], states["status"]

        def waited_for(slots: Integers) -> Integers:
            return np.where(status[slots] == RUNNING, seating[slots, to_move[slots]], NOBODY)

        movers = waited_for(np.arange(batch.size))
        while movers.max() != NOBODY:
            for number, player in enumerate(players):
                if len(slots := (is_waiting := movers == number).nonzero()[0]):
                    actions = player.act(self, slots, seeds[slots])
                    batch.advance(actions, is_waiting)
                    self.side.watch(slots, actions)
                    seeds[slots] += np.uint64(1)
                    movers[slots] = waited_for(slots)
