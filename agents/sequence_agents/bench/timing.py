"""Timing many jobs fairly on a machine whose speed drifts."""

import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

from tqdm import tqdm

Job: TypeAlias = Callable[[], int]  # does some work, and says how many units


def rate(job: Job, seconds: float) -> float:
    """Units a second, over at least that long."""
    units, started = 0, time.perf_counter()
    while True:
        units += job()
        if (elapsed := time.perf_counter() - started) >= seconds:
            return units / elapsed


def best_rates(
    makers: Mapping[str, Callable[[], Job]], rounds: int, seconds: float, label: str
) -> dict[str, float]:
    """The jobs take turns, so that a slow spell hits them all, and each keeps its best turn."""
    with tqdm(total=len(makers) * (rounds + 1), desc=label, leave=False, disable=None) as bar:
        jobs = {}
        for name, make in makers.items():
            jobs[name] = make()
            jobs[name]()  # compiles
            bar.update()
        best = dict.fromkeys(jobs, 0.0)
        for _ in range(rounds):
            for name, job in jobs.items():
                best[name] = max(best[name], rate(job, seconds))
                bar.update()
    return best
