"""A run's folder. One file holds its state; all the others are written again from that."""

import csv
import io
import json
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

import sequence_env
from sequence_agents.network.weights import BEST, LATEST
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.curves import draw_curves
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically
from sequence_env.variants import rules_to_dict

FORMAT = 1
STATE, SUMMARY, SETTINGS_FILE = "resume.safetensors", "run.json", "settings.toml"
LOG, CURVE, TENSORBOARD, _LOCK = "progress.csv", "curve.png", "tensorboard", ".lock"
_FILES = (BEST, LATEST, SUMMARY, SETTINGS_FILE, LOG, CURVE, STATE)
_COLUMNS = (
    *("steps", "seconds", "score", "ci95_low", "ci95_high", "learning_rate", "value_loss"),
    *("explained_variance", "approx_kl", "clip_fraction", "entropy"),
)
_LIBRARIES = ("numba", "numpy", "torch", "stable-baselines3", "sb3-contrib")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._rows_logged: int | None = None

    @property
    def has_run(self) -> bool:
        return (self.path / STATE).is_file()

    @property
    def is_empty(self) -> bool:
        """Hidden files aside, such as the lock or what a killed write left."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"'{self.path}' is a file, and a run needs a folder")
        return not any(self.path.glob("[!.]*"))

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Make the folder, and keep other processes out of it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.path / _LOCK, timeout=0).acquire()
        except Timeout:
            raise InputError(f"another process is training in '{self.path}'") from None
        except OSError as error:
            raise OSError(f"cannot write to '{self.path}': {error.strerror}") from None
        with lock:
            for partial in self.path.glob(".*.partial"):
                partial.unlink()
            yield

    def erase(self) -> None:
        """Remove a run's own files and no others."""
        shutil.rmtree(self.path / TENSORBOARD, ignore_errors=True)
        for name in _FILES:
            (self.path / name).unlink(missing_ok=True)

    def load(self) -> Checkpoint:
        return Checkpoint.decode((self.path / STATE).read_bytes(), self.path / STATE)

    def save(self, state: Checkpoint) -> None:
        write_atomically(self.path / STATE, state.encode())
        write_atomically(self.path / SETTINGS_FILE, _settings_text(state))
        if not state.history:
            return
        state.latest_weights().save(self.path / LATEST)
        write_atomically(self.path / SUMMARY, json.dumps(summarise(state), indent=2) + "\n")
        if self._rows_logged != len(state.history):
            state.best_weights().save(self.path / BEST)
            write_atomically(self.path / LOG, _log_text(state))
            write_atomically(self.path / CURVE, draw_curves([state]))
            self._log_to_tensorboard(state.history)
            self._rows_logged = len(state.history)

    def _log_to_tensorboard(self, history: list[dict[str, Any]]) -> None:
        from torch.utils.tensorboard import SummaryWriter

        if self._rows_logged is None:  # An earlier process may have logged more or less than this.
            shutil.rmtree(self.path / TENSORBOARD, ignore_errors=True)
        with SummaryWriter(str(self.path / TENSORBOARD)) as writer:
            for row in history[self._rows_logged :]:
                for name in row.keys() - {"steps"}:
                    group = "evaluation" if name.startswith(("score", "ci95")) else "train"
                    writer.add_scalar(f"{group}/{name}", row[name], row["steps"])


def summarise(state: Checkpoint) -> dict[str, Any]:
    """All that reproduces the run, and what it cost."""
    settings = state.settings
    league = f"self-play, and {settings.league_share:.0%} of games against its past versions"
    self_play = league if settings.league_size and settings.league_share else "self-play"
    return {
        "format": FORMAT,
        "commands": state.commands,
        "finished": state.is_finished,
        "seed": settings.seed,
        "opponents": settings.opponent or self_play,
        "steps": state.steps,
        "seconds": round(state.seconds, 1),
        "cpu_seconds": round(state.cpu_seconds, 1),
        "scored_against": settings.yardstick,
        "best": state.best_row,
        "latest": state.history[-1],
        "settings": settings.as_dict(),
        "rules": rules_to_dict(state.rules),
        "versions": {"sequence-env": sequence_env.__version__, "python": platform.python_version()}
        | {library: version(library) for library in _LIBRARIES},
    }


def _settings_text(state: Checkpoint) -> str:
    document = {"format": FORMAT, **state.settings.as_dict(), **_rules_keys(state.rules)}
    return "# Repeat this run with: sequence train --config FILE --out FOLDER\n" + tomli_w.dumps(
        document
    )


def _rules_keys(rules: Rules) -> dict[str, Any]:
    """A built-in variant by its name; any other rules in full, so that they need no other file."""
    if rules.name in sequence_env.builtin_variants():
        table = {"variant": rules.name, "players": rules.players, "teams": rules.teams}
        try:
            if (
                sequence_env.load_rules(rules.name, players=rules.players, teams=rules.teams)
                == rules
            ):
                return table
        except sequence_env.RulesError:
            pass
    return {"variant": rules_to_dict(rules)}


def _log_text(state: Checkpoint) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [*_COLUMNS, "format"], lineterminator="\n")
    writer.writeheader()
    for row in state.history:
        writer.writerow({name: round(value, 7) for name, value in row.items()} | {"format": FORMAT})
    return text.getvalue()
