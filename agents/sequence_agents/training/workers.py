"""Where runs are trained: in this process, or in a pool's workers.

A worker takes a checkpoint, trains it for a while and hands it back. Only the first process writes
files, so workers need no shared disk, and a lost one costs a single call.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TypeAlias

import numpy as np

from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.network.weights import NotFinite
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.named_code import NamedCode
from sequence_agents.training.study import Run
from sequence_agents.training.trainer import updates
from sequence_agents.workers.job import Job, Pool
from sequence_agents.workers.pool import local_pool
from sequence_agents.workers.shipping import pack
from sequence_agents.workers.watching import Seen, Watcher
from sequence_env import Batch
from sequence_env.errors import InputError
from sequence_env.players import Table

# Moves the runs' states on, and yields often. For a trial, each stops before it learns anything.
Advance: TypeAlias = Callable[[Sequence[Run], bool], Iterator[None]]

_CALL_SECONDS = 20


@contextmanager
def open_workers(
    runs: Sequence[Run],
    code: NamedCode,
    processes: int,
    cluster: str | None,
    say: Callable[[str], None],
) -> Iterator[Advance]:
    """What trains the runs. One process means this one."""
    job = Job.of(_Trainer, code.entrants.values())
    if cluster is None and processes <= 1:
        yield partial(_advance_here, code)
        return
    if cluster is None:
        pool = local_pool(job, processes)
    else:
        from sequence_agents.workers.cluster import ClusterPool  # Its imports are slow.

        pool = ClusterPool(pack(job, _rehearse(job, runs)), cluster, say)
    with closing(pool):
        yield partial(_advance_in, pool)


def _advance_here(code: NamedCode, runs: Sequence[Run], is_trial: bool) -> Iterator[None]:
    for run in runs:
        try:
            for state in updates(run.state, code) if run.goes_on else ():
                run.state = state
                yield
                if is_trial or not run.goes_on:
                    break
        except NotFinite as error:
            _note_failure(run, error, is_trial)


def _advance_in(pool: Pool, runs: Sequence[Run], is_trial: bool) -> Iterator[None]:
    waiting = list(runs)
    while waiting or pool.unfinished:
        while waiting:
            if (run := waiting.pop(0)).goes_on:
                pool.submit(run, "train", run.state.encode(), 0 if is_trial else _CALL_SECONDS)
        for run, (content, error) in pool.collect():
            run.state = Checkpoint.decode(content, "a worker's result")
            if error:
                _note_failure(run, error, is_trial)
            elif not is_trial:
                waiting.append(run)
        yield


def _note_failure(run: Run, error: InputError, is_trial: bool) -> None:
    """The other runs go on without one that diverges. Any other fault stops them all."""
    if is_trial or not isinstance(error, NotFinite):
        raise error
    run.diverged, run.saved = str(error), None


def _rehearse(job: Job, runs: Sequence[Run]) -> list[Seen]:
    """The files that the users' code opens, as far as it runs on this machine."""
    if all(entrant.is_built_in for entrant in job.entrants):
        return []
    with closing(local_pool(job, 1)) as pool:
        return [pool.call("rehearse", [run.state.encode() for run in runs if run.goes_on])]


class _Trainer:
    """What a worker serves. Its code is loaded once, so editing a file changes no run half way."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._code = NamedCode(entrants)

    def train(self, checkpoint: bytes, seconds: float) -> tuple[bytes, InputError | None]:
        """The last good state, and what stopped it."""
        state, stop_at = Checkpoint.decode(checkpoint, "the checkpoint sent to a worker"), None
        try:
            for newer in updates(state, self._code):
                state, stop_at = newer, stop_at or time.monotonic() + seconds
                if time.monotonic() >= stop_at:
                    break
        except InputError as error:
            return state.encode(), error
        return state.encode(), None

    def rehearse(self, checkpoints: Sequence[bytes]) -> Seen:
        watcher = Watcher(next(one for one in self._code.entrants.values() if not one.is_built_in))
        watcher.watch_process()
        for checkpoint in checkpoints:
            state = Checkpoint.decode(checkpoint, "the checkpoint sent to a worker")
            # It may need a library or a device that only the cluster has.
            with watcher.loading(), suppress(Exception):
                self._code.network(state.settings)
                for player in (self._code.bot(name, state.rules) for name in state.settings.bots):
                    batch = Batch(state.rules, 1, autoreset=False, history=player.history_length)
                    seating = np.zeros((1, state.rules.players), np.int64)
                    Table(batch).play_out(seating, [player], np.zeros(1, np.uint64))
                self.train(checkpoint, 0)
        return watcher.report()

    def close(self) -> None:
        """It starts no process."""
