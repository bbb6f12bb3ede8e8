"""A process that serves a job, from outside and from inside.

It is started by `subprocess`, because `multiprocessing` would run the caller's script again, and
refuses to start one from a Dask worker.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from sequence_agents.workers.job import Job
from sequence_agents.workers.processes import OWN_GROUP, describe_ending, kill_family, portable

# The pipes move out of the way of the bots' input and output, and Ctrl-C is left to the parent.
_START = """\
import json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = json.loads(sys.argv[1])
from sequence_agents.workers.worker import serve
serve(*pipes)
"""
_DEFAULTS = {"OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}
_ALWAYS = {"PYTHONHASHSEED": "0"}  # so that a set of text has one order on every worker
_TRIES, _ENDING_SECONDS, _KILLED = 4, 3, -9


class Worker:
    """The process starts at the first call, starts again if it dies, and ends with this one.

    Args:
        job: Packed.
        folder: Its working folder; by default ours.
        imports: Folders that it imports from, after ours.
    """

    def __init__(self, job: Job, folder: Path | None = None, imports: Sequence[Path] = ()) -> None:
        self._job, self._folder = job, folder
        self._path = json.dumps([str(path.absolute()) for path in (*map(Path, sys.path), *imports)])
        self._process: Any = None
        self._lock, self._is_dismissed = threading.Lock(), False

    def call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        """What that method returns. It raises what the method raises."""
        for _ in range(_TRIES):
            process = self._order((method, arguments))
            try:
                answer = pickle.load(process.stdout)
            except (EOFError, ValueError, pickle.UnpicklingError):  # ValueError: it was closed
                ending = self._stop(process)
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer
        hint = "; is there enough memory?" if ending == _KILLED else ""
        raise ChildProcessError(f"a worker keeps dying ({describe_ending(ending)}){hint}")

    def dismiss(self) -> None:
        """Tell it to end, from any thread, without waiting for it."""
        with self._lock:
            # Not by `terminate`, which on Windows would leave it no chance to end the bots.
            if self._process is not None and not self._is_dismissed:
                _send(self._process.stdin, None)
            self._is_dismissed = True

    def close(self) -> None:
        """End it, and all that it started."""
        self.dismiss()
        if (process := self._process) is not None:
            self._stop(process)

    def _order(self, order: Any) -> Any:
        with self._lock:
            if self._is_dismissed:
                raise ChildProcessError("the worker has been dismissed")
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-X", "faulthandler", "-c", _START, self._path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._folder,
                    env=_DEFAULTS | dict(os.environ) | _ALWAYS,
                    **OWN_GROUP,
                )
                _send(self._process.stdin, self._job)
            _send(self._process.stdin, order)
            return self._process

    def _stop(self, process: Any) -> int:
        """Returns its return code."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_ENDING_SECONDS)
        kill_family(process.pid, is_alive=process.poll() is None)
        with self._lock, contextlib.suppress(OSError), process:  # closes the pipes, and waits
            self._process = None
        return int(process.wait())


def serve(*pipes: int) -> None:
    """Read a job and then calls. Answer each with its result, or with an error to raise."""
    orders, answers = os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")
    if sys.platform != "win32":  # Each side learns of the other's death when these close.
        os.register_at_fork(after_in_child=lambda: [os.dup2(0, pipe) for pipe in pipes])
    served = pickle.load(orders).start()
    calls: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        try:
            with contextlib.suppress(EOFError):
                while call := pickle.load(orders):
                    calls.put(call)
            served.close()
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        method, arguments = calls.get()
        try:
            _send(answers, getattr(served, method)(*arguments))
        except Exception as error:
            _send(answers, portable(error))


def _send(pipe: IO[bytes], message: Any) -> None:
    content = pickle.dumps(message)
    with contextlib.suppress(OSError):  # A dead reader shows when we listen.
        pipe.write(content)
        pipe.flush()
