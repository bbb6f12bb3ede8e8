"""Timing many jobs fairly on a machine whose speed drifts."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

from tqdm import tqdm

Job: TypeAlias = Callable[[], int]  # does some work, and says how many units

# It ends when its input closes, and so cannot outlive this process.
_BUSY = """
import sys, threading
reader = threading.Thread(target=sys.stdin.read)
reader.start()
while reader.is_alive():
    pass
"""


def rate(job: Job, seconds: float) -> float:
    """Units a second, over at least that long."""
    units, started = 0, time.perf_counter()
    while True:
        units += job()
        if (elapsed := time.perf_counter() - started) >= seconds:
            return units / elapsed


def rates_beside_a_busy_process(
    jobs: Mapping[str, Job], rounds: int, seconds: float
) -> dict[str, float]:
    """The mean of each job's turns, since the best would be one that the other process missed."""
    rates = dict.fromkeys(jobs, 0.0)
    with subprocess.Popen([sys.executable, "-c", _BUSY], stdin=subprocess.PIPE):
        for _ in range(rounds):
            for name, job in jobs.items():
                rates[name] += rate(job, seconds) / rounds
    return rates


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
