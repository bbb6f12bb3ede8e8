"""A `LocalBot` in a process of its own, where it can be stopped and can harm no other bot."""

import atexit
import contextlib
import faulthandler
import gc
import io
import math
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterable
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from sequence_agents.arena.plan import Terms
from sequence_agents.arena.referee.clock import Clock
from sequence_agents.arena.referee.failures import Failure, crashed, is_our_doing, late, raised
from sequence_agents.arena.referee.local_bot import Facts, LocalBot, Reply
from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.bots.loading.user_files import prefer_folder
from sequence_agents.workers.processes import (
    describe_ending,
    kill_family,
    lead_a_group,
    portable,
    use_every_core,
)
from sequence_agents.workers.watching import Seen
from sequence_env import Rules
from sequence_env.errors import InputError

# Only so that a bot which hangs outside its moves cannot stall a timed match.
_LOADING_SECONDS = 600.0
_PATIENCE = 4  # move limits that a late batch may take, as stopping it means loading the bot again
_GRACE = 0.25  # seconds, for an order to arrive and its answer to return
_DUMP_SECONDS, _LAST_WORDS = 0.05, 1.0


class BotProcess:
    """Takes a `LocalBot`'s orders. If its process dies or is stopped, that order fails.

    The process starts with `start` or `load`, and again after `stop` or a loss.

    Attributes:
        losses: How often it has been lost.
    """

    facts: Facts

    def __init__(self, entrant: Entrant, terms: Terms) -> None:
        self.entrant, self.losses = entrant, 0
        self._rules, self._limit = terms.rules, terms.move_timeout or math.inf
        # A fork costs no import of this package, but would hold a contest's seed.
        is_forked = sys.platform == "linux" and not terms.is_contest
        self._context: Any = multiprocessing.get_context("fork" if is_forked else "spawn")
        self._process: Any = None
        self._is_loaded = self._is_closed = self._is_late = False
        self._deadline: float | None = None  # while an answer is awaited
        self._unpaid: Failure | None = None  # a death between games, which costs the next one
        self._seen = Seen.nothing()  # and not yet reported
        self._lock = threading.Lock()  # Another thread may close it.

    @property
    def is_running(self) -> bool:
        return self._process is not None

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        """Without waiting for the bot to load."""
        with self._lock:
            if self._is_closed:
                raise ChildProcessError("the referee has been dismissed")
            if self._process is None:
                # The system deletes it, which Windows lets no one else do while it is open.
                self._dump = tempfile.NamedTemporaryFile(prefix="sequence-")  # noqa: SIM115
                self._socket, theirs = socket.socketpair()
                setup = self.entrant, self._rules, self._limit, hasattr(self, "facts")
                process = self._context.Process(
                    target=_serve, args=(theirs, self._dump.name, *setup)
                )
                with theirs:
                    process.start()
                self._process, self._is_loaded, self._is_late = process, False, False
                # A `multiprocessing` connection would double the cost of a move.
                self._answers = _reader(self._socket)

    def load(self) -> Facts:
        """Raises `InputError` if the bot cannot be loaded."""
        if not (self._is_loaded and self.is_running):
            self.start()
            answer = self._receive(self._limit + _LOADING_SECONDS)
            if isinstance(answer, Failure):
                told = {
                    "crash": f"ended its process while loading ({answer.cause})",
                    "timeout": "was still loading after ten minutes",
                }
                raise InputError(f"{self.entrant.name} {told.get(answer.kind, answer.message)}")
            self.facts, self._is_loaded = answer, True
        return self.facts

    def ask(self, order: str, *arguments: Any) -> Reply:
        if failure := self._unpaid:
            self._unpaid = None
            return None, failure, 0.0
        if self._process is None or not self._is_loaded:
            self.load()
        seconds = self._limit
        if order == "choose_together":
            seconds *= min(len(arguments[0]), _PATIENCE)
        elif order != "choose":
            seconds += _LOADING_SECONDS
        self._send((order, arguments))
        answer = self._receive(seconds)
        return (None, answer, 0.0) if isinstance(answer, Failure) else answer

    def report(self) -> Seen:
        self._unpaid = self._hear("report", self._limit + _LOADING_SECONDS) or self._unpaid
        seen, self._seen = self._seen, Seen.nothing()
        return seen

    def unload(self) -> None:
        """End the process as a script would end."""
        self._hear(None, _LAST_WORDS)
        self.stop()

    def _hear(self, order: str | None, seconds: float) -> Failure | None:
        if self.is_running and self._is_loaded:
            self._send(order and (order, ()))
            if isinstance(answer := self._receive(seconds), Failure):
                return answer
            self._seen.add(answer)
        return None

    def watch(self) -> None:
        """From another thread, now and then: end the wait for a process that is late or dead."""
        with self._lock, contextlib.suppress(OSError):
            if self._process is None or (deadline := self._deadline) is None:
                return
            self._is_late |= time.monotonic() > deadline
            if self._is_late and sys.platform != "win32":
                os.kill(self._process.pid, signal.SIGUSR1)  # for faulthandler to say where it is
                time.sleep(_DUMP_SECONDS)
            # A bot's own children may hold the socket open after its death.
            if self._is_late or not self._process.is_alive():
                self._socket.shutdown(socket.SHUT_RDWR)

    def dismiss(self) -> None:
        """Tell the process to end as a script would, without waiting for it."""
        if self.is_running:
            self._send(None)

    def stop(self, patience: float = 0.0, *, for_good: bool = False) -> tuple[str, str]:
        """End the process. Returns how it ended, and where faulthandler last saw it."""
        with self._lock:
            self._is_closed |= for_good
            if (process := self._process) is None:
                return "", ""
            process.join(patience)
            kill_family(process.pid, is_alive=process.is_alive())
            process.join()
            self._process = None
            with contextlib.suppress(OSError):  # so that a thread which still reads it lets go
                self._socket.shutdown(socket.SHUT_RDWR)
            with self._socket, self._answers, self._dump:
                dump = self._dump.read().decode(errors="replace")
            return describe_ending(process.exitcode or 0), dump

    def _send(self, message: Any) -> None:
        with contextlib.suppress(OSError):  # A dead process shows when we listen.
            self._socket.sendall(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def _receive(self, seconds: float) -> Any:
        """The answer, or the `Failure` with which the process was lost."""
        self._deadline, left = time.monotonic() + seconds + _GRACE, seconds
        try:
            while isinstance(answer := pickle.load(self._answers), bool):
                if answer:  # Its clock stands still.
                    self._deadline, left = math.inf, self._deadline - time.monotonic()
                else:
                    self._deadline = time.monotonic() + left
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):  # ValueError: it is closed
            ending, dump = self.stop(0 if self._is_late else _LAST_WORDS)
            answer = late(self._limit, dump) if self._is_late else crashed(ending, dump)
        finally:
            self._deadline = None
        if self._is_late and not isinstance(answer, Failure):  # It answered as it was stopped.
            answer = late(self._limit)
        if isinstance(answer, Exception):
            self.stop()
            raise answer
        return self._lose(answer) if isinstance(answer, Failure) else answer

    def _lose(self, failure: Failure) -> Failure:
        self.stop(_LAST_WORDS)
        self.losses += 1
        return failure


def _reader(line: socket.socket) -> Any:
    """A plain file reads without Python code, but on Windows a socket is none."""
    if sys.platform == "win32":
        return line.makefile("rb")
    return open(line.fileno(), "rb", closefd=False)


# What follows runs in the bot's process.


def _serve(
    line: socket.socket, dump: str, entrant: Entrant, rules: Rules, limit: float, is_again: bool
) -> None:
    def send(message: Any) -> None:
        line.sendall(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    _settle_in(dump)
    clock = Clock(send)
    gc.freeze()  # so that the bot's own objects can be told from those that it inherits
    try:
        if entrant.file:
            prefer_folder(entrant.file.parent)
        bot = LocalBot(entrant, rules, limit, clock, is_alone=True)
        bot.watcher.watch_process()
        facts = bot.load(is_again=is_again)
    except Exception as error:
        send(portable(error))
        return
    files = weakref.WeakSet(_open_files())
    gc.freeze()  # A full collection of the libraries' objects would land on the bot's clock.
    try:
        send(facts)
        with clock.running(), _reader(line) as orders:
            while (order := pickle.load(orders)) is not None:
                send(getattr(bot, order[0])(*order[1]))
    except BaseException as error:
        # Between moves the bot can raise too: from a signal's handler, or by using up its memory.
        is_ours = is_our_doing(error) and not isinstance(error, MemoryError | OSError | EOFError)
        with contextlib.suppress(OSError):
            send(portable(error) if is_ours and isinstance(error, Exception) else raised(error))
    finally:
        _end_as_a_script_would(files)
        with contextlib.suppress(OSError):
            send(bot.report())
        kill_family(os.getpid())  # while its children can still be found


def _settle_in(dump: str) -> None:
    """End with the referee, say where a crash was, and leave Ctrl-C to the tournament."""

    def end_with(referee: int) -> None:
        wait([referee])
        kill_family(os.getpid())
        os._exit(1)

    referee = multiprocessing.parent_process()
    assert referee is not None
    lead_a_group(referee.sentinel)
    threading.Thread(target=end_with, args=(referee.sentinel,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_every_core()
    multiprocessing.set_start_method(None, force=True)  # The bot may choose one, as in a script.
    file = os.open(Path(dump), os.O_WRONLY | getattr(os, "O_TEMPORARY", 0))
    faulthandler.enable(file, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, file, all_threads=False)


def _open_files() -> list[Any]:
    """Those since the latest `gc.freeze`."""
    kinds = io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom
    return [thing for thing in gc.get_objects() if type(thing) in kinds]


def _end_as_a_script_would(files: Iterable[Any]) -> None:
    """Run the bot's exit handlers, and write out what its open files have yet to write."""
    atexit._run_exitfuncs()
    for file in (*files, *_open_files()):
        with contextlib.suppress(OSError, ValueError):
            file.flush()
