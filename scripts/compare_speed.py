"""Time this checkout beside another, to judge a change. It takes about five minutes.

    git worktree add ../before main
    python scripts/compare_speed.py ../before [PATTERN]

The two take turns. A loop's figure is the median over its turns, by CPU time. A command's is its
best, by the clock, with an empty cache of kernels and then with the one that this has filled.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import gymnasium

from sequence_agents.bench import ours
from sequence_agents.bench.timing import Job

TURNS, TURN_SECONDS, COLD_RUNS, WARM_RUNS = 40, 0.03, 2, 5
_FIRST_STEP = (
    "import sequence_env as se; batch = se.Batch(se.load_rules('classic'), 1024); "
    "batch.reset(); batch.step(batch.random_actions())"
)
COMMANDS = {
    "a batch's first step": f'-c "{_FIRST_STEP}"',
    "evaluate": "-m sequence_agents.cli evaluate expert greedy --games 200",
    "advise": "-m sequence_agents.cli advise --hand '7H JD 2S 3S 4S 5S 6S'",
    "train": "-m sequence_agents.cli train --steps 20000 --evaluation-games 20 --seed 0 --out run",
}


def single_environment() -> Job:
    env = gymnasium.make("sequence_env:Sequence-v0", opponent="greedy")
    env.reset(seed=0)

    def game() -> int:
        info, steps, is_over = env.reset()[1], 0, False
        while not is_over:
            legal = info["action_mask"].nonzero()[0]
            *_, terminated, truncated, info = env.step(legal[7 * steps % len(legal)])
            steps, is_over = steps + 1, terminated or truncated
        return steps

    return game


LOOPS: dict[str, Callable[[], Job]] = {
    "PettingZoo loop": ours.pettingzoo,
    "Gymnasium env, against greedy": single_environment,
    **{f"Batch of {size}": partial(ours.batch, size) for size in (16, 256, 1024, 2048)},
    "Batch of 1024, Kids": partial(ours.batch, 1024, 1, "kids"),
    "Batch of 1024, Travel": partial(ours.batch, 1024, 1, "travel"),
    "Batch of 1024, three teams of two": partial(ours.batch, 1024, players=6, teams=3),
    **{
        f"Gymnasium vector env, against {bot}": partial(
            ours.gymnasium_vector, "vector_entry_point", bot
        )
        for bot in ("greedy", "expert")
    },
    "SB3 vector env, against greedy": partial(ours.sb3_vector, native=True),
    **{f"Whole games, {bot}": partial(ours.whole_games, bot) for bot in ("greedy", "random")},
}


def serve() -> None:
    """Answer each loop's name with its seconds for one unit of work, in one turn."""
    jobs: dict[str, Job] = {}
    for name in map(str.strip, sys.stdin):
        job = jobs[name] = jobs.get(name) or LOOPS[name]()
        job()  # The other checkout's turn has emptied the CPU's cache.
        units, started = 0, time.process_time()
        while (spent := time.process_time() - started) < TURN_SECONDS:
            units += job()
        print(spent / units, flush=True)


def environment(checkout: Path) -> dict[str, str]:
    paths = os.pathsep.join(map(str, (checkout, checkout / "agents")))
    return os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": ""}


def report(name: str, this: float, other: float, unit: str, ratio: float) -> None:
    print(
        f"{name:<40}{other:>10.2f} -> {this:>8.2f} {unit:<4}{ratio:.2f} times as fast", flush=True
    )


def take_turn(server: subprocess.Popen[str], name: str) -> float:
    print(name, file=server.stdin, flush=True)
    return float(server.stdout.readline() or sys.exit(f"{name} has failed"))


def compare_loops(names: list[str], checkouts: list[Path]) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        servers = []
        for checkout in checkouts:
            command = [sys.executable, __file__, "--serve", str(checkout)]
            variables = environment(checkout) | {"OMP_NUM_THREADS": "1"}
            servers.append(stack.enter_context(subprocess.Popen(command, env=variables, **pipes)))
        for name in names:
            turns = [[take_turn(server, name) for server in servers] for _ in range(TURNS)]
            this, other = map(statistics.median, zip(*turns, strict=True))
            scale, unit = (1e6, "us") if other > 1e-6 else (1e9, "ns")
            ratio = statistics.median(other / this for this, other in turns)
            report(name, this * scale, other * scale, unit, ratio)


def time_command(name: str, checkout: Path, cache: Path, clock: Callable[[], float]) -> float:
    command = [sys.executable, *shlex.split(COMMANDS[name])]
    variables = environment(checkout) | {"NUMBA_CACHE_DIR": str(cache)}
    with tempfile.TemporaryDirectory() as folder:
        started = clock()
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        return sys.exit(done.stderr) if done.returncode else clock() - started


def compare_starts(name: str, checkouts: list[Path], clock: Callable[[], float]) -> None:
    with tempfile.TemporaryDirectory() as caches:
        for label, runs in (("cold", range(COLD_RUNS)), ("warm", [0] * WARM_RUNS)):
            times = [
                [
                    time_command(name, checkout, Path(caches, f"{side}-{run}"), clock)
                    for side, checkout in enumerate(checkouts)
                ]
                for run in runs
            ]
            this, other = map(min, zip(*times, strict=True))
            report(f"Start, {label}: {name}", this, other, "s", other / this)


def childrens_cpu_time() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=lambda path: Path(path).resolve())
    parser.add_argument("pattern", nargs="?", default="", help="of the rows' names")
    parser.add_argument("--busy", action="store_true", help="time commands too by their CPU time")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not (arguments.other / "sequence_env").is_dir():
        parser.error(f"{arguments.other} is no checkout of this project")
    if arguments.serve:
        return serve()
    checkouts = [Path(__file__).resolve().parents[1], arguments.other]
    is_chosen = re.compile(arguments.pattern).search
    if names := list(filter(is_chosen, LOOPS)):
        compare_loops(names, checkouts)
    clock = childrens_cpu_time if arguments.busy else time.perf_counter
    for name in COMMANDS:
        if is_chosen(f"Start: {name}"):
            compare_starts(name, checkouts, clock)


if __name__ == "__main__":
    main()
