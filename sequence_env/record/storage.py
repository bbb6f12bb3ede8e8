"""Records in files: one as JSON, or many as JSON Lines."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sequence_env.errors import RecordError
from sequence_env.game import Game
from sequence_env.record.one_record import Record, dumps
from sequence_env.record_format.text import read_record, split_records
from sequence_env.support.files import user_path, write_atomically


class RecordFile:
    """The records of a file, numbered from 0, with only one in memory at a time.

    The file holds one record, or many one after another, as JSON Lines do. `len` counts them
    without replaying any, and iterating gives each `Record` in turn. Every call reads the file
    afresh, and so may raise `OSError`.

    Args:
        source: A path, or the content of a file.
        name: What errors call the content, where there is no path.

    Attributes:
        name: The file's name, without its folder.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> save_games("many.jsonl", (Game(load_rules("kids"), seed) for seed in range(5)))
        >>> file = RecordFile("many.jsonl")
        >>> len(file), file.game(3).seed
        (5, 3)
    """

    def __init__(self, source: str | os.PathLike[str] | bytes, name: str = "record") -> None:
        self._source = source if isinstance(source, bytes) else user_path(source)
        self._place = name if isinstance(source, bytes) else str(source)
        self.name = name if isinstance(source, bytes) else Path(source).name
        self._latest: tuple[int, Record] | None = None

    def __len__(self) -> int:
        return sum(1 for _ in self._texts())

    def __iter__(self) -> Iterator[Record]:
        return (_replay(f"{self._place}, line {line}", text) for line, text in self._texts())

    def each(self) -> Iterator[Record | RecordError]:
        """Go through the file, past any damaged games.

        Yields:
            For each game in turn its `Record`, or the error that says why it cannot be replayed.
        """
        for number, (_, text) in enumerate(self._texts()):
            try:
                yield _replay(f"{self._place}, game {number}", text)
            except RecordError as error:
                yield error

    def game(self, number: int) -> Game:
        """The game of `record(number)`.

        Args:
            number: From 0, as the arena counts its games.

        Returns:
            A game of the caller's own, to play on in.

        Raises:
            RecordError: As `record` does.
        """
        return self.record(number).game

    def record(self, number: int) -> Record:
        """One record. The others are not replayed, so they may be damaged.

        Args:
            number: From 0, as the arena counts its games.

        Returns:
            The game, and who sat where.

        Raises:
            RecordError: If there is no such record, or it cannot be replayed.
        """
        latest = self._latest
        if latest is None or latest[0] != number:
            latest = self._latest = number, self._find(number)
        return Record(latest[1].game.clone(), latest[1].seats)

    def _find(self, number: int) -> Record:
        cause = "the record is empty"
        for count, (_, text) in enumerate(self._texts()):
            if count == number:
                return _replay(f"{self._place}, game {number}", text)
            cause = f"there is no game {number}; the last is {count}"
        raise RecordError(f"{self._place}: {cause}")

    def _texts(self) -> Iterator[tuple[int, str]]:
        return split_records(self._source, self._place)


def _replay(place: str, text: str) -> Record:
    return Record(*read_record(Game, text, place))


def save_game(path: str | os.PathLike[str], game: Game | Record) -> None:
    """Write one record, laid out for people to read, as `Game.save` does.

    Args:
        path: The file, which is replaced in one step.
        game: A game, or a `Record`, which also names who sat where.

    Raises:
        OSError: If the file cannot be written.
    """
    write_atomically(path, dumps(game, pretty=True))


def save_games(path: str | os.PathLike[str], games: Iterable[Game | Record]) -> None:
    """Write JSON Lines, one record a line.

    Args:
        path: The file. It is replaced only once all games are written.
        games: Games, or `Record`s, which also name who sat where. A generator is never held whole.

    Raises:
        OSError: If the file cannot be written.
        TypeError: If one of `games` is neither.
    """
    write_atomically(path, (dumps(game) + "\n" for game in games))


def load_games(path: str | os.PathLike[str]) -> list[Game]:
    """All games of a file.

    Args:
        path: JSON Lines from `save_games`, or one record from `Game.save`.

    Returns:
        The games, in the file's order.

    Raises:
        RecordError: With the line and the cause, if a record cannot be replayed.
        OSError: If the file cannot be read.
    """
    return list(iter_games(path))


def iter_games(path: str | os.PathLike[str]) -> Iterator[Game]:
    """The games of a file, with one in memory at a time.

    Args:
        path: JSON Lines from `save_games`, or one record from `Game.save`.

    Returns:
        An iterator over the games, in the file's order.

    Raises:
        RecordError: With the line and the cause, on reaching a record that cannot be replayed.
        OSError: If the file cannot be read.
    """
    return (record.game for record in RecordFile(path))
