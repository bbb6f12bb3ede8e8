"""Bots as the environments see them. The package of agents, or any other, supplies the rest.

The entry-point group `sequence_env.bots` maps a name to a factory `(rules, seed, **settings)`.
"""

from __future__ import annotations

from importlib.metadata import entry_points
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import many_games
from sequence_env.core.layout import STATE_BYTES
from sequence_env.errors import IllegalMove, InputError
from sequence_env.moves import Move, MoveLike, notation
from sequence_env.support.arguments import as_seeds, for_kernel
from sequence_env.support.seeds import derive_seed, kernel_seed
from sequence_env.variants.rules import Rules, check_rules
from sequence_env.view import View


@runtime_checkable
class Bot(Protocol):
    def choose(self, view: View) -> MoveLike: ...


class CompiledBot:
    """A bot that moves in many games with one call.

    Its move depends on a view and a seed alone, so one instance can play any number of seats.
    A subclass writes `_choose_many`.
    """

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        self.rules = check_rules(rules)
        self._next_seed = derive_seed(kernel_seed(seed), "bot")

    def choose(self, view: View) -> Move:
        packed = self._check_view(view)
        self._next_seed += 1
        action = self._choose_many(packed, np.array([self._next_seed], np.uint64))[0]
        return notation(self.rules).moves[action]

    def choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        """An action for each row of `Batch.views()`. Finished games get `pass`."""
        if getattr(views, "dtype", None) != np.uint8 or views.shape[1:] != (STATE_BYTES,):
            raise InputError("views must come from Batch.views() or View.packed")
        return self._choose_many(for_kernel(views), as_seeds(seeds, len(views)))

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        raise NotImplementedError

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


class CoreBot(CompiledBot):
    """One of the two bots that the core can also play whole games with."""

    number: int

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        actions = np.empty(len(views), np.int64)
        many_games.bot_actions(self.rules.table, views, self.number, seeds, actions)
        return actions


class RandomBot(CoreBot):
    """Plays a uniformly random legal action."""

    number = many_games.RANDOM_BOT


class GreedyBot(CoreBot):
    """The fixed yardstick; docs/rules.md defines it."""

    number = many_games.GREEDY_BOT


CORE_BOTS = {"random": RandomBot, "greedy": GreedyBot}


def find_bot(name: str, rules: Rules, seed: int = 0) -> Any:
    """The bot that `make_bot` would give, without importing the agents for the core's two."""
    if name in CORE_BOTS:
        return CORE_BOTS[name](rules, seed)
    for resolver in entry_points(group="sequence_env.bot_resolvers"):
        return resolver.load()(name, rules, seed)
    raise InputError(f"bot {name!r} needs sequence-env to be installed; try 'pip install -e .'")
