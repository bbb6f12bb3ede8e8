"""Whether a bot is still the one whose games are stored.

It is, if the files that it is seen to use are the same, and it plays a sample of the games alike.
"""

import hashlib
import itertools
import os
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from sequence_agents.arena.competitors import Competitor, one_of_each
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.plan import Fixture
from sequence_agents.arena.played import SAMPLE_GAMES
from sequence_agents.arena.referee.replay import FAILED, Sample, Verdict
from sequence_agents.arena.runner import Runner
from sequence_agents.bots.loading.arguments import exists
from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.workers.watching import UNSTEADY, Seen, file_digest, relative
from sequence_env.errors import InputError

_MATCHES, _FEWEST_GAMES, _SHARE = 3, 4, 8  # A sample has an eighth of these matches' games.
_FEW_MOVES = 6


@dataclass
class Entry:
    """What is stored of one version of one bot or team.

    Attributes:
        bots: Its members, as they were named.
        folder: In which those names find them; None for objects given from Python.
        files: The name and the digest of each that it read, from the folder of its code.
        outputs: Those that it wrote, such as logs and caches, which do not count.
        users: How many of its bots run a user's code; None if an earlier release stored it.
        code: A digest of the code of objects given from Python.
        states: Digests of their values: at first, and as the latest command left them.
        repeats: Whether it gives a position one answer; None until that has been tried.
        other_rules: How the rules that its networks learnt differ from those that it plays.
        is_latest: Of a league's entries with this name.
    """

    name: str
    bots: list[str]
    folder: str | None
    files: list[tuple[str, str]]
    outputs: list[str] = field(default_factory=list)
    users: int | None = None
    code: str | None = None
    states: list[str] = field(default_factory=list)
    repeats: bool | None = None
    other_rules: str = ""
    is_latest: bool = True
    is_dropped: bool = False

    @staticmethod
    def of(competitor: Competitor, files: Iterable[Sequence[str]] = ()) -> "Entry":
        """One that has yet to be observed."""
        bots, folder = [bot.name for bot in competitor.members], str(Path.cwd())
        listed = [(name, digest) for name, digest in files]
        return Entry(competitor.name, bots, folder if competitor.is_named else None, listed)

    @property
    def listed_files(self) -> list[list[str]]:
        """For a result."""
        return sorted([Path(name).name, digest] for name, digest in self.files)

    def stand_in(self, version: str = "") -> Competitor:
        """It takes seats, but cannot play."""
        members = tuple(Entrant(bot + version) for bot in self.bots)
        members = one_of_each(members) if self.folder else members
        users = self.users
        if users is None:
            has_code = not self.folder or any(name.endswith(".py") for name, _ in self.files)
            users = len(set(members)) * has_code
        return Competitor(self.name + version, members, users)

    def adopt(self, competitor: Competitor, runner: Runner, verdict: Verdict = "same") -> None:
        """From now on it stands for this competitor, wherever the files lie."""
        home, read = home_of(competitor), _files(competitor, runner).read
        self.files = [(n, d) for n, d in self.files if d == (read.get(n) or file_digest(home / n))]
        self.users = competitor.users
        if self.repeats is None and verdict in ("varies", "strays"):
            self.repeats = False
        notes = dict.fromkeys(runner.other_rules[bot] for bot in competitor.bots)
        self.other_rules = "; and ".join(filter(None, notes))
        self.note(competitor, runner)
        self.note_objects(competitor)

    def note(self, competitor: Competitor, runner: Runner) -> bool:
        """Add the files that it has been seen to use. Returns whether there were further ones.

        Raises:
            InputError: One of them has changed.
        """
        read, written, _ = _files(competitor, runner)
        outputs, before = written.union(self.outputs), (self.files, self.outputs)
        files = {name: digest for name, digest in self.files if name not in outputs}
        for name, digest in read.items():
            if name not in outputs and (
                digest == UNSTEADY or files.setdefault(name, digest) != digest
            ):
                raise InputError(
                    f"{name} changed while {self.name} played; its games until then are kept"
                )
        home = home_of(competitor)
        lasting = (name for name in written if (home / name).is_file())
        self.files, self.outputs = sorted(files.items()), sorted({*self.outputs, *lasting})
        return before != (self.files, self.outputs)

    def note_objects(self, competitor: Competitor) -> None:
        if not competitor.is_named:
            self.code, state = _digests(competitor)
            self.states = [*self.states[:1], state]


class Claim(NamedTuple):
    """That a competitor is an entry, with the sample of the entry's games to try it on."""

    entry: Entry
    competitor: Competitor
    samples: list[Sample]


def home_of(competitor: Competitor) -> Path:
    return next((bot.file.parent for bot in competitor.bots if bot.file), Path.cwd())


def examine(claims: Sequence[Claim], runner: Runner) -> list[Verdict | InputError]:
    """Of each claim, whose competitor must be loaded. Any verdict but "changed" upholds it.

    An error says why a bot that looks the same can no longer play at all.
    """
    verdicts: list[Verdict | InputError] = []
    calls = {}
    for place, claim in enumerate(claims):
        entry, competitor, samples = claim
        code, state = _digests(competitor) if entry.code else (None, None)
        is_same = code == entry.code and (not entry.states or state in entry.states)
        is_same = is_same and _fits(claim, runner, has_played=not samples)
        verdicts.append("same" if is_same else "changed")
        if is_same and samples:
            # One that does not repeat only has to show its files, and its moves may be costly.
            brief = [samples[0]._replace(expected=samples[0].expected[:_FEW_MOVES])]
            calls[place] = (brief, False) if entry.repeats is False else (samples, True)
    for place, (verdict, failure) in zip(calls, runner.map("examine", calls.values()), strict=True):
        entry = claims[place].entry
        if verdict == "fails" and failure and _fits(claims[place], runner, has_played=False):
            verdicts[place] = InputError(
                f"{entry.name} now fails in the games that it has played: it {failure.message}"
            )
        elif not _fits(claims[place], runner) or (verdict == "strays" and entry.repeats):
            verdicts[place] = "changed"
        elif entry.repeats is not False:
            verdicts[place] = "changed" if verdict == "fails" else verdict
    return verdicts


def try_repeating(claims: Sequence[Claim], runner: Runner) -> None:
    """Of bots that have just played. Later, a bot that varies could not be told from a new one."""
    claims = [claim for claim in claims if claim.samples]
    calls = (([one.samples[0], *one.samples[:_FEWEST_GAMES]], False, True) for one in claims)
    for claim, (verdict, _) in zip(claims, runner.map("examine", calls), strict=True):
        claim.entry.repeats = verdict == "same"


def stored_samples(
    entry: Entry,
    fixtures: Iterable[tuple[Fixture, int]],
    competitors: Sequence[Competitor],
    journal: Journal,
    runner: Runner,
) -> list[Sample]:
    """The first games of a few of the entry's fixtures, each given with its own place in it."""
    held = [(fixture, own, journal.reached(fixture.key)) for fixture, own in fixtures]
    held = sorted(filter(lambda one: one[2], held), key=lambda one: one[0].is_crowded)[:_MATCHES]
    wanted = min(max(sum(games for *_, games in held) // _SHARE, _FEWEST_GAMES), SAMPLE_GAMES)
    found: list[tuple[Sample, bool]] = []
    for fixture, own, _ in held:
        everyone = tuple(map(runner.places.get, fixture.members(competitors)))
        alone = tuple(
            p if o == own else None for p, o in zip(everyone, fixture.owners, strict=True)
        )
        # Earlier releases gave all the bots of a game one state of the global generators.
        may_reseed = entry.users is None and fixture.is_crowded
        for game, actions, length, has_failed in _first_games(fixture, own, journal, wanted):
            if actions is not None:
                sample = Sample(fixture, game, alone, actions, may_reseed=may_reseed)
                found.append((sample, has_failed))
            elif length is not None:
                sample = Sample(fixture, game, everyone, [length], False, may_reseed)
                found.append((sample, False))
    found = sorted(found, key=lambda one: one[0].game)[:wanted]
    # A single failure may have been a mishap, but a bot that always failed must fail again.
    ending = [FAILED] * all(has_failed for _, has_failed in found)
    samples = (sample._replace(expected=sample.expected + ending) for sample, _ in found)
    return [sample for sample in samples if sample.expected]


def _first_games(
    fixture: Fixture, own: int, journal: Journal, games: int
) -> Iterator[tuple[int, list[int] | None, int | None, bool]]:
    """Each one's number, actions, length, and whether the competitor `own` failed in it."""
    for played in journal.read(fixture.key):
        failed = {
            fault.game
            for fault in played.faults
            if fault.kind != "timeout"
            and fixture.owners[fixture.seating(fault.game)[fault.seat]] == own
        }
        has_actions = played.packed_actions or not played.outcomes["moves"].any()
        each = zip(played.games, played.actions_by_game, played.lengths, strict=True)
        for game, actions, length in each:
            if game >= games:
                return
            yield game, actions.tolist() if has_actions else None, length, game in failed


def _fits(claim: Claim, runner: Runner, *, has_played: bool = True) -> bool:
    """Whether its settings, and all that has been seen of its files so far, are the entry's."""
    entry, competitor, _ = claim
    names = [bot.name for bot in competitor.members]
    if len(names) != len(entry.bots) or not all(map(_is_alike, entry.bots, names)):
        return False
    read, written, _ = _files(competitor, runner)
    outputs, known = written.union(entry.outputs), {digest for _, digest in entry.files}
    read = {name: digest for name, digest in read.items() if name not in outputs}
    new = {Path(name).name for name, digest in read.items() if digest not in known}
    # Earlier releases listed files by their names alone, and missed some.
    was_observed, digests = entry.users is not None, set(read.values())
    for name, digest in entry.files:
        if read.get(name, digest) != digest:
            return False
        if name not in outputs and digest not in digests:
            now = file_digest(home_of(competitor) / name)
            if Path(name).name in new or (now != digest and (now or (was_observed and has_played))):
                return False
    # A module may be new only because the process that played had imported it already.
    return not was_observed or all(name.endswith(".py") for name in new)


def _is_alike(stored: str, named: str) -> bool:
    """Whether two names differ only in where their files lie."""
    parts = itertools.zip_longest(
        *(re.split("[@=,]", name) for name in (stored, named)), fillvalue=""
    )
    return all(a == b or (Path(a).name == Path(b).name and exists(b)) for a, b in parts)


def _files(competitor: Competitor, runner: Runner) -> Seen:
    """All that its bots were seen to use, by their paths from its home."""
    home, seen = home_of(competitor), Seen.nothing()

    def rename(name: str) -> str:
        return relative(Path(os.path.abspath(name)), home)  # noqa: PTH100 (A link keeps its name.)

    for read, written, _ in (runner.seen[bot] for bot in competitor.bots):
        renamed = {rename(name): digest for name, digest in read.items()}
        seen.add(Seen(renamed, set(map(rename, written)), set()))
    return seen


def _digests(competitor: Competitor) -> tuple[str, str]:
    """Of the code and of the values in objects given from Python, which no file holds."""
    code, state = hashlib.sha256(), hashlib.sha256()

    def steady(thing: Any) -> str | None:
        """What stands for a thing whose pickle would differ from run to run."""
        if isinstance(thing, CodeType):
            constants = [steady(constant) or constant for constant in thing.co_consts]
            code.update(ascii((thing.co_code, constants, thing.co_names)).encode())
            return "code"
        if type(thing) is dict and "__name__" in thing and "__file__" in thing:
            return "module"
        if isinstance(thing, set | frozenset):
            return str(sorted(map(ascii, thing)))
        if isinstance(thing, random.Random | np.random.Generator | np.random.RandomState):
            return "generator"
        if type(thing) is str and re.fullmatch("[0-9a-f]{32}", thing):  # cloudpickle's, for a class
            return "number"
        if hasattr(type(thing), "__torch_function__") and hasattr(thing, "detach"):
            return hashlib.sha256(thing.detach().cpu().double().numpy().tobytes()).hexdigest()
        return None

    for bot in competitor.bots:
        try:
            state.update(b"" if bot.recipe else bot.pickled(steady))
        except Exception:  # With workers=0 it need not pickle. Its code so far has been seen.
            state.update(b"unknown")
    return code.hexdigest(), state.hexdigest()
