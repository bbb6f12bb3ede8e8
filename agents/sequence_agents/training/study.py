"""All the runs of one command, and the summaries of several seeds and of a sweep."""

import json
import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.curves import draw_curves, draw_sweep
from sequence_agents.training.folder import (
    CURVE,
    FORMAT,
    SEEDS,
    SWEEP,
    TABLE,
    RunFolder,
    csv_text,
    summarise,
)
from sequence_agents.training.sweep import combinations, label, mean_and_margin, rank
from sequence_env import Rules
from sequence_env.support.files import write_atomically
from sequence_env.support.software import software
from sequence_env.variants import rules_to_dict


@dataclass
class Run:
    """A run's latest state, and where it is saved."""

    folder: RunFolder
    state: Checkpoint
    combination: str = ""  # the name of its folder, in a sweep
    diverged: str | None = None  # the cause
    saved: Checkpoint | None = None
    is_stopped: bool = False  # by the caller's callback

    @property
    def goes_on(self) -> bool:
        """Whether there is more to train."""
        return not (self.state.is_finished or self.diverged or self.is_stopped)


@dataclass
class Study:
    """One run in `top` itself, or some `seeds` of each combination of a `sweep`, if any."""

    top: RunFolder
    runs: list[Run]
    seeds: Sequence[int] = ()
    sweep: Mapping[str, list[Any]] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)  # as given, for all combinations
    rules: Rules | None = None  # on which the swept ones are laid
    saved_at: float = 0.0

    @property
    def folders(self) -> list[RunFolder]:
        """All that it writes to, the outer ones first."""
        groups = [RunFolder(self.top.path / name) for name in combinations(self.sweep)]
        return [self.top, *groups, *(run.folder for run in self.runs)]

    def save(self) -> dict[str, Any]:
        """Write whatever has changed, and return the summary of the whole folder."""
        changed = [run for run in self.runs if run.saved is not run.state]
        groups = {name: self._runs_of(name) for name in combinations(self.sweep)}
        summary = self._summarise() if self.seeds else summarise(self.runs[0].state)
        if self.seeds and not self.saved_at:  # With this file, a kill at any time can be resumed.
            self._write(self.top, summary)
        for run in changed:
            run.folder.save(run.state)
            run.saved = run.state
        for name in {run.combination for run in changed if self.seeds}:
            folder = RunFolder(self.top.path / name)
            self._write(folder, _summarise_seeds(groups[name]))
            folder.write_report(CURVE, draw_curves([run.state for run in groups[name]]))
        if self.sweep and changed:
            self._write(self.top, summary)
            rows = summary["combinations"]
            curves = {label(r["settings"]): [x.state for x in groups[r["folder"]]] for r in rows}
            self.top.write_report(CURVE, draw_sweep(curves))
            self.top.write_report(TABLE, csv_text(list(map(_flat, rows))))
        self.saved_at = time.monotonic()
        return summary

    def _runs_of(self, combination: str) -> list[Run]:
        return [run for run in self.runs if run.combination == combination]

    def _summarise(self) -> dict[str, Any]:
        if not self.sweep:
            return _summarise_seeds(self.runs)
        rows = [
            {"settings": combination, "folder": name} | _scores(self._runs_of(name))
            for name, combination in combinations(self.sweep).items()
        ]
        return {
            "format": FORMAT,
            "seeds": list(self.seeds),
            "finished": all(row["finished"] for row in rows),
            "sweep": self.sweep,
            "combinations": rank(rows),
            "settings": self.settings,
            "software": software(),
            "rules": rules_to_dict(self.rules or self.runs[0].state.rules),
        }

    @staticmethod
    def _write(folder: RunFolder, summary: Mapping[str, Any]) -> None:
        name = SWEEP if "sweep" in summary else SEEDS
        write_atomically(folder.path / name, json.dumps(summary, indent=2) + "\n")


def _summarise_seeds(runs: Sequence[Run]) -> dict[str, Any]:
    first = runs[0].state
    repeating = {"settings": first.settings.as_dict(), "rules": rules_to_dict(first.rules)}
    return {"format": FORMAT, "software": software()} | _scores(runs) | repeating


def _scores(runs: Sequence[Run]) -> dict[str, Any]:
    """By the last scores, because the best of many noisy ones flatters."""
    scores = [run.state.history[-1]["score"] for run in runs]
    mean, margin = mean_and_margin(scores)
    return {
        "seeds": [run.state.settings.seed for run in runs],
        "finished": all(run.state.is_finished for run in runs),
        "diverged": [run.state.settings.seed for run in runs if run.diverged],
        "scored_against": runs[0].state.settings.yardstick,
        "par": 1 / runs[0].state.rules.teams,
        "other_rules": runs[0].state.other_rules or None,
        "scores": scores,
        "mean": float(mean),
        "standard_deviation": statistics.stdev(scores) if len(scores) > 1 else None,
        "ci95": None if margin is None else [max(mean - margin, 0), min(mean + margin, 1)],
    }


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """A combination as a spreadsheet's row, in which no text can pass for a formula."""
    cells = {
        name: f"'{value}" if str(value)[0] in "=+-@" and not _is_number(value) else value
        for name, value in row["settings"].items()
    }
    for name, key, interval in (("score", "mean", "ci95"), ("behind", "behind", "behind_ci95")):
        low, high = row[interval] or (None, None)
        cells |= {name: row[key], f"{name}_ci95_low": low, f"{name}_ci95_high": high}
    cells |= {f"seed_{s}": score for s, score in zip(row["seeds"], row["scores"], strict=True)}
    return cells | {"diverged": bool(row["diverged"]), "folder": row["folder"]}


def _is_number(value: Any) -> bool:
    return str(value).lstrip("+-").replace(".", "", 1).isdecimal()
