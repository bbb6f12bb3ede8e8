"""Bots as the environments see them. The package of agents, or any other, supplies the rest.

The entry-point group `sequence_env.bots` maps a name to a factory `(rules, seed, **settings)`.
"""

from __future__ import annotations

from importlib.metadata import entry_points
from numbers import Number
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import many_games
from sequence_env.core.entries.many_games import Flags, Integers, Seeds
from sequence_env.core.layout import RUNNING, STATE_BYTES, fields
from sequence_env.errors import IllegalMove, InputError, UnreadableMove
from sequence_env.game import View
from sequence_env.history import History, check_history, history_of
from sequence_env.moves import Move, MoveLike, notation
from sequence_env.observation import observation_layout
from sequence_env.position.shared_facts import name_move
from sequence_env.support.arguments import as_actions, as_seeds, for_kernel
from sequence_env.support.seeds import derive_seed, kernel_seed
from sequence_env.variants.rules import Rules, check_rules


@runtime_checkable
class Bot(Protocol):
    """What the environments and the arena ask for moves. Its class takes `(rules, seed)`."""

    def choose(self, view: View) -> MoveLike:
        """Choose a move.

        Args:
            view: Of the seat to move.

        Returns:
            A legal `Move`, its text or its number.
        """


class CompiledBot:
    """The base of the bots that move in many games with one call.

    Its move depends on a view and a seed alone, so one instance can play any number of seats.
    A subclass writes `_choose_many(views, seeds)`, which gets what `choose_many` has checked. To
    move in batches without writing kernels, give a plain class `choose_batch` instead.

    Args:
        rules: The rules that it plays.
        seed: Decides the seeds of `choose`, which takes a new one for each move.

    Attributes:
        history_length: How many of the latest moves it reads. If it is not 0, `_choose_many`
            gets those as a third argument.

    Example:
        >>> from sequence_env import Batch, load_rules
        >>> batch = Batch(load_rules("kids"), size=8)
        >>> actions = GreedyBot(batch.rules).choose_many(batch.views(), np.arange(8))
        >>> batch.advance(actions)
    """

    history_length = 0

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        self.rules = check_rules(rules)
        self._next_seed = derive_seed(kernel_seed(seed), "bot")

    def choose(self, view: View) -> Move:
        """Choose one move.

        Args:
            view: Of the seat to move.

        Returns:
            A legal move.

        Raises:
            IllegalMove: The game is over, or another seat is to move.
            InputError: The view has other rules.
        """
        packed = self._check_view(view)
        self._next_seed += 1
        seeds, length = np.array([self._next_seed], np.uint64), self.history_length
        history = [history_of(view, view.seat, length)] if length else []
        return name_move(view, self._choose_many(packed, seeds, *history)[0])

    def choose_many(self, views: Bytes, seeds: Seeds, history: History | None = None) -> Integers:
        """Choose a move in each of many games.

        Args:
            views: Rows of `Batch.views()`, or of the `packed` views of seats to move.
            seeds: An integer from 0 up for each row.
            history: Their rows of `Batch.history()`, for a bot that reads them.

        Returns:
            int64 [rows]; `pass` for a finished game.

        Raises:
            InputError: A row is of other rules or of a waiting seat, or was changed; or the
                history is too short.
        """
        if getattr(views, "dtype", None) != np.uint8 or views.shape[1:] != (STATE_BYTES,):
            raise InputError("views must come from Batch.views() or View.packed")
        views = for_kernel(views)
        if (row := many_games.count_fit_views(self.rules.table, views)) < len(views):
            raise InputError(
                f"row {row} of views is not the view of a seat to move under {self.rules!r}: it "
                "is of other rules or of a waiting seat, or it was changed"
            )
        seeds = as_seeds(seeds, len(views))
        return self._choose_many(views, seeds, *self._history_argument(history, len(views)))

    def _choose_many(self, views: Bytes, seeds: Seeds) -> Integers:
        raise NotImplementedError

    def _history_argument(self, history: History | None, rows: int) -> list[History]:
        """A copy of the moves that it reads, or no argument at all."""
        if not (length := self.history_length):
            return []
        latest = np.array([] if history is None else history, np.int16, ndmin=3)[:, -length:]
        if latest.shape != (rows, length, 2):
            raise InputError(
                f"this bot reads the last {length} moves, [{rows}, {length}, 2]: give it the "
                f"history of a Batch(..., history={length}), or ask it by choose(view)"
            )
        return [np.ascontiguousarray(latest)]

    def _check_view(self, view: View) -> Bytes:
        if not isinstance(view, View):
            raise TypeError(f"a bot takes game.view(), not {type(view).__name__}")
        if view.rules is not self.rules and view.rules != self.rules:
            raise InputError(f"this bot was made for other rules than the view's {view.rules!r}")
        if view.is_over:
            raise IllegalMove("there is no move to choose: the game is over")
        if view.seat != view.to_move:
            raise IllegalMove(f"seat {view.seat} has no move: seat {view.to_move} is to move")
        return view.packed


class BatchBot(CompiledBot):
    """A user's object with `choose_batch`, as a bot that works wherever a compiled one does.

    Any attribute that it lacks is the player's.

    Args:
        rules: The rules that it plays.
        seed: Decides the seeds that `choose` passes on.
        player: Has `choose_batch(observations, masks, seeds)`. If its attribute `history` is a
            number above 0, it gets that many moves of `Batch.history` as a fourth argument.
    """

    def __init__(self, rules: Rules, seed: int | None, player: Any) -> None:
        super().__init__(rules, seed)
        self.player = player
        self._scale = observation_layout(rules).scale
        if isinstance(length := getattr(player, "history", 0), Number):  # not a list of its own
            self.history_length = check_history(length)
        if hasattr(player, "analyse"):  # a protocol's check does not go through __getattr__
            self.analyse = player.analyse

    def __getattr__(self, name: str) -> Any:
        if name == "player" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.player, name)

    def propose(
        self, observations: NDArray[Any], masks: Flags, seeds: Seeds, history: History | None = None
    ) -> Integers:
        """Ask the player, and leave it to the caller to deal with illegal actions.

        Args:
            observations: [n, features]: the bytes of `Batch.observe`, or new float32 ones.
            masks: bool [n, actions].
            seeds: uint64 [n].
            history: Their rows of `Batch.history()`, for a player that reads them.

        Returns:
            int64 [n], which may hold any number.

        Raises:
            UnreadableMove: The answer is not n integers.
        """
        floats = observations.astype(np.float32, copy=False)
        if floats is not observations:
            floats *= self._scale
        latest = self._history_argument(history, len(masks))
        answer = self.player.choose_batch(floats, masks.copy(), seeds.copy(), *latest)
        try:
            return as_actions(answer, len(masks))
        except (ValueError, TypeError, RuntimeError) as error:  # the last two, from a tensor
            raise UnreadableMove(
                f"{self._method} must return {len(masks)} integers, as a NumPy array, a list or "
                f"a CPU tensor, but it returned {type(answer).__name__}: {error}"
            ) from None

    def choose_observed(
        self, observations: NDArray[Any], masks: Flags, seeds: Seeds, history: History | None = None
    ) -> Integers:
        """As `propose`, but every action is legal.

        Args:
            observations: [n, features]: the bytes of `Batch.observe`, or new float32 ones.
            masks: bool [n, actions].
            seeds: uint64 [n].
            history: Their rows of `Batch.history()`, for a player that reads them.

        Returns:
            int64 [n].

        Raises:
            IllegalMove: The answer is not n integers, or a mask forbids one of them.
        """
        actions = self.propose(observations, masks, seeds, history)
        exists = (actions >= 0) & (actions < masks.shape[1])
        legal = exists & masks[np.arange(len(masks)), actions * exists]
        for row in np.flatnonzero(~legal)[:1]:
            move = notation(self.rules).moves[actions[row]] if exists[row] else "out of range"
            raise IllegalMove(
                f"{self._method} returned action {actions[row]} ({move}) for row {row}, "
                "whose mask forbids it"
            )
        return actions

    @property
    def _method(self) -> str:
        return f"{type(self.player).__name__}.choose_batch"

    def _choose_many(self, views: Bytes, seeds: Seeds, history: History | None = None) -> Integers:
        actions = np.full(len(views), notation(self.rules).read("pass").action, np.int64)
        rows = np.flatnonzero(fields(views)["status"] == RUNNING)
        if len(rows):
            observations = np.empty((len(rows), len(self._scale)), np.uint8)
            masks = np.empty((len(rows), self.rules.action_count), np.uint8)
            seats = fields(views)["to_move"][rows].astype(np.int64)
            many_games.observe(self.rules.table, views, rows, seats, observations, masks)
            latest = None if history is None else history[rows]
            actions[rows] = self.choose_observed(
                observations, masks.view(np.bool_), seeds[rows], latest
            )
        return actions


def as_bot(player: Any, rules: Rules, seed: int | None = 0) -> Any:
    """What to ask for a user's object's moves.

    Args:
        player: Any bot.
        rules: The rules that it plays.
        seed: Decides the seeds of a `BatchBot`'s single moves.

    Returns:
        A `BatchBot` if it has `choose_batch`, whether or not it has `choose`; otherwise itself.
    """
    in_batches = hasattr(player, "choose_batch") and not isinstance(player, BatchBot)
    return BatchBot(rules, seed, player) if in_batches else player


class CoreBot(CompiledBot):
    """One of the two bots that the core can also play whole games with.

    Args:
        rules: The rules that it plays.
        seed: Decides the seeds of `choose`.

    Attributes:
        number: Which of the two it is, to the kernels.
    """

    number: int

    def _choose_many(self, views: Bytes, seeds: Seeds) -> Integers:
        actions = np.empty(len(views), np.int64)
        many_games.bot_actions(self.rules.table, views, self.number, seeds, actions)
        return actions


class RandomBot(CoreBot):
    """Plays a uniformly random legal action.

    Args:
        rules: The rules that it plays.
        seed: Decides the moves of `choose`.
    """

    number = many_games.RANDOM_BOT
    about = "Plays any legal move. For a first game, or a small child."
    level = 0


class GreedyBot(CoreBot):
    """The fixed yardstick, which docs/rules.md defines.

    Args:
        rules: The rules that it plays.
        seed: Decides how `choose` breaks ties.
    """

    number = many_games.GREEDY_BOT
    about = "Extends its own longest lines and blocks yours. A fair beginner."
    level = 2


CORE_BOTS = {"random": RandomBot, "greedy": GreedyBot}


def find_bot(name: Any, rules: Rules, seed: int = 0) -> Any:
    """Make a bot as `make_bot` would, without importing the agents for the core's two.

    Args:
        name: Anything that `sequence_agents.make_bot` takes.
        rules: The rules that it plays.
        seed: Decides its random choices.

    Returns:
        The bot.

    Raises:
        InputError: There is no such bot, or it cannot play these rules.
    """
    if name in CORE_BOTS:
        return CORE_BOTS[name](rules, seed)
    for resolver in entry_points(group="sequence_env.bot_resolvers"):
        return resolver.load()(name, rules, seed)
    raise InputError(f"bot {name!r} needs sequence-env to be installed; try 'pip install -e .'")
