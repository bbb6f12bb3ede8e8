"""Playing in this process, or in worker processes on this machine."""

import contextlib
import json
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Protocol

import numpy as np

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import POLL_SECONDS, Played, gather
from sequence_agents.arena.workers.clock import Clock
from sequence_agents.arena.workers.referee import Referee
from sequence_agents.arena.workers.supervisor import kill_family, send
from sequence_env.errors import InputError

# Unlike multiprocessing, this never runs the caller's script again. The pipes move out of the
# way of the bots' input and output first, and Ctrl-C is left to the parent.
_START = """\
import json, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = json.loads(sys.argv[1])
from sequence_agents.arena.workers.supervisor import main
main(*pipes, int(sys.argv[2]))
os._exit(0)
"""
_DEFAULTS = {"OMP_NUM_THREADS": "1", "PYTHONUNBUFFERED": "1"}
_ALWAYS = {"PYTHONHASHSEED": "0"}  # so that a set of text has one order on every worker
_MOST_RESTARTS = 3


class Pool(Protocol):
    piece_seconds: float  # how long a piece of work should take

    def has_room(self) -> bool: ...

    def submit(self, games: range) -> None: ...

    def collect(self) -> Iterator[Played]:
        """What has been finished, after a short wait if nothing has."""

    def close(self) -> None: ...


def open_pool(
    plan: Plan,
    workers: int,
    cluster: str | None = None,
    send: Iterable[str | os.PathLike[str]] = (),
    say: Callable[[str], None] = print,
) -> Pool:
    from sequence_agents.arena.workers.cluster import ClusterPool

    if cluster is not None:
        return ClusterPool(plan, cluster, send, say)
    harmless = plan.move_timeout is None and all(bot.is_built_in for bot in plan.entrants)
    if workers == 0 or (workers == 1 and harmless):
        return InProcessPool(plan)
    return LocalPool(plan, workers)


class Worker:
    """A supervisor process, seen from outside. It starts at the first game and dies with us."""

    def __init__(self, plan: Plan, folder: Path | None = None) -> None:
        self._plan, self._folder = plan, folder
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def play(self, games: range) -> Iterator[Played]:
        restarts = 0
        while games:
            fresh = self._process is None
            process = self._start()
            assert process.stdin is not None and process.stdout is not None
            try:
                if fresh:
                    send(process.stdin, self._plan)
                send(process.stdin, games)
                while games:
                    answer = pickle.load(process.stdout)
                    if isinstance(answer, str):
                        raise InputError(answer)
                    games, restarts = games[len(answer.games) :], 0
                    yield answer
            except (EOFError, OSError, pickle.UnpicklingError):
                self._stop(process)
                restarts += 1
                if restarts > _MOST_RESTARTS:
                    status = process.returncode
                    raise InputError(f"a worker process keeps dying (status {status})") from None

    def dismiss(self) -> None:
        """Tell the worker to end, from any thread, without waiting for it."""
        with self._lock:
            self._closed = True
            if self._process is not None:
                self._process.terminate()

    def close(self) -> None:
        self.dismiss()
        if (process := self._process) is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(3)
            self._stop(process)

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise InputError("the worker has been closed")
            if self._process is None:
                path = json.dumps([str(Path(entry).absolute()) for entry in sys.path])
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START, path, str(os.getpid())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._folder,
                    env=_DEFAULTS | dict(os.environ) | _ALWAYS,
                    process_group=0,
                )
            return self._process

    def _stop(self, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is None:
            kill_family(process.pid)
        if sys.platform != "win32":  # Its group also holds the processes that it has orphaned.
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        with contextlib.suppress(OSError), process:  # closes the pipes, and waits
            self._process = None


class LocalPool:
    piece_seconds = 0.25

    def __init__(self, plan: Plan, size: int) -> None:
        plan = plan.packed()
        self._workers = [Worker(plan) for _ in range(size)]
        self._pieces: SimpleQueue[range | None] = SimpleQueue()
        self._answers: SimpleQueue[Played | Exception | None] = SimpleQueue()
        self._unfinished = 0
        for worker in self._workers:
            threading.Thread(target=self._drive, args=(worker,), daemon=True).start()

    def has_room(self) -> bool:
        return self._unfinished < 2 * len(self._workers)  # so that none waits for the journal

    def submit(self, games: range) -> None:
        self._unfinished += 1
        self._pieces.put(games)

    def collect(self) -> Iterator[Played]:
        try:
            answer = self._answers.get(timeout=POLL_SECONDS)
        except Empty:
            return
        if isinstance(answer, Exception):
            raise answer
        if answer is None:
            self._unfinished -= 1
        else:
            yield answer

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
            self._pieces.put(None)
        for worker in self._workers:
            worker.close()

    def _drive(self, worker: Worker) -> None:
        try:
            while (games := self._pieces.get()) is not None:
                for played in worker.play(games):
                    self._answers.put(played)
                self._answers.put(None)
        except Exception as error:
            self._answers.put(error)


class InProcessPool:
    """No bot can be stopped here, and one that ends its process ends the caller's."""

    piece_seconds = 0.25

    def __init__(self, plan: Plan) -> None:
        self._referee = Referee(plan, Clock(plan), has_own_process=False)
        for entrant in range(len(plan.entrants)):
            self._referee.load(entrant)
        self._pieces: deque[range] = deque()
        self._generators = random.getstate(), np.random.get_state()

    def has_room(self) -> bool:
        return not self._pieces

    def submit(self, games: range) -> None:
        self._pieces.append(games)

    def collect(self) -> Iterator[Played]:
        with contextlib.closing(self._referee.play(self._pieces.popleft())) as games:
            yield from gather(games)

    def close(self) -> None:
        random.setstate(self._generators[0])
        np.random.set_state(self._generators[1])
