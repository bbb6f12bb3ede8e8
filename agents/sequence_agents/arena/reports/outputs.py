"""The files that a tournament writes: checked before the first game, written after the last."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.reports.arrays import write_arrays
from sequence_agents.arena.result import Result
from sequence_agents.arena.store.journal import Journal
from sequence_env.errors import InputError
from sequence_env.record import save_games
from sequence_env.support.files import write_atomically

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Outputs:
    files: dict[str, Path]  # by kind: json, csv, html, records or arrays
    games: dict[int, Path] = field(default_factory=dict)  # single records, by game number

    @property
    def paths(self) -> list[Path]:
        return [*self.files.values(), *self.games.values()]

    @property
    def need_moves(self) -> bool:
        return bool(self.games or self.files.keys() & {"records", "arrays"})

    def write(self, plan: Plan, result: Result, journal: Journal, counted: int) -> None:
        texts = {"json": result.to_json, "csv": result.to_csv, "html": result.to_html}
        for kind, path in self.files.items():
            if kind in texts:
                write_atomically(path, texts[kind]().encode(errors="backslashreplace"))
        if "records" in self.files:
            games = (game for part in _counted(journal, counted) for game in part.rebuild(plan))
            save_games(self.files["records"], games)
        if "arrays" in self.files:
            write_arrays(self.files["arrays"], plan, lambda: _counted(journal, counted))
        for number, path in self.games.items():
            if number >= counted:
                raise InputError(f"there is no game {number}: the test ended after {counted} games")
            played = next(played for played in journal.read() if number in played.games)
            next(played.rebuild(plan, only=number)).save(path)


def as_path(path: PathLike) -> Path:
    if not os.fspath(path):
        raise InputError("an output path is empty")
    path = Path(path).expanduser()
    return path.resolve() if path.is_symlink() else path  # A link stays, and its file is replaced.


def check_paths(outputs: Iterable[Path], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    taken = {Path(path).resolve(): "one of the tournament's inputs" for path in inputs}
    for path in outputs:
        if use := taken.get(path.resolve()):
            raise InputError(f"cannot write {path}: it is {use}")
        taken[path.resolve()] = "named for two outputs"
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a file")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


def _counted(journal: Journal, counted: int) -> Iterator[Played]:
    """The games in the result. Workers may have played on after a sequential test decided."""
    for played in journal.read():
        if played.first >= counted:
            return
        outcomes = played.outcomes[: counted - played.first]
        actions = played.actions[: int(outcomes["moves"].sum())]
        yield played._replace(packed_outcomes=outcomes.tobytes(), packed_actions=actions.tobytes())
