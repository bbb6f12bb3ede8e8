"""Finished games on disk: what a resumed tournament or a league starts from, and what exports are
made of.

Games are stored under their fixture's key and numbered within it, so they mean the same whoever
else plays.
"""

from __future__ import annotations

import json
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from sequence_agents.arena.played import Played
from sequence_env.errors import InputError

_APPLICATION, VERSION = 0x53455141, 3  # "SEQA", in the SQLite header
_TABLES = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE IF NOT EXISTS settings (json TEXT)",
    "CREATE TABLE pieces"
    " (fixture TEXT, first, stop, outcomes, actions, notes, PRIMARY KEY (fixture, first))",
    "CREATE TABLE luck"
    " (fixture TEXT, first, value TEXT, luck, PRIMARY KEY (fixture, first, value))",
)
_NO_WRITING = {
    *(sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_LOCKED),
}
_SHARED_WAIT = 600  # seconds, for another process's single step


class JournalInUse(OSError):
    pass


class Journal:
    """An SQLite file, locked while it is open unless `shared`. Without a path it is temporary."""

    def __init__(self, path: Path | None, *, shared: bool = False) -> None:
        self.path, self._shared = path, shared
        wait = _SHARED_WAIT if shared else 0
        with self._explaining():
            self._file = sqlite3.connect(path or "", timeout=wait, isolation_level=None)
        try:
            with self._explaining():
                self._claim()
        except BaseException:
            self._file.close()
            raise

    def _claim(self) -> None:
        if not self._shared:
            self._file.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        if self._is_empty:
            with self._step():
                for statement in _TABLES if self._is_empty else ():  # Another may have been first.
                    self._file.execute(statement)
        if self._value("PRAGMA application_id") != _APPLICATION:
            raise InputError(f"{self.path} is not a tournament's journal")
        if self._value("PRAGMA user_version") not in range(1, VERSION + 1):
            raise InputError(f"{self.path} was written by a newer version of sequence-env")

    @property
    def is_old(self) -> bool:
        """Of format 1, whose games `old_pieces` alone can read."""
        return bool(self._value("PRAGMA user_version") == 1)

    @property
    def games(self) -> int:
        table = "games" if self.is_old else "pieces"
        return int(self._value(f"SELECT total(stop - first) FROM {table}"))

    @property
    def settings(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._value("SELECT json FROM settings") or "{}"))
        except (json.JSONDecodeError, TypeError) as error:
            raise self._damaged(error) from None

    def start_afresh(self, pieces: Iterable[tuple[str, Played]] = ()) -> None:
        """Hold just these games, each with its fixture's key."""
        with self._step():
            for table in ("games", "pieces", "luck"):
                self._file.execute(f"DROP TABLE IF EXISTS {table}")
            for statement in _TABLES:
                self._file.execute(statement)
            for fixture, played in pieces:
                self._insert(fixture, played)

    def save_settings(self, settings: dict[str, Any]) -> None:
        with self._step():
            self._file.execute(f"PRAGMA user_version = {VERSION}")
            self._file.execute("DELETE FROM settings")
            self._file.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])

    def old_pieces(self) -> Iterator[Played]:
        """Format 1's games, which are numbered through the whole tournament."""
        query = "SELECT first, outcomes, actions, notes FROM games WHERE first > ? ORDER BY first"
        first = -1
        while row := self._row(f"{query} LIMIT 1", first):
            first = row[0]
            yield self._unpack(*row)

    def add(self, fixture: str, played: Played, value: str | None = None) -> None:
        """Keep the games, and their luck as measured by the value with that digest."""
        with self._step():
            self._insert(fixture, played)
            if value and played.packed_luck:
                self.add_luck(fixture, played, value)

    def add_luck(self, fixture: str, played: Played, value: str) -> None:
        row = (fixture, played.first, value, played.packed_luck)
        with self._explaining():
            self._file.execute("INSERT OR IGNORE INTO luck VALUES (?, ?, ?, ?)", row)

    def read(self, fixture: str, first: int = 0, value: str | None = None) -> Iterator[Played]:
        """The games from `first` on, in order, as far as the first that is missing."""
        where = "WHERE fixture = ? AND first = ?"
        query = f"SELECT first, outcomes, actions, notes FROM pieces {where}"
        while row := self._row(query, fixture, first):
            luck = self._row(f"SELECT luck FROM luck {where} AND value = ?", fixture, first, value)
            played = self._unpack(*row)._replace(packed_luck=luck[0] if luck else b"")
            yield played
            first = played.games.stop

    def pieces(self) -> Iterator[tuple[str, Played]]:
        """All of them, each with its fixture's key."""
        query = "SELECT fixture, first, outcomes, actions, notes FROM pieces"
        return ((key, self._unpack(*row)) for key, *row in self._file.execute(query))

    def gaps(self, fixture: str, games: int) -> list[range]:
        """Those of the first `games` that are yet to be played."""
        query = "SELECT first, stop FROM pieces WHERE fixture = ? ORDER BY first"
        gaps, reached = [], 0
        with self._explaining():
            for first, stop in self._file.execute(query, [fixture]):
                if first > reached:
                    gaps.append(range(reached, min(first, games)))
                reached = stop
        return list(filter(None, [*gaps, range(reached, games)]))

    def reached(self, fixture: str) -> int:
        """How many games it has before the first that is missing."""
        return self.gaps(fixture, sys.maxsize)[0].start

    def close(self, *, delete: bool = False) -> None:
        self._file.close()  # First, as Windows deletes no open file.
        if delete and self.path is not None:
            try:
                self.path.unlink(missing_ok=True)
            except PermissionError:  # Another program has it open. Empty, it is in nobody's way.
                with suppress(OSError):
                    self.path.write_bytes(b"")

    @property
    def _is_empty(self) -> bool:
        return not self._value("SELECT count(*) FROM sqlite_master")

    def _insert(self, fixture: str, played: Played) -> None:
        notes = json.dumps([played.faults, played.thinking, played.moves, played.seconds])
        row = (played.first, played.games.stop, played.packed_outcomes, played.packed_actions)
        self._file.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?)", (fixture, *row, notes))

    def _unpack(self, first: int, outcomes: bytes, actions: bytes, notes: str) -> Played:
        try:
            played = msgspec.convert((first, outcomes, actions, *json.loads(notes)), Played)
            if not played.games or len(played.actions) not in (0, played.outcomes["moves"].sum()):
                raise ValueError("the moves do not fit the games")
        except (ValueError, TypeError, msgspec.ValidationError) as error:
            raise self._damaged(error) from None
        return played

    def _row(self, query: str, *values: Any) -> Any:
        with self._explaining():
            return self._file.execute(query, values).fetchone()

    def _value(self, query: str) -> Any:
        return (self._row(query) or [None])[0]

    @contextmanager
    def _step(self) -> Iterator[None]:
        """All that the block writes is kept, or none of it."""
        with self._explaining(), self._file:
            self._file.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = self.path or "in the temporary folder"
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise JournalInUse(f"a running tournament is using the journal {name}") from None
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_WRITING:
                raise OSError(f"cannot write the journal {name}: {error}") from None
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> InputError:
        cure = "restore a copy of it" if self._shared else "delete it"
        return InputError(f"the journal {self.path} is damaged ({error}); {cure}")
