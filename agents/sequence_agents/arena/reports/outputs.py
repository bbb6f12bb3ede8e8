"""The files that a tournament writes: checked before the first game, written after the last."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sequence_agents.arena.reports.arrays import write_arrays
from sequence_agents.arena.result import Result
from sequence_agents.arena.tally import Tally, first_games
from sequence_env.errors import InputError
from sequence_env.record import Record, Seat, save_game, save_games
from sequence_env.support.files import FileInUse, user_path, write_atomically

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

    def write(self, result: Result, tallies: Sequence[Tally], say: Callable[[str], None]) -> None:
        """One that another program holds open is left beside its place, and the rest go on."""
        texts = {"json": result.to_json, "csv": result.to_csv, "html": result.to_html}
        for kind, path in self.files.items():
            with _warning_if_in_use(say):
                if kind in texts:
                    write_atomically(path, texts[kind]().encode(errors="backslashreplace"))
                elif kind == "records":
                    save_games(path, (record for tally in tallies for record in _records(tally)))
                else:
                    write_arrays(path, result, tallies)
        for number, path in self.games.items():
            for tally, first in zip(tallies, first_games(tallies), strict=True):
                if 0 <= number - first < tally.games:
                    with _warning_if_in_use(say):
                        save_game(path, next(_records(tally, only=number - first)))
                    break
            else:
                counted = sum(tally.games for tally in tallies)
                raise InputError(f"there is no game {number}: play ended after {counted} games")


def as_path(path: PathLike) -> Path:
    if not os.fspath(path):
        raise InputError("an output path is empty")
    path = user_path(path)
    return path.resolve() if path.is_symlink() else path  # A link stays, and its file is replaced.


def check_paths(
    outputs: Iterable[Path], inputs: Iterable[PathLike], coming: Path | None = None
) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output.

    The folder `coming` is about to be made, if it does not exist.
    """
    taken = {user_path(path).resolve(): "one of the tournament's inputs" for path in inputs}
    for path in outputs:
        if use := taken.get(path.resolve()):
            raise InputError(f"cannot write {path}: it is {use}")
        taken[path.resolve()] = "named for two outputs"
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a file")
        if coming and not coming.exists() and path.parent.resolve() == coming.resolve():
            continue
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


def _records(tally: Tally, only: int | None = None) -> Iterator[Record]:
    for played in tally.counted():
        numbers = [number for number in played.games if only in (None, number)]
        for number, game in zip(numbers, played.rebuild(tally.plan, only), strict=True):
            yield Record(game, [Seat(tally.seat_names[bot]) for bot in tally.plan.seating(number)])


@contextlib.contextmanager
def _warning_if_in_use(say: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except FileInUse as error:
        say(str(error))
