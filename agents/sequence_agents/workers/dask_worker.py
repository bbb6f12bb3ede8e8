"""What runs on a Dask worker: it hands each call to a process of ours, as a local pool does."""

import pickle
import tempfile
import threading
from pathlib import Path
from typing import Any

from sequence_agents.workers.worker import Worker
from sequence_env import __version__
from sequence_env.errors import InputError

_IDLE_SECONDS = 60.0  # after which a job whose client has vanished is cleared away

_lock = threading.Lock()
_jobs: dict[str, "_Unpacked"] = {}


class _Unpacked:
    """One job's files and idle workers, kept from one call to the next."""

    def __init__(self, cargo: bytes) -> None:
        self.root = tempfile.TemporaryDirectory(prefix="sequence-", ignore_cleanup_errors=True)
        self.parcel = pickle.loads(cargo)
        self.parcel.unpack(Path(self.root.name))
        self.parcel.files.clear()
        self.workers: list[Worker] = []
        self.idle: list[Worker] = []
        self.expiry: threading.Timer | None = None


def call(name: str, version: str, cargo: bytes, order: bytes) -> Any:
    """Call a method of the job `name`, whose parcel `cargo` holds."""
    if version != __version__:
        raise InputError(f"a worker has sequence-env {__version__}, but this machine has {version}")
    with _lock:
        kept = _jobs[name] = _jobs.get(name) or _Unpacked(cargo)
        if kept.expiry is not None:
            kept.expiry.cancel()
        if not kept.idle:
            kept.workers.append(kept.parcel.worker(Path(kept.root.name)))
            kept.idle.append(kept.workers[-1])
        worker = kept.idle.pop()
    try:
        return worker.call(*pickle.loads(order))
    finally:
        with _lock:
            kept.idle.append(worker)
            if len(kept.idle) == len(kept.workers):
                kept.expiry = threading.Timer(_IDLE_SECONDS, clear, [name, kept.idle.copy()])
                kept.expiry.daemon = True
                kept.expiry.start()


def clear(name: str, if_idle: list[Worker] | None = None) -> None:
    """End the job's processes and delete its files."""
    with _lock:
        kept = _jobs.get(name)
        if kept is None or if_idle not in (None, kept.idle):
            return
        del _jobs[name]
    for worker in kept.workers:
        worker.dismiss()
    for worker in kept.workers:
        worker.close()
    kept.root.cleanup()  # only now, as Windows deletes no folder that a process is working in
