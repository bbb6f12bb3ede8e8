"""A pool on a Dask cluster."""

import asyncio
import concurrent.futures
import contextlib
import logging
import pickle
import secrets
import time
from collections.abc import Callable, Iterator
from typing import Any

from sequence_agents.workers import dask_worker
from sequence_agents.workers.job import Pool
from sequence_agents.workers.shipping import Parcel
from sequence_env import __version__
from sequence_env.errors import InputError
from sequence_env.support.extras import require_extra

_CONNECT_SECONDS, _CENSUS_SECONDS = 10, 2.0
_MOST_LOSSES = 20  # of calls in a row, before the cluster is given up
# Dask logs a traceback from each of its threads that misses the scheduler.
_NOISY = ("distributed.client", "distributed.batched", "tornado.application")


class ClusterLost(ConnectionError):
    """A cluster can do no more work, through no fault of the work."""


class ClusterPool(Pool):
    """Works on every thread of a cluster's workers, however many there are at the time.

    Args:
        parcel: The job, with its files.
        address: The scheduler's, such as `tcp://127.0.0.1:8786`.
        say: Shows the user a message.
    """

    call_seconds = 1.0

    def __init__(self, parcel: Parcel, address: str, say: Callable[[str], None]) -> None:
        require_extra("cluster", "distributed")
        import dask
        import distributed  # noqa: F401 (it sets the loggers' levels)

        super().__init__()
        self._address, self._say, self._name = address, say, f"sequence-{secrets.token_hex(8)}"
        self._running: dict[Any, tuple[Any, str, tuple[Any, ...]]] = {}
        self._threads, self._counted_at, self._losses = -1, -_CENSUS_SECONDS, 0
        with contextlib.ExitStack() as undo:
            for logger in map(logging.getLogger, _NOISY):
                undo.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL)
            largest = {"distributed.admin.large-graph-warning-threshold": "2GiB"}
            undo.enter_context(dask.config.set(largest))
            self._client = _connect(address)
            # A task and not scattered data, so that it can be made again when a worker dies.
            self._cargo = self._client.submit(
                bytes, pickle.dumps(parcel), key=f"{self._name}-cargo"
            )
            self._undo = undo.pop_all()

    def collect(self) -> Iterator[tuple[Any, Any]]:
        from distributed import KilledWorker

        self._count_threads()
        for future, _ in super().collect():
            tag, method, arguments = self._running.pop(future)
            with self._explaining():
                try:
                    result = future.result()
                except (
                    KilledWorker
                ):  # Dask blames a task after three deaths, but no bot runs there.
                    self._losses += 1
                    if self._losses > _MOST_LOSSES:
                        raise ClusterLost(f"the workers at {self._address} keep dying") from None
                    self.submit(tag, method, *arguments)
                    continue
            self._losses = 0
            yield tag, result

    def close(self) -> None:
        # The cluster may be gone; if it is not, its workers tidy up by themselves in a minute.
        with contextlib.suppress(Exception), self._explaining():
            self._client.cancel(list(self._running))
            self._client.run(dask_worker.clear, self._name, on_error="ignore", callback_timeout=5)
        with self._undo, contextlib.suppress(Exception):
            self._client.close(timeout=5)

    def _start(self, tag: Any, method: str, arguments: tuple[Any, ...]) -> None:
        task = (self._name, __version__, self._cargo, pickle.dumps((method, arguments)))
        with self._explaining():
            first_come = -time.monotonic_ns()
            future = self._client.submit(dask_worker.call, *task, pure=False, priority=first_come)
        self._running[future] = tag, method, arguments
        future.add_done_callback(lambda _: self._answers.put((future, None)))

    def _count_threads(self) -> None:
        if time.monotonic() - self._counted_at > _CENSUS_SECONDS:
            with self._explaining():
                threads = sum(self._client.nthreads().values())
            if threads == 0 != self._threads:
                self._say(f"Waiting for a worker to join the cluster at {self._address}.")
            self._threads, self._counted_at = threads, time.monotonic()
            self.room = 2 * max(threads, 1)

    @property
    def _is_lost(self) -> bool:
        stream = self._client.scheduler_comm
        return self._client.status != "running" or stream is None or stream.closed()

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        from distributed.comm import CommClosedError

        cut_off = concurrent.futures.CancelledError, asyncio.CancelledError, CommClosedError
        gone = f"the Dask scheduler at {self._address} has gone; --resume goes on from here"
        if self._is_lost:
            raise ClusterLost(gone)
        try:
            yield
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, cut_off) or self._is_lost:
                raise ClusterLost(gone) from None
            if isinstance(error, ImportError) or "deserialization" in str(error):
                raise InputError(
                    f"the cluster at {self._address} failed ({error}). Its scheduler and workers "
                    f"all need sequence-env {__version__}"
                ) from error
            raise


def _connect(address: str) -> Any:
    from distributed import Client

    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster.
        raise InputError(f"a cluster's address is like tcp://127.0.0.1:8786, not {address!r}")
    try:
        return Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
