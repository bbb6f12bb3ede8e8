"""The files that a tournament writes: checked before the first game, written after the last."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sequence_agents.arena.arrays import write_arrays
from sequence_agents.arena.result import Result
from sequence_agents.arena.runner import Runner
from sequence_agents.arena.tally import Tally, first_games
from sequence_env.errors import InputError
from sequence_env.record import Record, Seat, save_game, save_games
from sequence_env.support.files import FileInUse, write_atomically

_KINDS = {
    "json": "result",
    "csv": "CSV of a result",
    "html": "report",
    "records": "file of records",
    "arrays": "file of arrays",
}


@dataclass(frozen=True)
class Outputs:
    files: dict[str, Path]  # by the keys of `_KINDS`
    games: dict[int, Path] = field(default_factory=dict)  # single records, by game number

    @property
    def paths(self) -> list[Path]:
        return [*self.files.values(), *self.games.values()]

    @property
    def kinds(self) -> list[tuple[str, Path]]:
        """For `check_outputs`."""
        records = (("record", path) for path in self.games.values())
        return [*((_KINDS[key], path) for key, path in self.files.items()), *records]

    @property
    def need_moves(self) -> bool:
        return bool(self.games or self.files.keys() & {"records", "arrays"})

    def write(
        self, result: Result, tallies: Sequence[Tally], runner: Runner, say: Callable[[str], None]
    ) -> None:
        """One that another program holds open is left beside its place, and the rest go on."""
        texts = {"json": result.to_json, "csv": result.to_csv, "html": result.to_html}
        for kind, path in self.files.items():
            with _warning_if_in_use(say):
                if kind in texts:
                    write_atomically(path, texts[kind]().encode(errors="backslashreplace"))
                elif kind == "records":
                    save_games(path, (record for tally in tallies for record in _records(tally)))
                else:
                    write_arrays(path, result, tallies, runner)
        for number, path in self.games.items():
            for tally, first in zip(tallies, first_games(tallies), strict=True):
                if 0 <= number - first < tally.games:
                    with _warning_if_in_use(say):
                        save_game(path, next(_records(tally, only=number - first)))
                    break
            else:
                counted = sum(tally.games for tally in tallies)
                raise InputError(f"there is no game {number}: play ended after {counted} games")


def _records(tally: Tally, only: int | None = None) -> Iterator[Record]:
    for played in tally.counted():
        numbers = [number for number in played.games if only in (None, number)]
        for number, game in zip(
            numbers, played.rebuild(tally.terms.rules, tally.fixture, only), strict=True
        ):
            yield Record(game, [Seat(tally.names[bot]) for bot in tally.fixture.seating(number)])


@contextlib.contextmanager
def _warning_if_in_use(say: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except FileInUse as error:
        say(str(error))
