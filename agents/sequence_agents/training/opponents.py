"""Who the learner plays against: a past version of itself, or any bot."""

from typing import Any

import numpy as np

from sequence_agents.arena.entrants import Factory
from sequence_agents.network.inference import Network
from sequence_agents.network.kernels.tokens import Integers
from sequence_agents.training.selfplay import Opponent, act
from sequence_env import Batch
from sequence_env.errors import InputError
from sequence_env.opponents import CompiledBot
from sequence_env.side_games import SideGames


class NetworkOpponent(Opponent):
    def __init__(self, network: Network) -> None:
        self._network = network

    def choose(self, slots: Integers) -> Integers:
        return act(self._network, *self._batch.observe(slots), self._rng)[0]


class _CompiledOpponent(Opponent):
    def __init__(self, bot: CompiledBot) -> None:
        self._bot = bot

    def choose(self, slots: Integers) -> Integers:
        seeds = self._rng.integers(1 << 63, size=len(slots), dtype=np.uint64)
        return self._bot.choose_many(self._batch.views(slots), seeds)


class _PythonOpponent(Opponent):
    """As in a match: an instance for each seat of each game, and views that have a history."""

    def __init__(self, name: str, factory: Factory) -> None:
        self._name, self._factory = name, factory

    def begin(self, batch: Batch, rng: np.random.Generator) -> None:
        super().begin(batch, rng)
        self._games = SideGames()
        for slot in range(batch.size):
            self._games.begin(slot, batch.game(slot))

    def choose(self, slots: Integers) -> Integers:
        try:
            return np.array([self._games.choose(slot, self._make) for slot in slots.tolist()])
        except (Exception, SystemExit) as error:
            raise InputError(f"the opponent {self._name} failed: {error!r}") from error

    def watch(self, slots: Integers, actions: Integers) -> None:
        self._games.watch(slots, actions)

    def _make(self) -> Any:
        return self._factory(self._batch.rules, int(self._rng.integers(1 << 31)))


def bot_opponent(name: str, bot: CompiledBot | Factory) -> Opponent:
    return _CompiledOpponent(bot) if isinstance(bot, CompiledBot) else _PythonOpponent(name, bot)
