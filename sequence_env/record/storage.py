"""Records in files: one as JSON, or many as JSON Lines."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from sequence_env.errors import RecordError
from sequence_env.game import Game
from sequence_env.record.text import dumps, loads
from sequence_env.support.files import text_encoding, write_atomically

MAX_RECORD = 2**24  # characters, about half a million moves
_TOO_LONG = f"one record holds at most {MAX_RECORD:,} characters"
_OPENS = re.compile("\ufeff?{")  # only a record's own brace stands at the start of a line


class RecordFile:
    """The games of a file or an upload, numbered from 0. One is in memory at a time."""

    def __init__(self, source: str | os.PathLike[str] | bytes, name: str = "record") -> None:
        self._source = source if isinstance(source, bytes) else os.path.expanduser(source)  # noqa: PTH111
        self._place = name if isinstance(source, bytes) else str(source)
        self.name = name if isinstance(source, bytes) else Path(source).name
        self._latest: tuple[int, Game] | None = None

    def __len__(self) -> int:
        return sum(1 for _ in self._texts())

    def __iter__(self) -> Iterator[Game]:
        return (_replay(f"{self._place}, line {line}", text) for line, text in self._texts())

    def game(self, number: int) -> Game:
        """Only this game is replayed."""
        if (latest := self._latest) and latest[0] == number:
            return latest[1]
        cause = "the record is empty"
        for count, (_, text) in enumerate(self._texts()):
            if count == number:
                latest = self._latest = number, _replay(f"{self._place}, game {number}", text)
                return latest[1]
            cause = f"there is no game {number}; the last is {count}"
        raise RecordError(f"{self._place}: {cause}")

    def _texts(self) -> Iterator[tuple[int, str]]:
        """Each record's first line and its text. A damaged one leaves the others their numbers."""
        source, first, text = self._source, 0, ""
        raw = io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source)
        binary = io.BufferedReader(raw)
        with io.TextIOWrapper(binary, text_encoding(binary.peek(4)), errors="replace") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_RECORD + 1), ""), 1):
                if text and _OPENS.match(line) and not text.rstrip().endswith(":"):
                    yield first, text
                    text = ""
                first = first if text else number
                text += line if text or line.strip() else ""
                if len(text) > MAX_RECORD:
                    raise RecordError(f"{self._place}, line {first}: {_TOO_LONG}")
                if first == number and line.count("{") == line.count("}") > 0:
                    yield first, text
                    text = ""
        if text:
            yield first, text


def _replay(place: str, text: str) -> Game:
    try:
        return loads(text)
    except RecordError as error:
        raise RecordError(f"{place}: {error}") from None


def save_game(path: str | os.PathLike[str], game: Game) -> None:
    write_atomically(path, dumps(game, pretty=True))


def load_game(path: str | os.PathLike[str]) -> Game:
    # Two are enough for `loads` to say that there are many.
    return _replay(str(path), "".join(text for _, text in islice(RecordFile(path)._texts(), 2)))


def save_games(path: str | os.PathLike[str], games: Iterable[Game]) -> None:
    """Write JSON Lines, one game a line. The file is replaced only once all are written."""
    write_atomically(path, (dumps(game) + "\n" for game in games))


def load_games(path: str | os.PathLike[str]) -> list[Game]:
    """The games of a JSON Lines file, or the one game of a file from `Game.save`."""
    return list(iter_games(path))


def iter_games(path: str | os.PathLike[str]) -> Iterator[Game]:
    """As `load_games`, but with one game in memory at a time."""
    return iter(RecordFile(path))
