"""A process with a referee in it, from outside and from inside.

It runs no code of the user's, so it can always notice that its parent has gone, and end the bots.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.workers.processes import (
    OWN_GROUP,
    describe_ending,
    kill_family,
    portable,
)
from sequence_agents.arena.workers.referee import Referee

# Unlike multiprocessing, this never runs the caller's script again. The pipes move out of the
# way of the bots' input and output first, and Ctrl-C is left to the parent.
_START = """\
import json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = json.loads(sys.argv[1])
from sequence_agents.arena.workers.worker import serve
serve(*pipes)
"""
_DEFAULTS = {"OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}
_ALWAYS = {"PYTHONHASHSEED": "0"}  # so that a set of text has one order on every worker
_MOST_RESTARTS = 3
_ENDING_SECONDS = 3
_KILLED = -9

# Each side learns of the other's death when these close, so no fork may keep them open.
_pipes: weakref.WeakSet[IO[bytes]] = weakref.WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: [pipe.close() for pipe in _pipes])


class Worker:
    """The process starts at the first game, starts again if it dies, and ends with this one.

    Args:
        plan: The tournament, packed.
        folder: Its working folder; by default ours.
    """

    def __init__(self, plan: Plan, folder: Path | None = None) -> None:
        self._plan, self._folder = plan, folder
        self._process: Any = None
        self._lock = threading.Lock()
        self._is_dismissed = False

    def play(self, games: range) -> Iterator[Played]:
        """Those games, in order. It raises what the referee raises."""
        restarts = 0
        while games:
            process = self._order(games)
            while games and (answer := _receive(process.stdout)) and not self._is_dismissed:
                if isinstance(answer, Exception):
                    self._stop(process)
                    raise answer
                games, restarts = games[len(answer.games) :], 0
                yield answer
            if games:
                ending, restarts = self._stop(process), restarts + 1
                if restarts > _MOST_RESTARTS and ending == _KILLED:
                    raise ChildProcessError("a worker keeps being killed; is there enough memory?")
                if restarts > _MOST_RESTARTS:
                    raise RuntimeError(f"a worker keeps dying ({describe_ending(ending)})")

    def dismiss(self) -> None:
        """Tell the worker to end, from any thread, without waiting for it."""
        with self._lock:
            # Not by `terminate`, which on Windows would leave it no chance to end the bots.
            if self._process is not None and not self._is_dismissed:
                _send(self._process.stdin, None)
            self._is_dismissed = True

    def close(self) -> None:
        """End the worker and its bots."""
        self.dismiss()
        if (process := self._process) is not None:
            self._stop(process)

    def _order(self, games: range) -> Any:
        with self._lock:
            if self._is_dismissed:
                raise ChildProcessError("the worker has been dismissed")
            messages: list[Any] = [games]
            if self._process is None:
                path = json.dumps([str(Path(entry).absolute()) for entry in sys.path])
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-X", "faulthandler", "-c", _START, path],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._folder,
                    env=_DEFAULTS | dict(os.environ) | _ALWAYS,
                    **OWN_GROUP,
                )
                _pipes.update([self._process.stdin, self._process.stdout])
                messages.insert(0, self._plan)
            for message in messages:
                _send(self._process.stdin, message)
            return self._process

    def _stop(self, process: Any) -> int:
        """Returns its return code."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_ENDING_SECONDS)
        kill_family(process.pid, is_alive=process.poll() is None)
        with self._lock, process:  # closes the pipes, and waits
            self._process = None
        return int(process.returncode)


def serve(orders_descriptor: int, answers_descriptor: int) -> None:
    """Read a plan and then ranges of games. Answer with `Played`s, or with an error to raise."""
    orders, answers = os.fdopen(orders_descriptor, "rb", 0), os.fdopen(answers_descriptor, "wb", 0)
    _pipes.update([orders, answers])
    if not (plan := _receive(orders)):
        return
    referee = Referee(plan, isolates=True)
    pieces: SimpleQueue[range] = SimpleQueue()

    def listen() -> None:
        try:
            while order := _receive(orders):
                pieces.put(order)
            referee.close(gently=order is None)
        finally:
            os._exit(0)

    threading.Thread(target=listen).start()
    try:
        referee.load()
        while True:
            for played in referee.play(pieces.get()):
                _send(answers, played)
    except Exception as error:
        _send(answers, portable(error))
        referee.close(gently=True)
        os._exit(1)


def _send(pipe: IO[bytes], message: Any) -> None:
    content = pickle.dumps(message)
    unsent = memoryview(len(content).to_bytes(8, "little") + content)
    with contextlib.suppress(OSError):  # A dead reader shows when we listen.
        while unsent and not pipe.closed:
            unsent = unsent[pipe.write(unsent) :]


def _receive(pipe: IO[bytes]) -> Any:
    """The next message; `False` if the writer has gone."""

    def read(size: int) -> bytes:
        parts = []
        while size:
            if pipe.closed or not (part := pipe.read(min(size, 1 << 16))):
                raise EOFError
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    try:
        content = read(int.from_bytes(read(8), "little"))
    except (EOFError, OSError):
        return False
    return pickle.loads(content)
