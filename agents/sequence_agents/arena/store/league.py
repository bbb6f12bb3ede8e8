"""A league's folder: who has entered, in league.json, and their games, in a journal.

The list is replaced in one step before any game of a newcomer is stored, and only by the holder of
the folder's lock. Readers take no lock.
"""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sequence_agents.arena.competitors import Competitor, one_of_each
from sequence_agents.arena.entrants import Entrant, entrant_of
from sequence_agents.arena.fingerprints import file_digest
from sequence_agents.arena.plan import Fixture, match
from sequence_agents.arena.store.documents import read_document
from sequence_agents.arena.store.journal import Journal
from sequence_agents.arena.store.resuming import differing_rule
from sequence_agents.bots.loading.registry import find_recipe
from sequence_env import Rules
from sequence_env.errors import InputError, suggest
from sequence_env.support.files import write_atomically
from sequence_env.variants import rules_from_dict

FORMAT, VERSION = "sequence-env league", 1
FILES = LIST, GAMES, LOCK = "league.json", "games.sqlite", "writer.lock"


@dataclass
class Entry:
    """One version of one bot or team. Its place in the list keys its games, so none is removed."""

    name: str
    bots: list[str]  # its members, as they were named
    folder: str | None  # in which those names find them; None for objects given from Python
    fingerprints: list[str]
    files: list[tuple[str, str]]
    is_latest: bool = True  # of the entries with this name
    is_dropped: bool = False


@dataclass
class Roster:
    """All of league.json."""

    rules: dict[str, Any]
    seed: int
    move_timeout: float | None
    entries: list[Entry]
    # What the latest command played for, and a newcomer plays for unless told otherwise.
    games: int | None = None
    precision: float | None = None
    remove_luck: bool = False
    luck_value: str | None = None


def is_league(folder: Path) -> bool:
    return (folder / LIST).is_file()


@contextlib.contextmanager
def open_league(
    folder: Path, new: Roster | None, *, writes: bool, say: Callable[[str], None]
) -> Iterator[League]:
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
        journal = held.enter_context(contextlib.closing(Journal(folder / GAMES, shared=True)))
        if roster is new and journal.games:
            raise InputError(f"{folder} has a league's games, but has lost its {LIST}")
        league = League(folder, roster, journal)
        try:
            yield league
        except InputError:
            league.turn_away_newcomers()
            raise
        except KeyboardInterrupt:
            kept = f"The league keeps its {journal.games:,} games; repeat the command to go on."
            raise KeyboardInterrupt(kept) from None


class League:
    def __init__(self, folder: Path, roster: Roster, journal: Journal) -> None:
        self.folder, self.roster, self.journal = folder, roster, journal
        self.rules = rules_from_dict(roster.rules)
        self._entries = roster.entries
        self._at_hand: dict[int, Competitor] = {}  # the entries that can play, by place
        self._earlier = (folder / LIST).read_bytes() if is_league(folder) else None
        self._checked: dict[str, tuple[int, int]] = {}  # a file's time and size, by its path
        self._veterans, self._is_saved = len(roster.entries), False

    def check(self, rules: Rules | None, seed: int | None, move_timeout: float | None) -> None:
        """What a command gives must be what the league was founded with."""
        cure = "leave that out, or start another league"
        if rules is not None and (rule := differing_rule(rules, self.rules)):
            raise InputError(
                f"{self.folder} plays {self.rules!r}, and these rules differ in {rule!r}; {cure}"
            )
        for name, given in (("seed", seed), ("move_timeout", move_timeout)):
            if given not in (None, kept := getattr(self.roster, name)):
                raise InputError(f"{self.folder} has the {name} {kept}, not {given}; {cure}")

    def drop(self, names: Sequence[str]) -> None:
        """Their games stay stored, and count again if they rejoin."""
        places = {label: place for place, label in self._labels().items()}
        for name in names:
            if name not in places:
                present = [self._labels()[place] for place in self._present]
                raise InputError(f"{self.folder} has no entrant {name!r}; {suggest(name, present)}")
            self._entries[places[name]].is_dropped = True

    def enter(self, named: Sequence[Competitor], say: Callable[[str], None]) -> set[int]:
        """Find the entrants' bots again, and add those of `named` that are new.

        Returns the places of `named` among `competitors`.
        """
        for place in self._present:
            if found := self._find_again(self._entries[place]):
                self._at_hand[place] = found
        places = [self._enter(competitor, say) for competitor in named]
        for place, label in self._labels().items():
            entry = self._entries[place]
            if entry.is_latest and not entry.is_dropped and place not in self._at_hand:
                cause = f"has changed or is not found (it was entered from {entry.folder})"
                cause = cause if entry.folder else "was given as an object, and is not given now"
                say(f"{label} {cause}. It keeps its games, and plays no new ones.")
        return set(map(self._present.index, places))

    def competitors(self) -> list[Competitor]:
        """Those not dropped. One that is not at hand has only its names."""
        labels, competitors = self._labels(), []
        for place in self._present:
            entry, found = self._entries[place], self._at_hand.get(place)
            version = labels[place].removeprefix(entry.name)
            members = tuple(Entrant(bot + version) for bot in entry.bots)
            members = found.members if found else one_of_each(members) if entry.folder else members
            competitors.append(Competitor(labels[place], members))
        return competitors

    def files(self) -> list[list[list[str]]]:
        return [list(map(list, self._entries[place].files)) for place in self._present]

    def fixtures(self) -> list[Fixture]:
        """Each pair in the order of joining, on the deals of a match of two."""
        pairs = itertools.combinations(enumerate(self._present), 2)
        return [match(self.rules, a, b, key=_key(i, j), stream=0) for (a, i), (b, j) in pairs]

    def can_play(self, fixture: Fixture) -> bool:
        return all(self._present[rival] in self._at_hand for rival in fixture.lineups[0])

    def check_data(self, bots: Sequence[Entrant]) -> None:
        """Before games are stored for good. A user's bot may read its data anew in every game."""
        for bot in bots:
            for path, digest in () if bot.is_built_in else bot.digests.items():
                if path.endswith(".py"):  # Its code stays as it was loaded.
                    continue
                status = Path(path).stat()
                if self._checked.get(path) != (stamp := (status.st_mtime_ns, status.st_size)):
                    if file_digest(Path(path)) != digest:
                        raise InputError(
                            f"{path} changed while {bot.name} played; its games until then are kept"
                        )
                    self._checked[path] = stamp

    def save(self) -> None:
        document = {"format": FORMAT, "version": VERSION, **dataclasses.asdict(self.roster)}
        write_atomically(self.folder / LIST, json.dumps(document, indent=2) + "\n")
        self._is_saved = True

    def turn_away_newcomers(self) -> None:
        """After bad input, such as a bot that does not load, unless they have stored a game."""
        newcomers = range(self._veterans, len(self._entries))
        keys = (_key(other, new) for new in newcomers for other in range(new))
        if self._is_saved and not any(map(self.journal.holds, keys)):
            if self._earlier is None:
                (self.folder / LIST).unlink()
            else:
                write_atomically(self.folder / LIST, self._earlier)

    @property
    def _present(self) -> list[int]:
        return [place for place, entry in enumerate(self._entries) if not entry.is_dropped]

    def _labels(self) -> dict[int, str]:
        """The latest of a name has it plain, and the others with their number: `mine.py:Mine#1`."""
        names = [entry.name for entry in self._entries]
        return {
            place: entry.name
            + ("" if entry.is_latest else f"#{names[:place].count(entry.name) + 1}")
            for place, entry in enumerate(self._entries)
        }

    def _enter(self, competitor: Competitor, say: Callable[[str], None]) -> int:
        is_named = all(member.recipe for member in competitor.members)
        entry = Entry(
            competitor.name,
            [member.name for member in competitor.members],
            str(Path.cwd()) if is_named else None,
            competitor.fingerprints(self.rules),
            [(name, digest) for name, digest in competitor.files],
        )
        same = (
            place
            for place, other in enumerate(self._entries)
            if other.fingerprints == entry.fingerprints
            and (other.name == entry.name or _is_respelt(competitor, self._at_hand.get(place)))
        )
        if (place := next(same, None)) is None:
            place = len(self._entries)
            self._entries.append(entry)
            if any(other.name == entry.name for other in self._entries[:place]):
                say(f"{entry.name} has changed, so it joins as a new entrant.")
        if place in self._at_hand:  # It is found as it was first named.
            entry = self._entries[place]
        for other in self._entries:
            other.is_latest &= other.name != entry.name
        self._entries[place] = dataclasses.replace(entry, is_latest=True)
        self._at_hand[place] = competitor
        return place

    def _find_again(self, entry: Entry) -> Competitor | None:
        """From where it was entered or, as a project may have moved, from here."""
        for folder in (entry.folder, os.curdir) if entry.folder else ():
            with contextlib.suppress(InputError, OSError):
                with contextlib.chdir(folder):
                    recipes = list(map(find_recipe, entry.bots))
                # Its data is judged from here, where it will play.
                members = tuple(map(entrant_of, entry.bots, recipes))
                found = Competitor(entry.name, one_of_each(members))
                if found.fingerprints(self.rules) == entry.fingerprints:
                    return found
        return None


def _key(earlier: int, later: int) -> str:
    return f"{earlier}-{later}"


def _is_respelt(one: Competitor, other: Competitor | None) -> bool:
    """As `./mine.py:Mine` is `mine.py:Mine`. A name that the caller chose is no spelling."""

    def sources(competitor: Competitor) -> list[Any]:
        is_plain = competitor.name == "+".join(member.name for member in competitor.members)
        return [
            bot.recipe and is_plain and (bot.recipe.place, sorted(bot.digests))
            for bot in competitor.members
        ]

    return other is not None and all(sources(one)) and sources(one) == sources(other)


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
