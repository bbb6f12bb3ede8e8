"""Finished games on disk: what a resumed tournament or a league starts from, and what exports are
made of.

Games are stored under their fixture's key and numbered within it, so they mean the same whoever
else plays.
"""

from __future__ import annotations

import json
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Fault, Played
from sequence_env.errors import InputError

_APPLICATION, VERSION = 0x53455141, 2  # "SEQA", in the SQLite header
_TABLES = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
    "CREATE TABLE IF NOT EXISTS settings (json TEXT)",
    "CREATE TABLE pieces"
    " (fixture TEXT, first, stop, outcomes, actions, notes, PRIMARY KEY (fixture, first))",
    "CREATE TABLE luck"
    " (fixture TEXT, first, value TEXT, luck, PRIMARY KEY (fixture, first, value))",
)
_SHARED_WAIT = 600  # seconds, for another process's single step


class JournalInUse(OSError):
    pass


def within_fixture(plan: Plan, played: Played) -> tuple[int, Played]:
    """The place of the games' fixture, and the games as a plan of that fixture alone has them."""
    index, first = divmod(played.first, plan.games)
    entrants = plan.fixtures[index].owners
    return index, played._replace(
        first=first,
        faults=[fault._replace(game=fault.game % plan.games) for fault in played.faults],
        thinking=[played.thinking[entrant] for entrant in entrants],
        moves=[played.moves[entrant] for entrant in entrants],
    )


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
        if self._value("PRAGMA user_version") not in (1, VERSION):
            raise InputError(f"{self.path} was written by a newer version of sequence-env")

    @property
    def is_old(self) -> bool:
        """Of format 1. Only its settings and its number of games can be read before `upgrade`."""
        return bool(self._value("PRAGMA user_version") == 1)

    @property
    def games(self) -> int:
        table = "games" if self.is_old else "pieces"
        return int(self._value(f"SELECT total(stop - first) FROM {table}"))

    @property
    def settings(self) -> dict[str, Any]:
        return dict(json.loads(self._value("SELECT json FROM settings") or "{}"))

    def start_afresh(self, settings: dict[str, Any]) -> None:
        with self._step():
            for table in ("games", "pieces", "luck"):
                self._file.execute(f"DROP TABLE IF EXISTS {table}")
            self._lay_out(settings)

    def upgrade(self, settings: dict[str, Any], pieces: Iterator[tuple[str, Played]]) -> None:
        """Store these settings and, in place of `old_pieces`, these games."""
        with self._step():
            self._lay_out(settings)
            for fixture, played in pieces:
                self._insert(fixture, played)
            self._file.execute("DROP TABLE games")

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

    def holds(self, fixture: str) -> bool:
        return bool(self._row("SELECT 1 FROM pieces WHERE fixture = ? LIMIT 1", fixture))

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

    def _lay_out(self, settings: dict[str, Any]) -> None:
        for statement in _TABLES:
            self._file.execute(statement)
        self._file.execute("DELETE FROM settings")
        self._file.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])

    def _insert(self, fixture: str, played: Played) -> None:
        notes = json.dumps([played.faults, played.thinking, played.moves, played.seconds])
        row = (played.first, played.games.stop, played.packed_outcomes, played.packed_actions)
        self._file.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?)", (fixture, *row, notes))

    @staticmethod
    def _unpack(first: int, outcomes: bytes, actions: bytes, notes: str) -> Played:
        faults, *timing = json.loads(notes)
        return Played(first, outcomes, actions, [Fault(*fault) for fault in faults], *timing)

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
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise JournalInUse(f"a running tournament is using the journal {name}") from None
            if isinstance(error, sqlite3.OperationalError):
                raise OSError(f"cannot write the journal {name}: {error}") from None
            cure = "restore a copy of it" if self._shared else "delete it"
            raise InputError(f"the journal {name} is damaged ({error}); {cure}") from None
