"""A league: bots join it, leave it and change, and every version keeps its own games."""

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sequence_agents.arena.competitors import Competitor, team_of
from sequence_agents.arena.events.event import Event
from sequence_agents.arena.events.league_folder import Roster, is_league, open_folder
from sequence_agents.arena.goal import GAMES, Goal
from sequence_agents.arena.identity import (
    Claim,
    Entry,
    examine,
    home_of,
    stored_samples,
    try_repeating,
)
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.plan import Plan, Terms
from sequence_agents.arena.request import Request, describe, differing_rule, find_luck
from sequence_agents.arena.runner import Runner
from sequence_agents.bots.loading.entrant import find_entrant
from sequence_env import load_rules
from sequence_env.errors import InputError, suggest
from sequence_env.support.extras import MissingExtra
from sequence_env.support.files import user_path
from sequence_env.variants import rules_from_dict, rules_to_dict

Say = Callable[[str], None]


@contextlib.contextmanager
def open_league(
    request: Request, folder: Path, drop: Sequence[str], say: Say, *, resume: bool
) -> Iterator[Event]:
    """With no bot, no goal and no `resume`, nothing is played and no bot's file is touched."""
    plays, new = bool(request.named or request.goal or resume), None
    if request.named:
        rules = request.rules or load_rules("classic")
        new = Roster(rules_to_dict(rules), request.first_seed(), request.move_timeout, [])
        if not is_league(folder):  # So that bad input leaves no folder.
            request.plan(keeps_moves=True)
    with open_folder(folder, new, say, writes=plays or bool(drop)) as (roster, journal):
        try:
            yield _League(request, folder, roster, journal, say, drop=drop, plays=plays)
        except KeyboardInterrupt:
            kept = f"The league keeps its {journal.games:,} games; repeat the command to go on."
            raise KeyboardInterrupt(kept) from None


class _League(Event):
    def __init__(
        self,
        request: Request,
        folder: Path,
        roster: Roster,
        journal: Journal,
        say: Say,
        *,
        drop: Sequence[str],
        plays: bool,
    ) -> None:
        self._request, self._folder, self._roster, self.journal = request, folder, roster, journal
        self._all, self._say, self._plays, self._writes = roster.entries, say, plays, plays or drop
        self._rules = rules_from_dict(roster.rules)
        self._check_settings()
        self._drop(drop)
        if not request.focus:
            self._remember_goal()
        judged: Any = request if request.remove_luck or request.goal else roster
        luck = find_luck(self._rules, judged.remove_luck, judged.luck_value)
        self.terms = Terms(self._rules, roster.move_timeout, keeps_moves=True, luck=luck)
        Plan(self.terms, roster.seed, request.named)  # which checks that they have seats
        self._found = self._find_again() if plays else {}
        self._named = [self._as_entered(competitor) for competitor in request.named]
        self.candidates = list(dict.fromkeys([*self._named, *self._found.values()]))

    def admit(self, runner: Runner) -> None:
        at_hand = self._at_hand = self._recognise(runner)
        present = [place for place, entry in enumerate(self._all) if not entry.is_dropped]
        competitors = []
        for place in present:
            entry, label = self._all[place], self._label(place)
            stand_in = entry.stand_in(label.removeprefix(entry.name))
            competitors.append(dataclasses.replace(at_hand.get(place, stand_in), name=label))
            if self._plays and entry.is_latest and place not in at_hand:
                cause = f"has changed or is not found (it was entered from {entry.folder})"
                cause = cause if entry.folder else "was given as an object, and is not given now"
                for error in (e for one, e in self._errors.items() if one.name == entry.name):
                    cause = f"cannot play ({error})"
                self._say(f"{label} {cause}. It keeps its games, and plays no new ones.")
        self.plan = Plan(self.terms, self._roster.seed, competitors)
        self.entries, self.fixtures, self.playable = [self._all[p] for p in present], [], set()
        named = {place for place, competitor in at_hand.items() if competitor in self._named}
        # Each pair in the order of joining, on the deals of a match of two.
        for (a, i), (b, j) in itertools.combinations(enumerate(present), 2):
            self.fixtures.append(self.plan.match(a, b, _key(i, j), stream=0))
            is_wanted = not self._request.focus or len(named & {i, j}) >= min(len(named), 2)
            if is_wanted and i in at_hand and j in at_hand:
                self.playable.add(_key(i, j))
        self.goal = self._request.goal or self._usual_goal()
        if self._plays and not self._request.goal:
            self._roster.games = self.goal.games
        self.settings = describe(self.plan, self.fixtures, self.goal, league=True)
        self.save()

    def conclude(self, runner: Runner) -> None:
        untried = {
            p: one for p, one in self._at_hand.items() if one.users and self._all[p].repeats is None
        }
        try_repeating([self._claim(place, one, runner) for place, one in untried.items()], runner)
        for entry in (self._all[place] for place in untried if self._all[place].repeats is False):
            self._say(f"{entry.name} does not repeat its moves, so it is known by its files alone.")

    def save(self) -> None:
        if self._writes:
            self._roster.stored_games = self.journal.games
            self._roster.save(self._folder)

    def _recognise(self, runner: Runner) -> dict[int, Competitor]:
        """The candidate that each entry is, by place. A named one that is none of them joins."""
        versions = [
            (place, one)
            for one in self.candidates
            for place, entry in enumerate(self._all)
            if entry.name == one.name and (one in self._named or not entry.is_dropped)
        ]
        versions.sort(key=lambda pair: (not self._all[pair[0]].is_latest, -pair[0]))
        known = (home_of(one) / name for p, one in versions for name, _ in self._all[p].files)
        errors = runner.load(known)
        self._errors = {
            one: errors[bot] for one in self.candidates for bot in one.bots if bot in errors
        }
        versions = [pair for pair in versions if pair[1] not in self._errors]
        verdicts = examine([self._claim(place, one, runner) for place, one in versions], runner)
        at_hand: dict[int, Competitor] = {}
        for verdict, (place, one) in sorted(
            zip(verdicts, versions, strict=True), key=lambda each: each[0] != "same"
        ):
            if isinstance(verdict, InputError):
                self._errors[one] = verdict
            elif verdict != "changed" and place not in at_hand and one not in at_hand.values():
                at_hand[place] = one
                self._all[place].adopt(one, runner, verdict)
        for one in self._named:
            if one in self._errors and one not in at_hand.values():
                raise self._errors[one]
        for one in dict.fromkeys(self._named):
            place = next((place for place in at_hand if at_hand[place] is one), len(self._all))
            namesakes = [entry for entry in self._all if entry.name == one.name]
            if place == len(self._all):
                if namesakes:
                    self._say(f"{one.name} has changed, so it joins as a new entrant.")
                self._all.append(Entry.of(one))
                self._all[place].adopt(at_hand.setdefault(place, one), runner)
            for entry in namesakes:
                entry.is_latest = False
            entry = self._all[place]
            entry.is_latest, entry.is_dropped = True, False
            if one in self._request.named:  # and not found where it was entered from
                here = Entry.of(one)
                entry.bots, entry.folder = here.bots, here.folder
        return at_hand

    def _claim(self, place: int, candidate: Competitor, runner: Runner) -> Claim:
        seated = [entry.stand_in() for entry in self._all]
        seated[place] = candidate
        plan = Plan(self.terms, self._roster.seed, seated)
        pairs = (sorted((place, other)) for other in range(len(seated)) if other != place)
        fixtures = [(plan.match(i, j, _key(i, j), stream=0), place) for i, j in pairs]
        entry = self._all[place]
        return Claim(
            entry, candidate, stored_samples(entry, fixtures, seated, self.journal, runner)
        )

    def _find_again(self) -> dict[Any, Competitor]:
        """The entries' bots, from where they were entered or, as a project may move, from here."""
        found: dict[Any, Competitor] = {}
        for entry in self._all:
            for folder in (
                (entry.folder, os.curdir) if entry.folder and not entry.is_dropped else ()
            ):
                with (
                    contextlib.suppress(InputError, OSError, MissingExtra),
                    contextlib.chdir(folder),
                ):
                    one = team_of(map(find_entrant, entry.bots), entry.name)
                    found.setdefault((entry.name, _source(one)), one)
                    break
        return found

    def _as_entered(self, named: Competitor) -> Competitor:
        """`./mine.py:Mine` is `mine.py:Mine`. A name that the caller chose is no such spelling."""
        source = _source(named)
        for (name, found_source), found in self._found.items():
            if named.is_named and found_source == source:
                is_spelt = all(team_of(one.members).name == one.name for one in (named, found))
                if is_spelt or name == named.name:
                    return found
        twins = (one for one in self._request.named if one.name == named.name)
        return next(one for one in twins if _source(one) == source)

    def _label(self, place: int) -> str:
        """The latest of a name has it plain, and the others with their number: `mine.py:Mine#1`."""
        name, earlier = self._all[place].name, self._all[: place + 1]
        if self._all[place].is_latest:
            return name
        return f"{name}#{sum(entry.name == name for entry in earlier)}"

    def _drop(self, names: Sequence[str]) -> None:
        """Their games stay stored, and count again if they rejoin."""
        entries = {self._label(place): entry for place, entry in enumerate(self._all)}
        for name in names:
            if name not in entries:
                present = [label for label, entry in entries.items() if not entry.is_dropped]
                raise InputError(
                    f"{self._folder} has no entrant {name!r}; {suggest(name, present)}"
                )
            entries[name].is_dropped = True

    def _check_settings(self) -> None:
        """What a command gives must be what the league was founded with."""
        cure, request = "leave that out, or start another league", self._request
        if request.rules and (rule := differing_rule(request.rules, self._rules)):
            raise InputError(
                f"{self._folder} plays {self._rules!r}, and these rules differ in {rule!r}; {cure}"
            )
        for name in ("seed", "move_timeout"):
            if (given := getattr(request, name)) not in (None, kept := getattr(self._roster, name)):
                raise InputError(f"{self._folder} has the {name} {kept}, not {given}; {cure}")

    def _remember_goal(self) -> None:
        """A precision takes other games with the luck taken out, so the two are kept together."""
        request, roster = self._request, self._roster
        if request.goal and (request.goal.games or request.goal.precision):
            roster.games, roster.precision = request.goal.games, request.goal.precision
            roster.remove_luck = bool(roster.precision) and request.remove_luck
            value = request.luck_value if roster.remove_luck else None
            roster.luck_value = str(user_path(value).absolute()) if value else None

    def _usual_goal(self) -> Goal:
        """After play against the clock alone, as many games as the shortest match has."""
        if self._roster.games or self._roster.precision:
            return Goal(self._roster.games, self._roster.precision)
        counts = (self.journal.reached(fixture.key) for fixture in self.fixtures)
        shortest = min(filter(None, counts), default=GAMES)
        return Goal(max(shortest - shortest % self._rules.teams, 1))


def _key(earlier: int, later: int) -> str:
    return f"{earlier}-{later}"


def _source(competitor: Competitor) -> str:
    """Where its code is and what it is given, however that was spelt."""
    moved = (bot.moved(_resolved) for bot in competitor.members)
    return str(
        [dataclasses.astuple(bot.recipe)[1:] if bot.recipe else id(bot.supplied) for bot in moved]
    )


def _resolved(text: str) -> str:
    return os.path.realpath(text) if os.path.exists(text) else text  # noqa: PTH110 (It never raises.)
