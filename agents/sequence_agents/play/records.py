"""Opening one game of a record file, and saving a game under a new name."""

from __future__ import annotations

import itertools
import re
from pathlib import Path

from sequence_env import Game, RecordError
from sequence_env.errors import InputError
from sequence_env.record import loads
from sequence_env.record.text import decode


class RecordFile:
    """One record, or JSON Lines of many. Only the game that is asked for is replayed."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        text = decode(content).lstrip("\ufeff")
        lines = [line for line in re.split("[\r\n]+", text) if line.strip()]
        one_a_line = bool(lines) and lines[0].rstrip().endswith("}")
        self._records = lines if one_a_line else [text]
        self._latest: tuple[int, Game] | None = None

    @classmethod
    def read(cls, path: Path) -> RecordFile:
        try:
            return cls(path.read_bytes(), path.name)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None

    def __len__(self) -> int:
        return len(self._records)

    def game(self, number: int) -> Game:
        """Counted from 0, as the arena counts."""
        if not 0 <= number < len(self):
            raise InputError(f"{self.name} has no game {number}; its last is {len(self) - 1}")
        latest = self._latest
        if latest is None or latest[0] != number:
            try:
                latest = self._latest = number, loads(self._records[number])
            except RecordError as error:
                place = f"{self.name}, game {number}" if len(self) > 1 else self.name
                raise RecordError(f"{place}: {error}") from None
        return latest[1]


def file_stem(game: Game) -> str:
    """The variant's name, as far as it is safe in a file's name on any system."""
    return "-".join(re.findall("[a-z0-9]+", game.rules.name.lower()))[:40] or "game"


def save_under_new_name(game: Game, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"{file_stem(game)}-{number}.json" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    game.save(path)
    return path
