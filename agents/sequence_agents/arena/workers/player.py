"""Calling one entrant's bot, in whichever process it lives, and noting how it fails."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sequence_agents.arena.entrants import Entrant
from sequence_agents.arena.played import FaultKind
from sequence_agents.arena.workers.clock import LOADING_SECONDS, Clock
from sequence_agents.arena.workers.generators import Generators
from sequence_env import Batch, Rules, View
from sequence_env.batch import raw_states
from sequence_env.core.api import NOBODY, Bytes, Flags, Integers, Seeds, fields
from sequence_env.errors import IllegalMove
from sequence_env.moves import notation
from sequence_env.opponents import BatchBot, CompiledBot
from sequence_env.support.arguments import as_actions

MOST_ROWS = 2048  # in a call; a larger batch is no faster
_PATIENCE = 4  # move limits that a late batch may take, as stopping it means loading the bot again
_LONGEST_MESSAGE, _LONGEST_TRACEBACK = 500, 20_000

Place = tuple[int, int, bytes]  # a game's slot, its seat to move, and its log


class Failure(NamedTuple):
    """A `Fault` that has no game yet."""

    kind: FaultKind
    cause: str
    message: str
    traceback: str = ""


class Answer(NamedTuple):
    """What came of an order."""

    actions: Integers | list[int]  # [rows]; whether they are legal is for the referee to say
    failures: dict[int, Failure]  # by row; NOBODY for a call about all the rows
    seconds: float  # inside the bot


class Player:
    """An entrant's bot, loaded into this process.

    Args:
        entrant: The bot.
        rules: What it plays.
        clock: Times its calls.
        generators: The memory of a `Generators`.
        is_alone: Whether the process is the bot's own, where no Ctrl-C arrives.

    Attributes:
        is_plain: Whether it has `choose` alone, and so an instance for each seat of each game.
        takes_floats: Whether it has `choose_batch`.
    """

    pid = None  # of its process, where that is another

    def __init__(
        self, entrant: Entrant, rules: Rules, clock: Clock, generators: Any, *, is_alone: bool
    ) -> None:
        self._rules, self._clock, self._is_alone = rules, clock, is_alone
        self._bot: Any = entrant.load(rules)
        self.is_plain = not isinstance(self._bot, CompiledBot)
        self._members = list(getattr(self._bot, "takes_turns_among", [self._bot]))
        self.takes_floats = any(isinstance(member, BatchBot) for member in self._members)
        self._instances: dict[tuple[int, int], Any] = {}  # by slot and seat
        if self.is_plain:
            self._generators = Generators(generators)
        if self.takes_floats:
            self._viewer = Batch(rules, MOST_ROWS, autoreset=False)

    def sit(self, slots: list[int], seat: int, seeds: list[int]) -> Answer:
        """Make a plain bot's instances for one seat of those games."""
        failures, seconds = {}, 0.0
        for row, slot in enumerate(slots):
            self._generators.restore(slot)
            self._clock.start(row, self._clock.limit + LOADING_SECONDS)
            try:
                self._instances[slot, seat] = self._bot(self._rules, seeds[row])
            except BaseException as error:
                failures[row] = self._raised(error)
            seconds += self._clock.stop()
            self._generators.save(slot)
        return Answer([], failures, seconds)

    def leave(self) -> None:
        """Drop a plain bot's instances."""
        self._instances.clear()

    def choose_each(self, views: Bytes, places: list[Place]) -> Answer:
        """Ask a plain bot's instances, one after another."""
        rules, clock, generators = self._rules, self._clock, self._generators
        read = notation(rules).read
        actions, failures, thinking = [NOBODY] * len(places), {}, 0.0
        for row, (slot, seat, log) in enumerate(places):
            view = View(rules, views[row : row + 1], log, seat)
            generators.restore(slot)
            clock.start(row, clock.limit)
            try:
                choice = self._instances[slot, seat].choose(view)
            except BaseException as error:
                thinking += clock.stop()
                failures[row] = self._raised(error)
                continue
            thinking += (seconds := clock.stop())
            generators.save(slot)
            if seconds > clock.limit:
                failures[row] = late(clock.limit)
                continue
            try:
                move = read(choice)
                if move.last_cell:  # A lock's number says nothing of its other end.
                    view.sample(0).play(move)
                actions[row] = move.action
            except IllegalMove as error:
                failures[row] = illegal(error)
            except Exception as error:  # from the choice's own `__index__`
                failures[row] = self._raised(error)
        return Answer(actions, failures, thinking)

    def choose_together(self, views: Bytes, seeds: Seeds, deals: Integers) -> Answer:
        """Ask a compiled or batched bot about all the rows at once. `deals` numbers their deals."""
        clock, actions = self._clock, np.zeros(len(views), np.int64)
        seconds, failure = 0.0, None
        for member, rows in self._turns(deals):
            if isinstance(member, BatchBot):
                given: Any = self._observe(views[rows])
                call: Any = member.propose
            else:
                given, call = [views[rows]], member.choose_many
            clock.start(0, clock.limit * min(len(views), _PATIENCE))
            try:
                actions[rows] = _integers(call(*given, seeds[rows]), len(given[0]))
            except BaseException as error:
                is_refusal = isinstance(error, IllegalMove) and is_our_doing(error)
                failure = illegal(error) if is_refusal else self._raised(error)
            seconds += clock.stop()
        failure = failure or (late(clock.limit) if seconds > clock.limit else None)
        return Answer(actions, {NOBODY: failure} if failure else {}, seconds)

    def _observe(self, views: Bytes) -> tuple[Bytes, Flags]:
        raw_states(self._viewer)[: len(views)] = views
        return self._viewer.observe(np.arange(len(views)), fields(views)["to_move"])

    def _turns(self, deals: Integers) -> Iterator[tuple[CompiledBot, Any]]:
        if len(self._members) == 1:
            yield self._members[0], slice(None)
            return
        for index, member in enumerate(self._members):
            if len(rows := np.flatnonzero(deals % len(self._members) == index)):
                yield member, rows

    def _raised(self, error: BaseException) -> Failure:
        if isinstance(error, KeyboardInterrupt) and not self._is_alone:
            raise error
        return raised(error)


def raised(error: BaseException) -> Failure:
    """The failure of a bot that raised `error`."""
    report = traceback.TracebackException.from_exception(error)
    report.stack = bot_frames(report.stack)
    name, line = type(error).__name__, report.stack[-1].lineno if report.stack else 0
    message = f"raised {name}: {_text(error)}".removesuffix(": ")
    # The message may differ from game to game, so the cause is the type and the line.
    return Failure(
        "error", f"{name} {line}", message, "".join(report.format())[-_LONGEST_TRACEBACK:]
    )


def illegal(error: BaseException) -> Failure:
    """The failure of a bot whose move was refused with `error`."""
    return Failure("illegal", "illegal", f"played illegally: {_text(error)}")


def late(limit: float, stack: str = "") -> Failure:
    """The failure of a bot that took over `limit` seconds, and was then at `stack`."""
    return Failure("timeout", "timeout", f"passed the move timeout of {limit:g} s", stack)


def bot_frames(frames: traceback.StackSummary) -> traceback.StackSummary:
    """What lies below the arena's last call."""
    here = str(Path(__file__).parents[1])
    ours = [depth for depth, frame in enumerate(frames) if frame.filename.startswith(here)]
    return traceback.StackSummary.from_list(frames[ours[-1] + 1 if ours else 0 :])


def is_our_doing(error: BaseException) -> bool:
    """Whether it was raised without passing through any code but ours and Python's own."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    packages = {str(frame.f_globals.get("__name__")).partition(".")[0] for frame in frames}
    return packages <= {"sequence_env", "sequence_agents", "numpy", *sys.stdlib_module_names}


def _integers(answer: Any, rows: int) -> Integers:
    try:
        return as_actions(answer, rows)
    except ValueError as error:
        raise IllegalMove(error) from None


def _text(error: BaseException) -> str:
    with contextlib.suppress(Exception):
        return str(error)[:_LONGEST_MESSAGE]
    return "(its message cannot be shown)"
