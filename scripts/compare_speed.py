"""Time this checkout beside another, for docs/speed.md or to judge a change.

    git worktree add ../release 98a42ee
    python scripts/compare_speed.py ../release [PATTERN]

Each has a process of its own. They take short turns in alternation, and each keeps its best.
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import sequence_env as se
from sequence_agents.bench import ours, startup, timing

ROUNDS, SECONDS = 25, 0.1
COLD, COLD_ROUNDS = "Start, cold cache", 5


def batch(size: int, variant: str = "classic", **overrides: Any) -> timing.Job:
    """As the benchmark's, which in release 0.1.0 takes no variant."""
    games = se.Batch(se.load_rules(variant, **overrides), size)
    step = games.reset()

    def job() -> int:
        games.step(games.random_actions(), out=step)
        return size

    for _ in range(400):
        job()
    return job


def cold_start() -> int:
    startup.seconds_to_first_step(cold=True)
    return 1


JOBS: dict[str, Callable[[], timing.Job]] = {
    **{
        f"Batch of {size}, {name}": partial(batch, size, **rules)
        for size in (4096, 256)
        for name, rules in (
            ("classic", {}),
            ("Kids", {"variant": "kids"}),
            ("Travel", {"variant": "travel"}),
            ("three teams of two", {"players": 6, "teams": 3}),
        )
    },
    "Batch of 16": partial(batch, 16),
    "PettingZoo loop": ours.pettingzoo,
    "Gymnasium vector env": partial(ours.gymnasium_vector, "vector_entry_point"),
    "SB3 vector env": partial(ours.sb3_vector, native=True),
    "Whole games, greedy": partial(ours.whole_games, "greedy"),
    "Whole games, random": partial(ours.whole_games, "random"),
    COLD: lambda: cold_start,
}


def serve() -> None:
    """Answer each job's name with its rate in one turn."""
    jobs: dict[str, timing.Job] = {}
    for name in map(str.strip, sys.stdin):
        if name not in jobs:
            jobs[name] = JOBS[name]()
        print(timing.rate(jobs[name], SECONDS), flush=True)


def start_server(checkout: Path) -> subprocess.Popen[str]:
    paths = {"PYTHONPATH": os.pathsep.join(map(str, (checkout, checkout / "agents")))}
    command, pipe = [sys.executable, __file__, "--serve", str(checkout)], subprocess.PIPE
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=os.environ | paths, cwd=checkout
    )


def take_turn(server: subprocess.Popen[str], name: str) -> float:
    assert server.stdout is not None
    print(name, file=server.stdin, flush=True)
    return float(server.stdout.readline() or sys.exit(f"{name} has failed"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=lambda path: Path(path).resolve())
    parser.add_argument("pattern", nargs="?", default="", help="of the jobs' names")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.other / "sequence_env").is_dir():
        parser.error(f"{arguments.other} is no checkout of this project")
    if arguments.serve:
        return serve()
    rates: dict[str, list[tuple[float, float]]] = {
        name: [] for name in JOBS if re.search(arguments.pattern, name)
    }
    with start_server(Path(__file__).parents[1]) as this, start_server(arguments.other) as other:
        for turn in range(ROUNDS):
            for name, pairs in rates.items():
                if name != COLD or turn < COLD_ROUNDS:
                    pairs.append((take_turn(this, name), take_turn(other, name)))
    for name, pairs in rates.items():
        mine, theirs = map(max, zip(*pairs, strict=True))
        print(f"{name:<36}{mine / theirs:.2f} times as fast")


if __name__ == "__main__":
    main()
