"""Playing on a Dask cluster."""

import contextlib
import pickle
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, SimpleQueue
from typing import Any

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.reports.outputs import PathLike
from sequence_agents.arena.workers import dask_worker
from sequence_agents.arena.workers.pools import POLL_SECONDS
from sequence_agents.arena.workers.shipping import pack
from sequence_env import __version__
from sequence_env.errors import InputError
from sequence_env.support.extras import require_extra

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2.0
_MOST_LOSSES = 20  # of pieces in a row, before the cluster is given up


def connect(address: str) -> Any:
    """A `distributed.Client` of the scheduler at `address`, or a `ValueError` that says why not."""
    require_extra("cluster", "distributed")
    from distributed import Client

    if not isinstance(address, str) or not address.strip():  # Dask would start its own cluster.
        raise InputError(f"a cluster's address is like tcp://127.0.0.1:8786, not {address!r}")
    try:
        return Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


class ClusterPool:
    piece_seconds = 1.0

    def __init__(
        self, plan: Plan, address: str, send: Iterable[PathLike], say: Callable[[str], None]
    ) -> None:
        for entrant in plan.entrants:  # The workers may wait in a queue for hours.
            if entrant.is_built_in:
                entrant.load(plan.rules)
        parcel = pickle.dumps(pack(plan, send))
        self._client, self._address, self._say = connect(address), address, say
        self._name = f"sequence-{secrets.token_hex(8)}"
        # A task and not scattered data, so that the scheduler can replace it when a worker dies.
        with _large_graphs_allowed():
            self._parcel = self._client.submit(bytes, parcel, key=f"{self._name}-parcel")
        self._running: dict[Any, range] = {}
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._threads, self._counted_at, self._losses = -1, -_CENSUS_SECONDS, 0

    def has_room(self) -> bool:
        if time.monotonic() - self._counted_at > _CENSUS_SECONDS:
            self._count_threads()
        return len(self._running) < 2 * max(self._threads, 1)

    def submit(self, games: range) -> None:
        arguments = (self._name, __version__, self._parcel, games.start, games.stop)
        with self._explaining():
            future = self._client.submit(
                dask_worker.play_piece, *arguments, pure=False, priority=-games.start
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
                    raise
                self.submit(games)
                return
        self._losses = 0
        yield played

    def close(self) -> None:
        # The cluster may be gone; if it is not, its workers tidy up by themselves in a minute.
        with contextlib.suppress(Exception):
            if self._client.status == "running":
                self._client.cancel(list(self._running))
                self._client.run(
                    dask_worker.clear, self._name, on_error="ignore", callback_timeout=5
                )
        with contextlib.suppress(Exception):
            self._client.close(timeout=5)

    def _count_threads(self) -> None:
        with self._explaining():
            if self._client.status != "running":
                raise OSError("the connection is closed")
            threads = sum(self._client.nthreads().values())
        if threads == 0 != self._threads:
            self._say(f"Waiting for a worker to join the cluster at {self._address}.")
        self._threads, self._counted_at = threads, time.monotonic()

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, ConnectionError):
            raise
        except Exception as error:
            raise ConnectionError(
                f"the cluster at {self._address} failed ({type(error).__name__}: {error}). Its "
                "scheduler and workers all need sequence-env; --resume keeps the finished games"
            ) from error


@contextlib.contextmanager
def _large_graphs_allowed() -> Iterator[None]:
    import dask

    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GiB"}):
        yield
