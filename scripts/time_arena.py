"""Measure the arena's speed and memory, for docs/arena.md."""

import subprocess
import sys
import time

import psutil

from sequence_agents.arena import evaluate
from sequence_env import Move, Rules, View


class FirstMove:
    def __init__(self, rules: Rules, seed: int) -> None:
        pass

    def choose(self, view: View) -> Move:
        return view.legal_moves()[0]


def time_command(games: int) -> tuple[float, int]:
    """Seconds, and the peak of the memory that its processes hold together."""
    words = f"evaluate greedy random --games {games} --workers 2 --quiet".split()
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "sequence_agents.cli", *words], stdout=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    return time.perf_counter() - started, peak


def overhead(games: int) -> float:
    """Seconds a move beyond a Python bot's own thinking, the worker's start included."""
    started = time.perf_counter()
    timing = evaluate([FirstMove, FirstMove], games=games).timing
    thinking = sum(bot.moves * (bot.seconds_per_move or 0) for bot in timing)
    return (time.perf_counter() - started - thinking) / sum(bot.moves for bot in timing)


if __name__ == "__main__":
    time_command(100)  # compiles
    for games in (100_000, 1_000_000):
        seconds, peak = time_command(games)
        print(f"{games:,} games of greedy against random: {seconds:.1f} s, {peak / 1e6:.0f} MB")
    print(f"A Python bot's move: {1e6 * overhead(10_000):.1f} us above its thinking")
