"""Reaching a Dask cluster, and playing on it."""

import asyncio
import concurrent.futures
import contextlib
import dataclasses
import logging
import os
import pickle
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import Any

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import POLL_SECONDS, Played
from sequence_agents.arena.workers import dask_worker
from sequence_agents.arena.workers.shipping import pack
from sequence_env import __version__
from sequence_env.errors import InputError
from sequence_env.support.extras import require_extra

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2.0
_MOST_LOSSES = 20  # of pieces in a row, before the cluster is given up


class ClusterLost(ConnectionError):
    """A cluster can do no more work, through no fault of the work."""


@contextlib.contextmanager
def open_cluster(address: str) -> Iterator[Any]:
    """A `distributed.Client`, which is closed when the block ends.

    Args:
        address: The scheduler's, such as `tcp://127.0.0.1:8786`.

    Raises:
        InputError: No scheduler answers there.
        ClusterLost: The scheduler went away within the block. A task's own errors pass through.
    """
    require_extra("cluster", "distributed")
    import dask

    settings = {"distributed.admin.large-graph-warning-threshold": "2GiB"}  # for the bots' files
    with _quiet_logs(), dask.config.set(settings):
        client = _connect(address)
        try:
            with _explaining_losses(client):
                yield client
        finally:
            with contextlib.suppress(Exception):
                client.close(timeout=5)


def _connect(address: str) -> Any:
    from distributed import Client

    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster.
        raise InputError(f"a cluster's address is like tcp://127.0.0.1:8786, not {address!r}")
    try:
        client: Any = Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    client.given_address = address.strip()  # Dask forgets it along with the scheduler.
    return client


def check_cluster(client: Any) -> None:
    """Raise `ClusterLost` if the scheduler of a client from `open_cluster` has gone."""
    stream = client.scheduler_comm
    if client.status != "running" or stream is None or stream.closed():
        raise ClusterLost(f"the Dask scheduler at {client.given_address} has gone") from None


@contextlib.contextmanager
def _explaining_losses(client: Any) -> Iterator[None]:
    from distributed.comm import CommClosedError

    try:
        yield
    except (concurrent.futures.CancelledError, asyncio.CancelledError, CommClosedError):
        raise ClusterLost(f"the Dask scheduler at {client.given_address} has gone") from None
    except (InputError, ClusterLost):
        raise
    except Exception:
        check_cluster(client)
        raise


@contextlib.contextmanager
def _quiet_logs() -> Iterator[None]:
    """Dask logs a traceback from each of its threads that misses the scheduler."""
    import distributed  # noqa: F401 (it sets these levels)

    names = ("distributed.client", "distributed.batched", "tornado.application")
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


class ClusterPool:
    """Plays on every thread of a cluster's workers, however many there are at the time."""

    piece_seconds = 1.0

    def __init__(
        self,
        plan: Plan,
        address: str,
        send: Iterable[str | os.PathLike[str]],
        say: Callable[[str], None],
    ) -> None:
        for entrant in plan.entrants:  # The workers may wait in a queue for hours.
            if entrant.is_built_in:
                entrant.load(plan.rules)
        cargo = pickle.dumps((dataclasses.replace(plan, entrants=()), pack(plan.entrants, send)))
        self._address, self._say = address, say
        self._name = f"sequence-{secrets.token_hex(8)}"
        self._running: dict[Any, range] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._threads, self._counted_at, self._losses = -1, -_CENSUS_SECONDS, 0
        with contextlib.ExitStack() as stack:
            self._client = stack.enter_context(open_cluster(address))
            # A task and not scattered data, so that it can be made again when a worker dies.
            self._cargo = self._client.submit(bytes, cargo, key=f"{self._name}-cargo")
            self._connection = stack.pop_all()

    def has_room(self) -> bool:
        if time.monotonic() - self._counted_at > _CENSUS_SECONDS:
            self._count_threads()
        return len(self._running) < 2 * max(self._threads, 1)

    def submit(self, games: range) -> None:
        arguments = (self._name, __version__, self._cargo, games.start, games.stop)
        with self._explaining():
            future = self._client.submit(
                dask_worker.play_piece, *arguments, pure=False, priority=-time.monotonic_ns()
            )
        self._running[future] = games
        future.add_done_callback(self._finished.put)

    def collect(self) -> Iterator[Played]:
        from distributed import KilledWorker

        try:
            future = self._finished.get(timeout=POLL_SECONDS)
        except Empty:
            self.has_room()  # notices a lost scheduler
            return
        games = self._running.pop(future)
        with self._explaining():
            try:
                played = future.result()
            except KilledWorker:  # Dask blames a task after three deaths, but no bot runs there.
                self._losses += 1
                if self._losses > _MOST_LOSSES:
                    raise ClusterLost(f"the workers at {self._address} keep dying") from None
                self.submit(games)
                return
        self._losses = 0
        yield played

    def close(self) -> None:
        # The cluster may be gone; if it is not, its workers tidy up by themselves in a minute.
        with self._connection, contextlib.suppress(Exception):
            check_cluster(self._client)
            self._client.cancel(list(self._running))
            self._client.run(dask_worker.clear, self._name, on_error="ignore", callback_timeout=5)

    def _count_threads(self) -> None:
        with self._explaining():
            threads = sum(self._client.nthreads().values())
        if threads == 0 != self._threads:
            self._say(f"Waiting for a worker to join the cluster at {self._address}.")
        self._threads, self._counted_at = threads, time.monotonic()

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            with _explaining_losses(self._client):
                check_cluster(self._client)
                yield
        except ClusterLost as lost:
            raise ClusterLost(f"{lost}; --resume keeps the finished games") from None
        except (ImportError, RuntimeError) as error:
            if not (isinstance(error, ImportError) or "deserialization" in str(error)):
                raise
            raise InputError(
                f"the cluster at {self._address} failed ({error}). Its scheduler and workers all "
                f"need sequence-env {__version__}"
            ) from error
