"""Calling one entrant's bot, in whichever process it lives, and noting how it fails."""

from __future__ import annotations

import contextlib
import random
import warnings
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sequence_agents.arena.referee.clock import Clock
from sequence_agents.arena.referee.failures import Failure, illegal, is_our_doing, late, raised
from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.bots.loading.user_files import forget_files
from sequence_agents.network.weights import OtherRulesWarning
from sequence_agents.workers import watching
from sequence_env import Batch, Rules, View
from sequence_env.batch import raw_states
from sequence_env.core.api import Bytes, Seeds, fields
from sequence_env.errors import IllegalMove
from sequence_env.history import history_of
from sequence_env.moves import notation
from sequence_env.players import Player
from sequence_env.support.arguments import as_actions

MOST_ROWS = 2048  # in a call; a larger batch is no faster
Reply = tuple[Any, Failure | None, float]  # what a call gave, or how it failed, and its seconds


class Facts(NamedTuple):
    """Of a loaded bot. `Player` explains the first two."""

    is_plain: bool
    history_length: int
    evaluates: bool  # whether it values the moves of many positions at once
    other_rules: str  # how those that its network learnt differ


class LocalBot:
    """An entrant's bot in this process. Each of its orders has the form of a `Reply`.

    Args:
        entrant: The bot.
        rules: What it plays.
        limit: The seconds allowed for a move.
        clock: Times its calls.
        is_alone: Whether the process is the bot's own, where no Ctrl-C arrives.
    """

    facts: Facts
    pid = None  # of a process of its own
    _holder: ClassVar[LocalBot | None] = None  # whose states the global generators have

    def __init__(
        self, entrant: Entrant, rules: Rules, limit: float, clock: Clock, *, is_alone: bool = False
    ) -> None:
        self.entrant, self.watcher = entrant, watching.Watcher(entrant)
        self._rules, self._limit, self._clock, self._is_alone = rules, limit, clock, is_alone
        self._is_built_in = entrant.is_built_in
        self._is_shared = not (is_alone or self._is_built_in)  # with other users' bots
        self._player: Any = None
        self._seated: dict[int, Any] = {}  # a plain bot's instances in the game under way
        self._generators: Any = None  # their states, while another bot has them
        self._has_sat, self.losses = False, 0  # It cannot be lost, as a process can.

    def ask(self, order: str, *arguments: Any) -> Reply:
        """Call one of the methods below."""
        reply: Reply = getattr(self, order)(*arguments)
        return reply

    def load(self, *, is_again: bool = False) -> Facts:
        """Raises `InputError` if the bot cannot be loaded."""
        if self._player is None:
            self.watcher.note(
                () if is_again or hasattr(self, "facts") else self.entrant.named_paths
            )
            with self._watching(), contextlib.ExitStack() as quiet:
                if self.entrant.is_ours:  # The tournament says it, and not each process.
                    quiet.enter_context(
                        warnings.catch_warnings(action="ignore", category=OtherRulesWarning)
                    )
                self._player = player = self.entrant.load(self._rules)
            members = player.members or [player]
            bots = [getattr(member, "bot", None) for member in members]
            evaluates = all(hasattr(bot, "evaluate_many") for bot in bots)
            other_rules = str(getattr(bots[0], "other_rules", ""))
            if any(member.observes for member in members):
                self._viewer = Batch(self._rules, MOST_ROWS, autoreset=False)
            self.facts = Facts(player.is_plain, player.history_length, evaluates, other_rules)
        return self.facts

    def unload(self) -> None:
        """The next `load` runs its file again."""
        self._player = None
        forget_files()

    def report(self) -> watching.Seen:
        return self.watcher.report()

    def sit(self, seat: int, seed: int, generators_seed: int | None) -> Reply:
        """Make a plain bot's instance for a seat. With its first, a new game begins."""
        if generators_seed is not None:
            self._seated.clear()
            self._take_generators()
            # So that a bot which ignores its seed still plays the same on any worker.
            random.seed(generators_seed)
            np.random.seed(generators_seed)
        with contextlib.nullcontext() if self._has_sat else self._watching():
            self._seated[seat], failure, seconds = self._call(self._player.make, seed)
        self._has_sat = True
        return None, failure, seconds

    def choose(self, state: bytes, log: bytes, seat: int, seed: int, deal: int) -> Reply:
        """Any bot's action in one position. Whether it is legal is for the referee to say."""
        if not self.facts.is_plain:
            views, length = (
                np.frombuffer(bytearray(state), np.uint8)[None],
                self.facts.history_length,
            )
            history = history_of(self._view(state, log, seat), seat, length) if length else None
            rows = Rows(views, np.array([seed], np.uint64), None, history)
            actions, failure, seconds = self._call(self._actions, self._member(deal), rows)
            failure = failure or (late(self._limit) if seconds > self._limit else None)
            return None if failure else actions.item(), failure, seconds
        view = self._view(state, log, seat)
        choice, failure, seconds = self._call(self._seated[seat].choose, view)
        if failure or seconds > self._limit:
            return None, failure or late(self._limit), seconds
        try:
            move = notation(self._rules).read(choice)
            if move.last_cell:  # A lock's number says nothing of its other end.
                view.sample(0).play(move)
            return move.action, None, seconds
        except Exception as error:  # The choice's own `__index__` may raise anything.
            return None, (illegal if isinstance(error, IllegalMove) else raised)(error), seconds

    def choose_together(self, *rows: Any) -> Reply:
        """Any other bot's actions, for the columns of a `Rows`."""
        actions, failure, seconds = self._call(self._by_member, self._actions, Rows(*rows))
        return actions, failure or (late(self._limit) if seconds > self._limit else None), seconds

    def evaluate(self, *rows: Any) -> Reply:
        """The values of moves, [rows, actions], from a bot that `evaluates`."""

        def values(player: Any, rows: Rows) -> Any:
            return player.bot.evaluate_many(rows.views, rows.seeds)[0]

        return self._call(self._by_member, values, Rows(*rows))

    def analyse(self, state: bytes, log: bytes, seat: int, deal: int) -> Reply:
        """The value of each action that the bot's `analyse` names; None if it has none."""

        def values() -> dict[int, float] | None:
            bot = self._seated[seat] if self.facts.is_plain else self._member(deal).bot
            if not hasattr(bot, "analyse"):
                return None
            found = bot.analyse(self._view(state, log, seat)).values
            return {notation(self._rules).read(move).action: float(found[move]) for move in found}

        return self._call(values)

    def _member(self, deal: int) -> Any:
        """The seeds of a folder take turns by deal."""
        members = self._player.members
        return members[deal % len(members)] if members else self._player

    def _view(self, state: bytes, log: bytes, seat: int) -> View:
        return View(self._rules, np.frombuffer(state, np.uint8)[None], log, seat)

    def _actions(self, player: Any, rows: Rows) -> Any:
        views, history = rows.views, [rows.history] if player.history_length else []
        if player.observes:
            raw_states(self._viewer)[: len(views)] = views
            seen = self._viewer.observe(np.arange(len(views)), fields(views)["to_move"])
            return player.bot.propose(*seen, rows.seeds, *history)
        actions = player.bot.choose_many(views, rows.seeds, *history)
        try:
            return actions if self._is_built_in else as_actions(actions, len(views))
        except ValueError as error:
            raise IllegalMove(error) from None

    def _by_member(self, ask: Callable[[Any, Rows], Any], rows: Rows) -> Any:
        members: list[Player] = self._player.members
        if not members:
            return ask(self._player, rows)
        turns = rows.deals % len(members)
        parts = [ask(members[turn], rows.part(turns == turn)) for turn in np.unique(turns).tolist()]
        return np.concatenate(parts)[np.argsort(np.argsort(turns, kind="stable"))]

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Reply:
        if self._is_shared:
            self._take_generators()
            token = watching.current.set(self.watcher)
        began = self._clock.now()
        try:
            return function(*arguments), None, self._clock.now() - began
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not self._is_alone:
                raise
            seconds = self._clock.now() - began
            is_refusal = isinstance(error, IllegalMove) and is_our_doing(error)
            return None, (illegal if is_refusal else raised)(error), seconds
        finally:
            if self._is_shared:
                watching.current.reset(token)

    def _watching(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext() if self._is_built_in else self.watcher.loading()

    def _take_generators(self) -> None:
        """In one process the bots play as they would in one each."""
        if (holder := LocalBot._holder) is not self:
            if holder is not None and holder._seated:
                holder._generators = _generators()
            if self._generators and self._seated:
                _set_generators(self._generators)
            LocalBot._holder = self


class Rows(NamedTuple):
    """Positions in which one bot is to move, of any games."""

    views: Bytes
    seeds: Seeds
    deals: Any  # their numbers within the fixture
    history: Any  # as `Batch.history` gives it, of the length that the bot asks for

    def part(self, rows: Any) -> Rows:
        return Rows(*(column[rows] for column in self))


@contextlib.contextmanager
def borrowed_generators() -> Iterator[None]:
    """Leave `random` and `numpy.random` as they were."""
    states = _generators()
    try:
        yield
    finally:
        _set_generators(states)
        LocalBot._holder = None


def _generators() -> tuple[Any, Any]:
    return random.getstate(), np.random.get_state(legacy=False)


def _set_generators(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])
