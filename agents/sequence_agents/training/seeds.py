"""Training several seeds of one set of settings, in local processes or on a Dask cluster.

Workers take a checkpoint, train it for a while and hand it back. Only this process writes
files, so workers need no shared disk, and a lost one costs a single stint.
"""

import json
import multiprocessing
import multiprocessing.connection
import os
import signal
import statistics
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sequence_agents.arena.entrants import find_entrants
from sequence_agents.arena.plan import Plan
from sequence_agents.arena.workers.cluster import connect
from sequence_agents.arena.workers.shipping import Parcel, pack
from sequence_agents.training import starting
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.curves import draw_curves
from sequence_agents.training.folder import CURVE, FORMAT, RunFolder
from sequence_agents.training.run import ScoreBar
from sequence_agents.training.settings import Settings
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically

SUMMARY = "seeds.json"
_STINT_SECONDS = 20


def saved_seeds(out: Path) -> list[int]:
    """The seeds of an earlier `train_seeds` in this folder, if there was one."""
    if not (out / SUMMARY).is_file():
        return []
    try:
        summary = json.loads((out / SUMMARY).read_bytes())
        if summary["format"] != FORMAT:
            raise InputError(f"it has format {summary['format']}; upgrade sequence-env")
        return [int(seed) for seed in summary["seeds"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"cannot read {out / SUMMARY}: {error}") from None


def train_seeds(
    rules: Rules | None,
    out: Path,
    count: int | None,
    given: Mapping[str, Any],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    command: str | None = None,
) -> dict[str, Any]:
    """Seeds `seed`, `seed + 1`, ... go to `out/seed-N`, each as a run of its own would be."""
    seeds = _choose_seeds(out, count, given, resume=resume, overwrite=overwrite)
    folders = [RunFolder(out / f"seed-{seed}") for seed in seeds]
    states: list[Checkpoint] = []
    for seed, folder in zip(seeds, folders, strict=True):
        if resume and (folder.has_run or not states):
            starting.check_folder(folder, resume=True, overwrite=False)
            states.append(starting.carry_on(folder, rules, {**given, "seed": seed}))
        else:
            like = states[0].settings.as_dict() if states else given
            states.append(
                starting.begin(states[0].rules if states else rules, {**like, "seed": seed})
            )
    if cluster is None:
        from sequence_agents.training.learner import check_device

        check_device(states[0].settings.device)
    with ExitStack() as stack:
        executor = stack.enter_context(_executor(cluster, min(workers or _cores(), len(seeds))))
        for folder in (RunFolder(out), *folders):
            stack.enter_context(folder.claim())
        for folder, state in zip(folders, states, strict=True):
            if not resume:
                folder.erase()
            state.commands += [command] if command else []
            folder.save(state)
        _write_summary(out, states)
        try:
            _run_stints(executor, out, folders, states, is_remote=cluster is not None)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(
                f"The runs are saved; go on with --out {out} --resume"
            ) from None
        except BrokenProcessPool:
            raise OSError(f"a worker died; go on with --out {out} --resume") from None
        return _write_summary(out, states)


def _choose_seeds(
    out: Path, count: int | None, given: Mapping[str, Any], *, resume: bool, overwrite: bool
) -> list[int]:
    saved = saved_seeds(out)
    if not resume and saved and not overwrite:
        raise InputError(f"'{out}' already holds runs; choose another --out, or add --resume")
    if not resume or overwrite:
        starting.check_folder(RunFolder(out), resume=resume, overwrite=overwrite)
        saved = []
    elif RunFolder(out).has_run:
        raise InputError(f"'{out}' holds a single run; resume it without --seeds or --cluster")
    first = Settings(seed=given.get("seed", saved[0] if saved else 0)).seed
    if saved and (first != saved[0] or (count or len(saved)) < len(saved)):
        raise InputError(f"the runs in '{out}' have the seeds {saved}; resuming can only add more")
    return list(range(first, first + (count or len(saved) or 1)))


def _run_stints(
    executor: Executor,
    out: Path,
    folders: list[RunFolder],
    states: list[Checkpoint],
    *,
    is_remote: bool,
) -> None:
    entrants = find_entrants([states[0].settings.yardstick])
    opponent = pack(Plan(states[0].rules, entrants, (), 0, 0), ()) if is_remote else None

    def submit(index: int) -> dict[Future[bytes], int]:
        if states[index].is_finished:
            return {}
        return {executor.submit(_stint, states[index].encode(), opponent): index}

    pending = {f: i for index in range(len(states)) for f, i in submit(index).items()}
    with ScoreBar(states, visible=True) as bar:
        while pending:
            for future in wait(pending, timeout=1, return_when=FIRST_COMPLETED).done:
                index = pending.pop(future)
                states[index] = Checkpoint.decode(future.result(), "a worker's result")
                pending |= submit(index)
                folders[index].save(states[index])
                _write_summary(out, states)
            bar.show()


def _stint(checkpoint: bytes, opponent: Parcel | None) -> bytes:
    from sequence_agents.training.learner import check_device
    from sequence_agents.training.trainer import Trainer

    state = Checkpoint.decode(checkpoint, "the checkpoint sent to a worker")
    check_device(state.settings.device)
    with TemporaryDirectory() as root:
        trainer = Trainer(state, opponent.unpack(Path(root))[0].entrants[0] if opponent else None)
        stop_at = time.monotonic() + _STINT_SECONDS
        for _ in trainer.updates():
            if time.monotonic() > stop_at:
                break
    return state.encode()


def _write_summary(out: Path, states: list[Checkpoint]) -> dict[str, Any]:
    scores = [state.history[-1]["score"] if state.history else None for state in states]
    known = [score for score in scores if score is not None]
    summary = {
        "format": FORMAT,
        "seeds": [state.settings.seed for state in states],
        "finished": all(state.is_finished for state in states),
        "scored_against": states[0].settings.yardstick,
        "scores": scores,
        "mean": statistics.mean(known) if known else None,
        "standard_deviation": statistics.stdev(known) if len(known) > 1 else None,
    }
    write_atomically(out / SUMMARY, json.dumps(summary, indent=2) + "\n")
    if known:
        write_atomically(out / CURVE, draw_curves([state for state in states if state.history]))
    return summary


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _executor(cluster: str | None, workers: int) -> Iterator[Executor]:
    if cluster is not None:
        with connect(cluster) as client:
            yield client.get_executor(pure=False)
        return
    context = multiprocessing.get_context("spawn")
    leash, held_end = context.Pipe(duplex=False)
    with ProcessPoolExecutor(workers, context, _follow_parent, (leash,)) as pool:
        try:
            yield pool
        except BaseException:
            held_end.close()  # do not wait for the stints under way
            raise


def _follow_parent(leash: Any) -> None:
    """Leave Ctrl-C to the parent, and exit as soon as it lets go or is killed."""

    def watch() -> None:
        multiprocessing.connection.wait([leash])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
