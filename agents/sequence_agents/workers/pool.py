"""Pools on this machine: in the calling process, or in others."""

import threading
from queue import SimpleQueue
from typing import Any

from sequence_agents.workers.job import Job, Pool
from sequence_agents.workers.worker import Worker


def local_pool(job: Job, processes: int) -> Pool:
    """A pool for the caller to close. With 0 processes, the calling one does the work."""
    return _Processes(job.packed(), processes) if processes else _Here(job)


class _Here(Pool):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._served = job.start()

    def close(self) -> None:
        self._served.close()

    def _start(self, tag: Any, method: str, arguments: tuple[Any, ...]) -> None:
        self._answers.put((tag, getattr(self._served, method)(*arguments)))


class _Processes(Pool):
    """Each is driven by a thread."""

    def __init__(self, job: Job, processes: int) -> None:
        super().__init__()
        self.room = 2 * processes  # so that none waits while a result is being stored
        self._workers = [Worker(job) for _ in range(processes)]
        self._calls: SimpleQueue[Any] = SimpleQueue()
        for worker in self._workers:
            threading.Thread(target=self._drive, args=(worker,), daemon=True).start()

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
            self._calls.put(None)
        for worker in self._workers:
            worker.close()

    def _start(self, tag: Any, method: str, arguments: tuple[Any, ...]) -> None:
        self._calls.put((tag, method, arguments))

    def _drive(self, worker: Worker) -> None:
        for tag, method, arguments in iter(self._calls.get, None):
            try:
                self._answers.put((tag, worker.call(method, arguments)))
            except Exception as error:
                self._answers.put((tag, error))
