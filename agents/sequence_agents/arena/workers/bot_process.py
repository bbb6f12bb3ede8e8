"""A `Player` in a process of its own, where it can be stopped and can harm no other bot."""

import atexit
import contextlib
import faulthandler
import gc
import io
import multiprocessing
import os
import pickle
import select
import signal
import sys
import tempfile
import threading
import traceback
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sequence_agents.arena.entrants import Entrant
from sequence_agents.arena.fingerprints import is_library
from sequence_agents.arena.workers.clock import CLOCK_BYTES, LOADING_SECONDS, Clock
from sequence_agents.arena.workers.player import (
    MOST_ROWS,
    Answer,
    Failure,
    Player,
    bot_frames,
    is_our_doing,
    late,
    raised,
)
from sequence_agents.arena.workers.processes import (
    allow_many_files,
    describe_ending,
    kill_family,
    lead_a_group,
    portable,
)
from sequence_env import Rules
from sequence_env.core.api import STATE_BYTES, Bytes
from sequence_env.errors import InputError

_GRACE = 0.05  # seconds, in which a move that is only just late can end without a restart
_LAST_WORDS = 1.0  # seconds, for a process to say where it is, or to end


class BotLost(Exception):
    """A bot's process died or was stopped, and its instances are gone.

    Attributes:
        row: The row of the order that it had come to; `NOBODY` if it died before the order.
        failure: What happened.
    """

    def __init__(self, row: int, failure: Failure) -> None:
        self.row, self.failure = row, failure


class _Setup(NamedTuple):
    """All that a bot's process is told. There is no seed in it."""

    entrant: Entrant
    rules: Rules
    limit: float
    clock: Any  # These three are shared memory.
    generators: Any
    views: Any


class BotProcess:
    """Takes a `Player`'s orders, and raises `BotLost` if its process does not live to answer.

    The process starts at once, and again at the next order after a loss.

    Args:
        entrant: The bot, packed.
        rules: What it plays.
        limit: The seconds allowed for a move.
        generators: Shared memory for a `Generators`.
        start_method: `multiprocessing`'s. After "fork", a crash costs no import of this package.
    """

    is_plain: bool  # These two are known after `wait_until_loaded`.
    takes_floats: bool

    def __init__(
        self, entrant: Entrant, rules: Rules, limit: float, generators: Any, start_method: str
    ) -> None:
        self._context: Any = multiprocessing.get_context(start_method)
        clock, views = (
            self._context.RawArray("B", n) for n in (CLOCK_BYTES, MOST_ROWS * STATE_BYTES)
        )
        self._setup = _Setup(entrant, rules, limit, clock, generators, views)
        self._clock = Clock(limit, clock)
        self._views = np.frombuffer(views, np.uint8).reshape(MOST_ROWS, STATE_BYTES)
        self._process: Any = None
        self._lock, self._is_closed = threading.Lock(), False  # Another thread may close it.
        self._start()

    def wait_until_loaded(self) -> None:
        """Raises `InputError` if the bot cannot be loaded."""
        try:
            self.is_plain, self.takes_floats = self._receive()
        except BotLost as lost:
            kind, cause, message, _ = lost.failure
            what = f"ended its process while loading ({cause})" if kind == "crash" else message
            what = "was still loading after ten minutes" if kind == "timeout" else what
            raise InputError(f"{self._setup.entrant.name} {what}") from None

    def sit(self, *arguments: Any) -> Answer:
        return self._order("sit", None, arguments)

    def choose_each(self, views: Bytes, *arguments: Any) -> Answer:
        return self._order("choose_each", views, arguments)

    def choose_together(self, views: Bytes, *arguments: Any) -> Answer:
        return self._order("choose_together", views, arguments)

    def leave(self) -> None:
        if self._process is not None:
            self._send(("leave", None, ()))

    def dismiss(self) -> None:
        """Tell the process to end as a script would, without waiting for it."""
        self._send(None)

    def close(self, patience: float = 0.0) -> None:
        """End the process for good, after `patience` seconds at the latest."""
        self._is_closed = True
        self._stop(patience)

    def _order(self, method: str, views: Bytes | None, arguments: tuple[Any, ...]) -> Answer:
        if self._process is None:
            self._start()
            self.wait_until_loaded()
        if views is not None:
            self._views[: len(views)] = views
        self._clock.begin_order()
        self._send((method, None if views is None else len(views), arguments))
        return Answer(*self._receive())

    def _send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # A dead process shows when we listen.
            self._orders.send_bytes(pickle.dumps(message))

    def _receive(self) -> Any:
        process, message = self._process, None
        with contextlib.suppress(EOFError, OSError):
            # A bot's own children may hold the pipe open after its death.
            while not (has_answered := _is_ready(self._orders)) and process.is_alive():
                if self._clock.overdue > _GRACE:
                    raise self._stop_late()
            if has_answered or self._orders.poll():
                message = self._orders.recv()
        if isinstance(message, Exception):
            raise message
        if not (message is None or isinstance(message, Failure)):
            return message
        ending, notes = self._stop(_LAST_WORDS)
        # A crash's traceback starts at the innermost call; the arena's own calls are cut off.
        stack = notes.partition(f'  File "{Path(__file__).parent}')[0]
        crash = Failure("crash", ending, f"ended its process ({ending})", stack)
        raise BotLost(self._clock.row, message or crash)

    def _start(self) -> None:
        with self._lock:
            if self._is_closed:
                raise ChildProcessError("the referee has been dismissed")
            # The system deletes it, which Windows lets no one else do while it is open.
            self._notes = tempfile.NamedTemporaryFile(prefix="sequence-")  # noqa: SIM115
            (self._orders, orders), (self._alarm, alarm) = (self._context.Pipe() for _ in "ab")
            self._clock.begin_order(LOADING_SECONDS)
            arguments = (self._setup, orders, alarm, self._notes.name)
            process = self._context.Process(target=_serve, args=arguments)
            with orders, alarm:
                process.start()
            self._process, self.pid = process, process.pid

    def _stop_late(self) -> BotLost:
        row, stack = self._clock.row, ""
        with contextlib.suppress(EOFError, OSError):
            self._alarm.send(None)
            stack = self._alarm.recv() if self._alarm.poll(_LAST_WORDS / 4) else ""
        self._stop(0)
        return BotLost(row, late(self._clock.limit, stack))

    def _stop(self, patience: float) -> tuple[str, str]:
        """Returns how the process ended, and what it wrote as it crashed."""
        with self._lock:
            if (process := self._process) is None:
                return "", ""
            process.join(patience)
            kill_family(process.pid, is_alive=process.is_alive())
            process.join()
            self._process = None
            with self._orders, self._alarm, self._notes:
                notes = self._notes.read().decode(errors="replace")
            return describe_ending(process.exitcode or 0), notes


def _is_ready(pipe: Any) -> bool:
    """After `_GRACE` at the latest. `select` costs far less, but on Windows takes only sockets."""
    if sys.platform == "win32":
        return bool(pipe.poll(_GRACE))
    return bool(select.select([pipe], [], [], _GRACE)[0])


# What follows runs in the bot's process.


def _serve(setup: _Setup, orders: Any, alarm: Any, notes: str) -> None:
    referee = multiprocessing.parent_process()
    assert referee is not None
    lead_a_group(referee.sentinel)
    allow_many_files()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_watch, args=(referee.sentinel, alarm), daemon=True).start()
    faulthandler.enable(
        os.open(notes, os.O_WRONLY | getattr(os, "O_TEMPORARY", 0)), all_threads=False
    )
    clock = Clock(setup.limit, setup.clock)
    views = np.frombuffer(setup.views, np.uint8).reshape(MOST_ROWS, STATE_BYTES)
    try:
        player = Player(setup.entrant, setup.rules, clock, setup.generators, is_alone=True)
        _prefer_own_modules(setup.entrant)
    except Exception as error:
        orders.send(portable(error))
        return
    gc.freeze()  # A full collection of the libraries' objects would land on the bot's clock.
    try:
        orders.send((player.is_plain, player.takes_floats))
        with clock.excusing_compilation():
            while (order := orders.recv()) is not None:
                method, rows, arguments = order
                given = [] if rows is None else [views[:rows]]
                if (answer := getattr(player, method)(*given, *arguments)) is not None:
                    orders.send_bytes(pickle.dumps(tuple(answer)))
    except BaseException as error:
        # Between moves the bot can raise too: from a signal's handler, or by using up its memory.
        is_ours = is_our_doing(error) and not isinstance(error, MemoryError | OSError | EOFError)
        is_ours &= isinstance(error, Exception)
        with contextlib.suppress(OSError):
            orders.send(portable(error) if is_ours else raised(error))
    finally:
        _end_as_a_script_would()
        kill_family(os.getpid())  # while its children can still be found


def _prefer_own_modules(entrant: Entrant) -> None:
    """Keep the caller's `helper.py`, or another bot's, from hiding the one beside this bot."""
    if entrant.recipe is not None and entrant.recipe.origin == "file":
        home = Path(entrant.recipe.place).parent
        names = {path.name for path in home.glob("*.py")}
        names |= {path.parent.name for path in home.glob("*/__init__.py")}
        for place, folder in enumerate(sys.path):
            if not is_library(folder) and any(Path(folder, name).exists() for name in names):
                sys.path.insert(place, str(home))
                return


def _end_as_a_script_would() -> None:
    """A forked process skips the exit handlers, and drops what open files have yet to write."""
    atexit._run_exitfuncs()
    gc.unfreeze()
    for thing in gc.get_objects():
        if type(thing) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                thing.flush()


def _watch(referee: int, alarm: Any) -> None:
    """Say where the bot is when the alarm comes, and end with the referee."""
    if referee not in wait([alarm, referee]):
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        stack = "".join(bot_frames(traceback.extract_stack(frame)).format())
        with contextlib.suppress(OSError):
            alarm.send(f"Traceback (most recent call last):\n{stack}")
        wait([referee])
    kill_family(os.getpid())
    os._exit(1)
