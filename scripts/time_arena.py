"""Measure the arena's speed and memory, for docs/your-bot.md. With --moves, only a move's cost."""

import os
import random
import subprocess
import sys
import time
from typing import Any

import psutil

from sequence_agents.arena import evaluate
from sequence_env import Game, Move, Rules, View, load_rules


class FirstMove:
    def __init__(self, rules: Rules, seed: int) -> None:
        pass

    def choose(self, view: View) -> Move:
        return view.legal_moves()[0]


class AnyMove:
    def __init__(self, rules: Rules, seed: int) -> None:
        self.random = random.Random(seed)

    def choose(self, view: View) -> Move:
        return self.random.choice(view.legal_moves())


class FirstMoves(FirstMove):
    def choose_batch(self, observations: Any, masks: Any, seeds: Any) -> Any:
        return masks.argmax(axis=1)


MATCHES: dict[str, tuple[list[Any], int]] = {
    "greedy against random": (["greedy", "random"], 40_000),
    "two bots with choose_batch": ([FirstMoves, FirstMoves], 4000),
    "two plain bots that move at random": ([AnyMove, AnyMove], 2000),
}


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


def cost(bots: list[Any], games: int) -> tuple[float, int]:
    """The CPU seconds of a match in all its processes, and its moves."""
    started = sum(os.times()[:4])
    result = evaluate(bots, games=games)
    assert not result.faults
    return sum(os.times()[:4]) - started, sum(bot.moves for bot in result.timing)


def thinking() -> float:
    """The CPU seconds of `FirstMove.choose`."""
    rules = load_rules("classic")
    bot, views = FirstMove(rules, 0), [Game(rules, seed).view() for seed in range(1000)]
    bot.choose(views[0])
    started = time.process_time()
    for view in views * 50:
        bot.choose(view)
    return (time.process_time() - started) / (50 * len(views))


if __name__ == "__main__":
    cost([FirstMove, "greedy"], 2)  # compiles
    for name, (bots, games) in MATCHES.items():
        (start, few), (seconds, moves) = cost(bots, 2), cost(bots, games)
        each = 1e6 * (seconds - start) / (moves - few)
        print(f"{name}: {each:.2f} us a move, after {start:.2f} s to start")
    print(f"Of a plain bot's move, {1e6 * thinking():.1f} us is its own thinking")
    for games in () if "--moves" in sys.argv else (1_000_000,):
        seconds, peak = time_command(games)
        print(f"{games:,} games of greedy against random: {seconds:.1f} s, {peak / 1e6:.0f} MB")
