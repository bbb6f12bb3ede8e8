"""Where runs are trained: in this process, in local ones, or on a Dask cluster.

A worker takes a checkpoint, trains it for a stint and hands it back. Only the first process writes
files, so workers need no shared disk, and a lost one costs a single stint.
"""

import multiprocessing
import multiprocessing.connection
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, TypeAlias

from sequence_agents.arena.workers.cluster import check_cluster, open_cluster
from sequence_agents.arena.workers.shipping import pack
from sequence_agents.network.weights import NotFinite
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.named_code import NamedCode
from sequence_agents.training.study import Run
from sequence_agents.training.trainer import updates
from sequence_env.errors import InputError

# Moves the runs' states on, and yields often. For a trial, each stops before it learns anything.
Advance: TypeAlias = Callable[[Sequence[Run], bool], Iterator[None]]
Stint: TypeAlias = tuple[bytes, InputError | None]  # the last good state, and what stopped it

_STINT_SECONDS = 20
_MOST_PROCESSES = 61 if os.name == "nt" else 1024  # Windows waits on no more at once


@contextmanager
def open_workers(
    code: NamedCode, processes: int, cluster: str | None, say: Callable[[str], None]
) -> Iterator[Advance]:
    """What trains the runs. One process means this one."""
    if cluster is not None:
        parcel = pickle.dumps(pack(list(code.entrants.values())))
        with open_cluster(cluster) as client:
            if not client.nthreads():
                say(f"Waiting for a worker to join the cluster at {cluster}.")
            submit = partial(client.get_executor(pure=False).submit, _remote_stint, parcel)
            yield partial(_advance_in_stints, submit, lambda: check_cluster(client))
    elif processes > 1:
        entrants = pickle.dumps([entrant.packed() for entrant in code.entrants.values()])
        with _local_pool(min(processes, _MOST_PROCESSES)) as start:
            yield partial(_advance_in_stints, partial(start, _local_stint, entrants), lambda: None)
    else:
        yield partial(_advance_here, code)


def _advance_here(code: NamedCode, runs: Sequence[Run], is_trial: bool) -> Iterator[None]:
    for run in runs:
        try:
            for state in updates(run.state, code) if run.goes_on else ():
                run.state = state
                yield
                if is_trial:
                    break
        except NotFinite as error:
            _note_failure(run, error, is_trial)


def _advance_in_stints(
    submit: Callable[[bytes, float], Future[Stint]],
    check: Callable[[], None],
    runs: Sequence[Run],
    is_trial: bool,
) -> Iterator[None]:
    waiting, pending = list(runs), dict[Future[Stint], Run]()
    while waiting or pending:
        while waiting:
            if (run := waiting.pop(0)).goes_on:
                pending[submit(run.state.encode(), 0 if is_trial else _STINT_SECONDS)] = run
        for future in wait(pending, timeout=0.25, return_when=FIRST_COMPLETED).done:
            run, (content, error) = pending.pop(future), future.result()
            run.state = Checkpoint.decode(content, "a worker's result")
            if error:
                _note_failure(run, error, is_trial)
            elif not is_trial:
                waiting.append(run)
        check()
        yield


def _note_failure(run: Run, error: InputError, is_trial: bool) -> None:
    """The other runs go on without one that diverges. Any other fault stops them all."""
    if is_trial or not isinstance(error, NotFinite):
        raise error
    run.diverged, run.saved = str(error), None


def _stint(code: NamedCode, checkpoint: bytes, seconds: float) -> Stint:
    state, stop_at = Checkpoint.decode(checkpoint, "the checkpoint sent to a worker"), None
    try:
        for newer in updates(state, code):
            state, stop_at = newer, stop_at or time.monotonic() + seconds
            if time.monotonic() >= stop_at:
                break
    except InputError as error:
        return state.encode(), error
    return state.encode(), None


def _remote_stint(parcel: bytes, checkpoint: bytes, seconds: float) -> Stint:
    with TemporaryDirectory(ignore_cleanup_errors=True) as root:  # A bot may keep a file open.
        entrants, _ = pickle.loads(parcel).unpack(Path(root))
        return _stint(NamedCode(entrants), checkpoint, seconds)


def _local_stint(entrants: bytes, checkpoint: bytes, seconds: float) -> Stint:
    return _stint(_local_code(entrants), checkpoint, seconds)


@lru_cache(maxsize=1)
def _local_code(entrants: bytes) -> NamedCode:
    """One for the process's life, so that editing a file does not change a run half way."""
    return NamedCode(pickle.loads(entrants))


@contextmanager
def _local_pool(processes: int) -> Iterator[Callable[..., Future[Stint]]]:
    def submit(*arguments: Any) -> Future[Stint]:
        # A process that is started here would run the caller's script again, if it knew of it.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            return pool.submit(*arguments)
        finally:
            sys.modules["__main__"] = script

    context = multiprocessing.get_context("spawn")
    leash, held_end = context.Pipe(duplex=False)
    with ProcessPoolExecutor(processes, context, _follow_parent, (leash,)) as pool:
        try:
            yield submit
        except BaseException as error:
            held_end.close()  # Do not wait for the stints under way.
            if isinstance(error, BrokenProcessPool):
                raise ChildProcessError("a worker process died") from None
            raise


def _follow_parent(leash: Any) -> None:
    """Leave Ctrl-C to the parent, and exit as soon as it lets go or is killed."""

    def watch() -> None:
        multiprocessing.connection.wait([leash])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
