"""A league's folder: who has entered, in league.json, and their games, in a journal.

The list is replaced in one step, and only by the holder of the folder's lock. Readers take no lock.
"""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sequence_agents.arena.documents import read_document
from sequence_agents.arena.identity import Entry
from sequence_agents.arena.journal import Journal
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically

FORMAT, VERSION = "sequence-env league", 2
FILES = LIST, GAMES, LOCK = "league.json", "games.sqlite", "writer.lock"


@dataclass
class Roster:
    """All of league.json. An entry's place keys its games, so none is ever removed."""

    rules: dict[str, Any]
    seed: int
    move_timeout: float | None
    entries: list[Entry]
    # What the latest command played for, and a newcomer plays for unless told otherwise.
    games: int | None = None
    precision: float | None = None
    remove_luck: bool = False
    luck_value: str | None = None
    stored_games: int = 0  # The journal holds at least these.

    def save(self, folder: Path) -> None:
        document = {"format": FORMAT, "version": VERSION, **dataclasses.asdict(self)}
        write_atomically(folder / LIST, json.dumps(document, indent=2) + "\n")


def is_league(folder: Path) -> bool:
    return (folder / LIST).is_file()


@contextlib.contextmanager
def open_folder(
    folder: Path, new: Roster | None, say: Callable[[str], None], *, writes: bool
) -> Iterator[tuple[Roster, Journal]]:
    """`new` founds the league if there is none. A second writer waits for the first."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"a league is a folder, and {folder} is a file")
    if new is None and not is_league(folder):
        raise InputError(f"there is no league in {folder}; name some bots to start one")
    with contextlib.ExitStack() as held:
        if writes:
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(_writing(folder, say))
        roster = read_document(folder / LIST, Roster, FORMAT, VERSION) if is_league(folder) else new
        assert roster is not None
        lost = f"{folder} has lost its games, or some of them: {GAMES}"
        cure = "restore a copy of the folder, or start another league"
        if roster is not new and not (
            (folder / GAMES).is_file() and (folder / GAMES).stat().st_size
        ):
            raise InputError(f"{lost} is missing or empty; {cure}")
        journal = held.enter_context(contextlib.closing(Journal(folder / GAMES, shared=True)))
        if roster is new and journal.games:
            raise InputError(f"{folder} has a league's games, but has lost its {LIST}")
        if journal.games < roster.stored_games:
            raise InputError(f"{lost} has {journal.games:,} of {roster.stored_games:,}; {cure}")
        yield roster, journal


@contextlib.contextmanager
def _writing(folder: Path, say: Callable[[str], None]) -> Iterator[None]:
    """The system frees the lock when its holder dies, however that happens."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"Another command is playing in {folder}. Waiting for it to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
