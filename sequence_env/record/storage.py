"""Records in files: one as JSON, or many as JSON Lines."""

import io
import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from sequence_env.errors import RecordError
from sequence_env.game import Game
from sequence_env.record.text import dumps, loads
from sequence_env.support.files import text_encoding, write_atomically

MAX_RECORD = 2**24  # characters, about half a million moves


def save_game(path: str | os.PathLike[str], game: Game) -> None:
    write_atomically(path, dumps(game, pretty=True))


def load_game(path: str | os.PathLike[str]) -> Game:
    with _open(path) as file:
        return _load(str(path), file.read(MAX_RECORD + 1))


def save_games(path: str | os.PathLike[str], games: Iterable[Game]) -> None:
    """Write JSON Lines, one game a line. The file is replaced only once all are written."""
    write_atomically(path, (dumps(game) + "\n" for game in games))


def load_games(path: str | os.PathLike[str]) -> list[Game]:
    """The games of a JSON Lines file, or the one game of a file from `Game.save`."""
    return list(iter_games(path))


def iter_games(path: str | os.PathLike[str]) -> Iterator[Game]:
    """As `load_games`, but with one game in memory at a time."""
    with _open(path) as file:
        started = False
        for number, line in enumerate(iter(partial(file.readline, MAX_RECORD + 1), ""), start=1):
            if line.strip() == "{" and not started:  # one record, laid out over many lines
                yield _load(str(path), line + file.read(MAX_RECORD))
            elif line.strip():
                started = True
                yield _load(f"{path}, line {number}", line)


def _open(path: str | os.PathLike[str]) -> io.TextIOWrapper:
    file = Path(path).open("rb")  # noqa: SIM115
    return io.TextIOWrapper(file, text_encoding(file.peek(4)), errors="replace")


def _load(place: str, text: str) -> Game:
    try:
        if len(text) > MAX_RECORD:
            raise RecordError(f"one record holds at most {MAX_RECORD:,} characters")
        return loads(text)
    except RecordError as error:
        raise RecordError(f"{place}: {error}") from None
