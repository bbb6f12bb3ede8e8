"""What runs on a Dask worker. The bots play in processes of their own there too."""

import dataclasses
import pickle
import tempfile
import threading
from pathlib import Path

from sequence_agents.arena.played import Played, join
from sequence_agents.arena.workers.pools import Worker
from sequence_env import __version__
from sequence_env.errors import InputError

_IDLE_SECONDS = 60.0  # after which a tournament whose client has vanished is cleared away

_lock = threading.Lock()
_camps: dict[str, "_Camp"] = {}


class _Camp:
    """One tournament's files and idle workers, kept from one piece to the next."""

    def __init__(self, cargo: bytes) -> None:
        self.root = tempfile.TemporaryDirectory(prefix="sequence-", ignore_cleanup_errors=True)
        plan, parcel = pickle.loads(cargo)
        entrants, self.folder = parcel.unpack(Path(self.root.name))
        self.plan = dataclasses.replace(plan, entrants=entrants)
        self.workers: list[Worker] = []
        self.idle: list[Worker] = []
        self.expiry: threading.Timer | None = None


def play_piece(tournament: str, version: str, cargo: bytes, first: int, stop: int) -> Played:
    if version != __version__:
        raise InputError(f"a worker has sequence-env {__version__}, but this machine has {version}")
    with _lock:
        camp = _camps[tournament] = _camps.get(tournament) or _Camp(cargo)
        if camp.expiry is not None:
            camp.expiry.cancel()
        if not camp.idle:
            camp.workers.append(Worker(camp.plan, camp.folder))
            camp.idle.append(camp.workers[-1])
        worker = camp.idle.pop()
    try:
        return join(list(worker.play(range(first, stop))))
    finally:
        with _lock:
            camp.idle.append(worker)
            if len(camp.idle) == len(camp.workers):
                camp.expiry = threading.Timer(_IDLE_SECONDS, clear, [tournament, camp.idle.copy()])
                camp.expiry.daemon = True
                camp.expiry.start()


def clear(tournament: str, if_idle: list[Worker] | None = None) -> None:
    """End the tournament's processes and delete its files."""
    with _lock:
        camp = _camps.get(tournament)
        if camp is None or if_idle not in (None, camp.idle):
            return
        del _camps[tournament]
    for worker in camp.workers:
        worker.dismiss()
    for worker in camp.workers:
        worker.close()
    camp.root.cleanup()
