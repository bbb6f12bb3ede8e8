"""A run's folder. One file holds its state; all the others are written again from that."""

import contextlib
import csv
import io
import json
import platform
import shutil
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout

import sequence_env
from sequence_agents.network.weights import BEST, ENVIRONMENT_VERSION, LATEST
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.curves import draw_curves
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.files import FileInUse, write_atomically
from sequence_env.support.software import software
from sequence_env.variants import rules_to_dict

FORMAT = 1
STATE, SUMMARY, SETTINGS_FILE = "resume.safetensors", "run.json", "settings.toml"
LOG, CURVE, TENSORBOARD, _LOCK = "progress.csv", "curve.png", "tensorboard", ".lock"
SEEDS, SWEEP, TABLE = "seeds.json", "sweep.json", "sweep.csv"  # in a folder of several runs
# Those that mark a folder as training's come last, and are erased last.
_FILES = (BEST, LATEST, SUMMARY, SETTINGS_FILE, LOG, TABLE, CURVE, STATE, SEEDS, SWEEP)
_COLUMNS = (
    *("steps", "seconds", "score", "ci95_low", "ci95_high", "learning_rate", "value_loss"),
    *("explained_variance", "approx_kl", "clip_fraction", "entropy"),
)
_LIBRARIES = ("numba", "numpy", "torch", "stable-baselines3", "sb3-contrib")


class RunFolder:
    """The folder of one run, or one that has folders of runs in it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._rows_logged: int | None = None

    @property
    def has_run(self) -> bool:
        """Whether it holds one run, and not several or none."""
        return (self.path / STATE).is_file()

    @property
    def is_empty(self) -> bool:
        """Hidden files aside, such as the lock or what a killed write left."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"'{self.path}' is a file, and a run needs a folder")
        return not any(self.path.glob("[!.]*"))

    @contextlib.contextmanager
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

    @property
    def files(self) -> list[Path]:
        """Those directly in it that training writes."""
        return [self.path / name for name in _FILES]

    def index(self) -> dict[str, Any]:
        """What `sweep.json` or `seeds.json` says of the runs inside, if there is either."""
        for file in filter(Path.is_file, (self.path / SWEEP, self.path / SEEDS)):
            try:
                index = json.loads(file.read_bytes())
                if index["format"] != FORMAT:
                    raise InputError(f"it has format {index['format']}; upgrade sequence-env")
                return {**index, "seeds": [int(seed) for seed in index["seeds"]]}
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"cannot read {file}: {error}") from None
        return {}

    def family(self) -> list["RunFolder"]:
        """This folder and those of its seeds and combinations, but none of the user's own."""
        try:
            listed = {row["folder"] for row in self.index().get("combinations", [])}
        except InputError:
            listed = set()
        inside = [
            RunFolder(path)
            for path in self.path.glob("*")
            if path.name in listed or (path.match("seed-[0-9]*") and (path / STATE).is_file())
        ]
        return [self, *(member for folder in inside for member in folder.family())]

    def check_erasable(self) -> None:
        """Refuse if it has a file that training would replace, and yet did not write."""
        if not (self.has_run or self.index()):
            for path in filter(Path.exists, [*self.files, self.path / TENSORBOARD]):
                raise InputError(
                    f"training would replace '{path}', which is not part of an earlier run; move "
                    "it, or choose another --out"
                )

    def erase(self) -> None:
        """Remove training's own files and no others."""
        shutil.rmtree(self.path / TENSORBOARD, ignore_errors=True)
        for file in self.files:
            is_report = file.suffix in (".csv", ".png")  # Windows removes none that is open.
            with contextlib.suppress(PermissionError if is_report else FileNotFoundError):
                file.unlink(missing_ok=True)

    def remove_if_empty(self) -> None:
        """For a folder that was erased, once its claim has been given up."""
        with contextlib.suppress(OSError):
            if self.is_empty:
                (self.path / _LOCK).unlink(missing_ok=True)
                self.path.rmdir()

    def load(self) -> Checkpoint:
        """The run's state."""
        return Checkpoint.decode((self.path / STATE).read_bytes(), self.path / STATE)

    def save(self, state: Checkpoint) -> None:
        """Write the state, and then everything that follows from it."""
        write_atomically(self.path / STATE, state.encode())
        self.write_report(SETTINGS_FILE, _settings_text(state))
        state.weights(state.latest, state.steps).save(self.path / LATEST)
        self.write_report(SUMMARY, json.dumps(summarise(state), indent=2) + "\n")
        if self._rows_logged != len(state.history):
            state.weights(state.best, state.best_row["steps"]).save(self.path / BEST)
            rows = [{name: round(value, 7) for name, value in row.items()} for row in state.history]
            self.write_report(LOG, csv_text(rows, _COLUMNS))
            self.write_report(CURVE, draw_curves([state]))
            self._log_to_tensorboard(state)
            self._rows_logged = len(state.history)

    def write_report(self, name: str, content: bytes | str) -> None:
        """Write a file for people. Training goes on if one of them has it open, on Windows."""
        try:
            write_atomically(self.path / name, content)
        except FileInUse as error:
            warnings.warn(str(error), stacklevel=2)

    def _log_to_tensorboard(self, state: Checkpoint) -> None:
        """Add the rows that it lacks. The others keep their times."""
        # TensorBoard's own writer, because torch's takes seconds to import.
        from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        if (logged := self._rows_logged) is None:
            files = (self.path / TENSORBOARD).glob("events.*")
            events = (event for file in files for event in LegacyEventFileLoader(str(file)).Load())
            logged = sum(event.HasField("summary") for event in events)
        if logged >= len(state.history):
            return
        with contextlib.closing(EventFileWriter(str(self.path / TENSORBOARD))) as writer:
            for row in state.history[logged:]:
                scored_at = time.time() - (state.seconds - row["seconds"])
                event = Event(wall_time=scored_at, step=row["steps"])
                for name in row.keys() - {"steps"}:
                    group = "evaluation" if name.startswith(("score", "ci95")) else "train"
                    event.summary.value.add(tag=f"{group}/{name}", simple_value=row[name])
                writer.add_event(event)


def summarise(state: Checkpoint) -> dict[str, Any]:
    """All that reproduces the run, and what it cost."""
    settings = state.settings
    league = f"self-play, and {settings.league_share or 0:.0%} of games against its past versions"
    self_play = league if settings.league_size and settings.league_share else "self-play"
    return {
        "format": FORMAT,
        "commands": state.commands,
        "finished": state.is_finished,
        "seed": settings.seed,
        "opponents": settings.opponent or self_play,
        "partner": settings.partner,
        "teacher": settings.teacher,
        "other_rules": state.other_rules or None,
        "steps": state.steps,
        "seconds": round(state.seconds, 1),
        "cpu_seconds": round(state.cpu_seconds, 1),
        "scored_against": settings.yardstick,
        "best": state.best_row,
        "latest": state.history[-1],
        "settings": settings.as_dict(),
        "network_settings": state.options,
        "environment_version": ENVIRONMENT_VERSION,
        "rules": rules_to_dict(state.rules),
        "software": software(),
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


def csv_text(rows: Sequence[Mapping[str, Any]], first: Sequence[str] = ()) -> str:
    """A table of the columns `first`, then any others, and then the format's version."""
    columns = dict.fromkeys([*first, *(name for row in rows for name in row), "format"])
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({**row, "format": FORMAT} for row in rows)
    return text.getvalue()
