"""Where a tournament's games are played: in this process, in others here, or on a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import Protocol

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import POLL_SECONDS, Played
from sequence_agents.arena.workers.cluster import ClusterPool
from sequence_agents.arena.workers.referee import PIECE_SECONDS, Referee, needs_a_process
from sequence_agents.arena.workers.worker import Worker


class Pool(Protocol):
    """Takes ranges of games, and gives each back as one or more `Played`, in any order."""

    piece_seconds: float  # how long a range should take

    def has_room(self) -> bool:
        """Whether another range would keep it busier."""

    def submit(self, games: range) -> None:
        """Have those games played. They lie within one fixture."""

    def collect(self) -> Iterator[Played]:
        """What has been finished, after a short wait if nothing has."""

    def close(self) -> None:
        """End every process that it started, whatever they are doing."""


def open_pool(
    plan: Plan,
    workers: int,
    cluster: str | None = None,
    send: Iterable[str | os.PathLike[str]] = (),
    say: Callable[[str], None] = print,
) -> Pool:
    """A pool for a plan's games, for the caller to close.

    Args:
        plan: The tournament.
        workers: How many processes play. With 0, this one does, and holds every bot.
        cluster: The address of a Dask scheduler, whose workers play instead.
        send: Further files and folders that the bots need on the cluster.
        say: Shows the user a message.
    """
    if cluster is not None:
        return ClusterPool(plan, cluster, send, say)
    is_harmless = not any(needs_a_process(plan, entrant) for entrant in plan.entrants)
    if workers == 0 or (workers == 1 and is_harmless):
        return InProcessPool(plan)
    return LocalPool(plan, workers)


class LocalPool:
    """Worker processes on this machine, each driven by a thread."""

    piece_seconds = PIECE_SECONDS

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

    piece_seconds = PIECE_SECONDS

    def __init__(self, plan: Plan) -> None:
        self._referee = Referee(plan, isolates=False)
        self._referee.load()
        self._pieces: deque[range] = deque()

    def has_room(self) -> bool:
        return not self._pieces

    def submit(self, games: range) -> None:
        self._pieces.append(games)

    def collect(self) -> Iterator[Played]:
        if self._pieces:
            yield from self._referee.play(self._pieces.popleft())

    def close(self) -> None:
        self._pieces.clear()
