"""What a person at the terminal sees of training, and their Ctrl-C."""

from __future__ import annotations

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import mean
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from sequence_agents.training.sweep import table_text
from sequence_env import builtin_variants, load_rules
from sequence_env.variants.rules import RULES

if TYPE_CHECKING:
    from sequence_agents.training.study import Run, Study


class ScoreBar(tqdm):
    """The progress and the latest score of one run, or their means over several."""

    def __init__(self, runs: Sequence[Run], visible: bool) -> None:
        self.runs = runs
        super().__init__(
            total=100,
            initial=self._percent(),
            desc=" and ".join(sorted({run.state.settings.algorithm for run in runs})),
            postfix="getting ready",
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}",
            disable=not visible,
            mininterval=0.5 if sys.stderr and sys.stderr.isatty() else 10,  # spares logs
            miniters=0,
            dynamic_ncols=True,
        )

    def _percent(self) -> float:
        return 100 * mean(1 if run.diverged else run.state.progress for run in self.runs)

    def show(self) -> None:
        """Bring it up to date."""
        states = [run.state for run in self.runs]
        if not self.disable and all(state.history for state in states):
            steps, score = (
                sum(s.steps for s in states),
                mean(s.history[-1]["score"] for s in states),
            )
            status = f"{steps:,} steps, {score:.1%} against {states[0].settings.yardstick}"
            self.set_postfix_str(status, refresh=False)
            self.n = self._percent()
            self.update(0)

    def say(self, text: str) -> None:
        """Print a line above the bar."""
        if not self.disable:
            self.write(text, file=sys.stderr)


def closing_words(study: Study, summary: Mapping[str, Any]) -> str:
    """The result, where it is, and how to name it as a bot."""
    run, folder = study.runs[0], study.top.path
    if study.sweep:
        name = summary["combinations"][0]["folder"]
        run, folder = next(r for r in study.runs if r.combination == name), folder / name
        result = table_text(summary)
    elif study.seeds:
        scores = ", ".join(f"{score:.1%}" for score in summary["scores"])
        result = (
            f"Against {summary['scored_against']}: {summary['mean']:.1%} on average ({scores})."
        )
    else:
        latest, asked = summary["latest"], run.state.settings.steps
        over = f" ({asked:,} asked for; games are played to their end)" if asked else ""
        result = (
            f"After {summary['steps']:,} steps{over * (summary['steps'] != asked)} it scores "
            f"{latest['score']:.1%} [{latest['ci95_low']:.1%}, {latest['ci95_high']:.1%}] "
            f"against {summary['scored_against']}."
        )
    if study.seeds and (asked := run.state.settings.steps) and run.state.steps > asked:
        most = max(r.state.steps - (r.state.settings.steps or 0) for r in study.runs)
        result += (
            f"\nGames are played to their end, so runs took up to {most:,} steps more than asked."
        )
    network = run.state.settings.network.replace("__main__:", "FILE.py:")
    bot = f"{folder}@policy={network}" if ":" in network else str(folder)
    rate = as_command(["sequence", "evaluate", bot, "greedy", *_rules_flags(run)])
    which = "the best" if study.sweep else "it"
    return f"{result}\nSaved in {study.top.path}\nTo rate {which}: {rate}"


def _rules_flags(run: Run) -> list[str]:
    rules = run.state.rules
    if rules.name not in builtin_variants():
        return ["--variant", "FILE", "--players", str(rules.players), "--teams", str(rules.teams)]
    usual, flags = load_rules(rules.name), ["--variant", rules.name]
    if (rules.players, rules.teams) != (usual.players, usual.teams):
        flags += ["--players", str(rules.players), "--teams", str(rules.teams)]
        usual = load_rules(rules.name, players=rules.players, teams=rules.teams)
    for key in (key for key in RULES if getattr(rules, key) != getattr(usual, key)):
        flags += ["--rule", f"{key}=" + json.dumps(getattr(rules, key)).strip('"')]
    return flags


def as_command(words: Sequence[str]) -> str:
    """Words as this system's shell takes them."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, so that the update under way can finish. A second one raises."""
    event = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield event
        return

    def note(*_: Any) -> None:
        event.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
