"""Which jobs run, in a process of their own for each number of cores."""

import contextlib
import multiprocessing
import os
import platform
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from sequence_agents.bench import learning, ours, peers, startup
from sequence_agents.bench.timing import Job, best_rates, rates_beside_a_busy_process

FORMAT = 1
GROUPS = (
    "batch",
    "threads",
    "variants",
    "pettingzoo",
    "games",
    "vector",
    "network",
    "search",
    "trainer",
    "calls",
    "startup",
)
_BUSY_GAMES = 4096
_LIBRARIES = ("sequence-env", "numba", "numpy", "pgx", "jax", "pettingzoo", "gymnasium", "torch")


@dataclass(frozen=True)
class Effort:
    sizes: tuple[int, ...]
    pgx_sizes: tuple[int, ...]
    rounds: int
    seconds: float  # of each job in each round
    cold_start: bool
    trainer_steps: int
    searched_games: int


FULL = Effort(
    (16, 64, 256, 1024, 2048, 4096, 16_384, 100_000, 1_000_000),
    (256, 1024, 4096, 16_384, 65_536),
    rounds=8,
    seconds=0.2,
    cold_start=True,
    trainer_steps=500_000,
    searched_games=256,
)
QUICK = Effort(
    (256, 1024),
    (4096,),
    rounds=2,
    seconds=0.05,
    cold_start=False,
    trainer_steps=20_000,
    searched_games=4,
)


def run_suite(groups: Collection[str], effort: Effort) -> dict[str, Any]:
    """`figures` holds units a second; under `startup/`, seconds, and under `memory/`, bytes."""
    figures = _in_child(1, groups, effort)
    if "threads" in groups and len(_usable_cores()) > 1:
        figures |= _in_child(2, groups, effort)
    return {"format": FORMAT, "machine": _describe_machine(), "figures": figures}


def _jobs(cores: int, groups: Collection[str], effort: Effort) -> dict[str, Callable[[], Job]]:
    jobs: dict[str, Callable[[], Job]] = {}
    if "batch" in groups or "threads" in groups:
        for size in effort.sizes:
            jobs[f"batch{cores}/{size}"] = partial(ours.batch, size, cores)
            if cores == 1:
                jobs[f"fill/{size}"] = partial(ours.fill, size)
        for size in effort.pgx_sizes if find_spec("pgx") else ():
            jobs[f"pgx{cores}/{size}"] = partial(peers.pgx, size)
            if cores > 1:
                jobs[f"pgx{cores}/pmap/{size}"] = partial(peers.pgx, size, cores)
    if cores > 1:
        return jobs
    if "variants" in groups:
        for variant in ("classic", "kids", "travel", "melbourne"):
            jobs[f"variant/{variant}"] = partial(ours.batch, ours.VECTOR_GAMES, 1, variant)
        jobs["variant/teams"] = partial(ours.batch, ours.VECTOR_GAMES, players=6, teams=3)
    if "pettingzoo" in groups:
        jobs["aec/ours"] = ours.pettingzoo
        if find_spec("pygame"):
            jobs["aec/peer"] = peers.pettingzoo
    if "games" in groups:
        for bot in ("random", "greedy"):
            jobs[f"games/{bot}"] = partial(ours.whole_games, bot)
            jobs[f"turns/{bot}"] = partial(ours.whole_games, bot, count_moves=True)
    if "vector" in groups:
        jobs["gymnasium/ours"] = partial(ours.gymnasium_vector, "vector_entry_point")
        jobs["gymnasium/peer"] = partial(ours.gymnasium_vector, "sync")
        if find_spec("sb3_contrib"):
            jobs["sb3/ours"] = partial(ours.sb3_vector, native=True)
            jobs["sb3/peer"] = partial(ours.sb3_vector, native=False)
    if "network" in groups:
        jobs["ppo/ours"] = partial(ours.gymnasium_vector, "vector_entry_point", "ppo")
        if find_spec("torch"):
            jobs |= {"torch/ours": learning.network_opponent, "torch/peer": learning.network_alone}
    if "search" in groups and find_spec("torch"):
        jobs["search/ours"] = partial(learning.search, effort.searched_games)
        for size in (64, 256, 1024):
            jobs[f"passes/{size}"] = partial(learning.forward_passes, size)
    if "calls" in groups:
        jobs |= {"call/clone": ours.clone, "call/sample": ours.sample}
    return jobs


def _measure(cores: int, groups: Collection[str], effort: Effort, answer: Connection) -> None:
    # Before JAX is imported, which sizes its threads by the cores that it may use.
    with contextlib.suppress(AttributeError):  # macOS cannot pin a process
        psutil.Process().cpu_affinity(_usable_cores()[:cores])
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(cores)}
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    try:
        label = "one core" if cores == 1 else f"{cores} cores"
        seconds = effort.seconds * cores  # the system takes a while to spread new threads
        figures = best_rates(_jobs(cores, groups, effort), effort.rounds, seconds, label)
        if cores > 1:
            jobs = {f"busy/{n}": ours.batch(_BUSY_GAMES, n) for n in (1, cores)}
            figures |= rates_beside_a_busy_process(jobs, effort.rounds, seconds)
        if cores == 1 and "trainer" in groups and find_spec("torch"):
            figures["trainer/ours"] = learning.trainer_rate(effort.trainer_steps)
        if cores == 1 and "startup" in groups:
            starts = [startup.seconds_to_first_step(cold=False) for _ in range(effort.rounds)]
            figures |= {"startup/warm": min(starts), "memory/game": startup.bytes_per_game()}
            if effort.cold_start:
                figures["startup/cold"] = startup.seconds_to_first_step(cold=True)
        answer.send(figures)
    except MemoryError as error:
        answer.send(MemoryError(f"{error}; try --quick"))
    except KeyboardInterrupt:
        pass  # the parent reports it


def _in_child(cores: int, groups: Collection[str], effort: Effort) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    listener, answer = context.Pipe(duplex=False)
    child = context.Process(target=_measure, args=(cores, groups, effort, answer), daemon=True)
    child.start()
    answer.close()
    try:
        figures = listener.recv()
    except EOFError:
        raise ChildProcessError("the process that takes the timings has failed") from None
    child.join()
    if isinstance(figures, MemoryError):
        raise figures
    return dict(figures)


def _usable_cores() -> list[int]:
    try:
        return list(psutil.Process().cpu_affinity())
    except AttributeError:
        return list(range(os.cpu_count() or 1))


def _describe_machine() -> dict[str, Any]:
    from llvmlite.binding import get_host_cpu_name

    processor = platform.processor()
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if "model name" in line).partition(":")[2].strip()
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(PackageNotFoundError):
            versions[library] = version(library)
    return {
        "processor": f"{processor} ({get_host_cpu_name()})",
        "cores": len(_usable_cores()),
        "pinned": hasattr(psutil.Process, "cpu_affinity"),
        "system": f"{platform.system()} {platform.machine()}",
        "versions": versions,
    }
