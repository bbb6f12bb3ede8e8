"""Finished games on disk: what a resumed tournament starts from, and what exports are made of."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sequence_agents.arena.played import Fault, Played
from sequence_env.errors import InputError

_APPLICATION, VERSION = 0x53455141, 1  # "SEQA", in the SQLite header
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
CREATE TABLE settings (json TEXT);
CREATE TABLE games (first INTEGER PRIMARY KEY, stop INTEGER, outcomes, actions, notes);
COMMIT;
"""


class JournalInUse(OSError):
    pass


class Journal:
    """An SQLite file, locked while it is open. Without a path it is a temporary one."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with self._explaining():
            self._file = sqlite3.connect(path or "", timeout=0, isolation_level=None)
        try:
            with self._explaining():
                self._claim()
        except BaseException:
            self._file.close()
            raise

    def _claim(self) -> None:
        self._file.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
        if not self._value("SELECT count(*) FROM sqlite_master"):
            self._file.executescript(_SCHEMA)
        if self._value("PRAGMA application_id") != _APPLICATION:
            raise InputError(f"{self.path} is not a tournament's journal")
        if self._value("PRAGMA user_version") != VERSION:
            raise InputError(f"{self.path} was written by another version of sequence-env")

    @property
    def games(self) -> int:
        return int(self._value("SELECT total(stop - first) FROM games"))

    @property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(self._value("SELECT json FROM settings") or "{}"))

    def start_afresh(self, settings: dict[str, Any]) -> None:
        with self._explaining():
            self._file.execute("BEGIN")
            self._file.execute("DELETE FROM games")
            self._file.execute("DELETE FROM settings")
            self._file.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])
            self._file.execute("COMMIT")

    def add(self, played: Played) -> None:
        notes = json.dumps([played.faults, played.thinking, played.moves, played.seconds])
        row = (played.first, played.games.stop, played.packed_outcomes, played.packed_actions)
        with self._explaining():
            self._file.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?)", (*row, notes))

    def read(self, first: int = 0) -> Iterator[Played]:
        """The games from `first` on, in order, as far as the first that is missing."""
        query = "SELECT stop, outcomes, actions, notes FROM games WHERE first = ?"
        while row := self._row(query, first):
            stop, outcomes, actions, notes = row
            faults, *timing = json.loads(notes)
            yield Played(first, outcomes, actions, [Fault(*fault) for fault in faults], *timing)
            first = stop

    def gaps(self, total: int) -> list[range]:
        """The games that are yet to be played."""
        gaps, reached = [], 0
        with self._explaining():
            for first, stop in self._file.execute("SELECT first, stop FROM games ORDER BY first"):
                if first > reached:
                    gaps.append(range(reached, first))
                reached = stop
        return [*gaps, range(reached, total)]

    def close(self, *, finished: bool) -> None:
        """The file stays only if it holds games that have not reached the outputs."""
        with suppress(OSError, ValueError):
            finished = finished or not self.games
        self._file.close()
        if finished and self.path is not None:
            self.path.unlink(missing_ok=True)

    def _row(self, query: str, *values: Any) -> Any:
        with self._explaining():
            return self._file.execute(query, values).fetchone()

    def _value(self, query: str) -> Any:
        return (self._row(query) or [None])[0]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = self.path or "in the temporary folder"
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise JournalInUse(f"a running tournament is using the journal {name}") from None
            if isinstance(error, sqlite3.OperationalError):
                raise OSError(f"cannot write the journal {name}: {error}") from None
            raise InputError(f"the journal {name} is damaged ({error}); delete it") from None
