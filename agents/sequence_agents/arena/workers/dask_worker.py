"""What runs on a Dask worker. The bots play in processes of their own there too."""

import dataclasses
import pickle
import tempfile
import threading
from pathlib import Path

from sequence_agents.arena.played import Played, join
from sequence_agents.arena.workers.worker import Worker
from sequence_env import __version__
from sequence_env.errors import InputError

_IDLE_SECONDS = 60.0  # after which a tournament whose client has vanished is cleared away

_lock = threading.Lock()
_tournaments: dict[str, "_Tournament"] = {}


class _Tournament:
    """One tournament's files and idle workers, kept from one piece to the next."""

    def __init__(self, cargo: bytes) -> None:
        self.root = tempfile.TemporaryDirectory(prefix="sequence-", ignore_cleanup_errors=True)
        plan, parcel = pickle.loads(cargo)
        entrants, self.folder = parcel.unpack(Path(self.root.name))
        self.plan = dataclasses.replace(plan, entrants=entrants)
        self.workers: list[Worker] = []
        self.idle: list[Worker] = []
        self.expiry: threading.Timer | None = None


def play_piece(name: str, version: str, cargo: bytes, first: int, stop: int) -> Played:
    """Play the games from `first` up to `stop` of the tournament `name`, which `cargo` holds."""
    if version != __version__:
        raise InputError(f"a worker has sequence-env {__version__}, but this machine has {version}")
    with _lock:
        kept = _tournaments[name] = _tournaments.get(name) or _Tournament(cargo)
        if kept.expiry is not None:
            kept.expiry.cancel()
        if not kept.idle:
            kept.workers.append(Worker(kept.plan, kept.folder))
            kept.idle.append(kept.workers[-1])
        worker = kept.idle.pop()
    try:
        return join(list(worker.play(range(first, stop))))
    finally:
        with _lock:
            kept.idle.append(worker)
            if len(kept.idle) == len(kept.workers):
                kept.expiry = threading.Timer(_IDLE_SECONDS, clear, [name, kept.idle.copy()])
                kept.expiry.daemon = True
                kept.expiry.start()


def clear(name: str, if_idle: list[Worker] | None = None) -> None:
    """End the tournament's processes and delete its files."""
    with _lock:
        kept = _tournaments.get(name)
        if kept is None or if_idle not in (None, kept.idle):
            return
        del _tournaments[name]
    for worker in kept.workers:
        worker.dismiss()
    for worker in kept.workers:
        worker.close()
    kept.root.cleanup()  # only now, as Windows deletes no folder that a process is working in
