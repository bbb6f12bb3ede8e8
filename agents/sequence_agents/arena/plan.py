"""Who sits where in each game, and with which seeds. A game's number alone decides both."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.entrants import Entrant
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.seeds import derive_seed

if TYPE_CHECKING:
    from sequence_agents.network.all_hands.value import AllHandsValue

_SPREAD = np.uint64(0xD1342543DE82EF95)  # odd, and with multiples that lie far apart
LUCK = np.dtype("<f4")
Rows = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Fixture:
    """A match or a mixed table. Each deal is played once in each of its rotations."""

    key: str  # under which its games are stored
    stream: int  # Fixtures with the same stream play the same deals.
    sides: Rows  # the competitors whose scores are kept, as teams
    lineups: Rows  # [rotation][seat]: a competitor
    teams: Rows  # [rotation][side]: the team that it plays
    seatings: Rows = ()  # [game][seat]: an entrant. They repeat.

    @cached_property
    def owners(self) -> dict[int, int]:
        """The competitor of each entrant that plays here, in the entrants' order."""
        seats = zip(self.seatings[0], self.lineups[0], strict=True)
        return dict(sorted(seats))


def match(rules: Rules, first: int, second: int, *, key: str, stream: int) -> Fixture:
    """The first competitor plays each team in turn, and the second all the others."""
    teams, seats = range(rules.teams), range(rules.players)
    lineups = tuple(tuple(first if rules.team_of(s) == t else second for s in seats) for t in teams)
    return Fixture(key, stream, ((first,),), lineups, tuple((team,) for team in teams))


def round_robin(rules: Rules, competitors: int) -> list[Fixture]:
    """The matches share no deals, so their results are independent."""
    if competitors < 2:
        raise InputError("name at least two bots, as in: greedy random")
    pairs = enumerate(itertools.combinations(range(competitors), 2))
    return [match(rules, *pair, key=str(place), stream=place) for place, pair in pairs]


def against_last(rules: Rules, competitors: int, *, same_deals: bool) -> list[Fixture]:
    last = competitors - 1
    return [match(rules, a, last, key=str(a), stream=0 if same_deals else a) for a in range(last)]


def mixed_table(rules: Rules, competitors: Sequence[Competitor]) -> Fixture:
    """One competitor a team or one a seat. The teams sit in every order, and partners swap."""
    count = len(competitors)
    if count != rules.teams and any(len(competitor.members) > 1 for competitor in competitors):
        raise InputError(f"with A+B, a mixed table takes {rules.teams} teams, not {count}")
    if count not in (rules.teams, rules.players):
        raise InputError(
            f"a mixed table takes one bot for each of the {rules.players} seats"
            + (f" or of the {rules.teams} teams" if rules.teams != rules.players else "")
            + f", not {count}; change the bots or the number of players"
        )
    sides = tuple(tuple(range(team, count, rules.teams)) for team in range(rules.teams))
    partners = count // rules.teams
    lineups, teams = [], []
    for shift, order in itertools.product(range(partners), itertools.permutations(sides)):
        places = (divmod(seat, rules.teams) for seat in range(rules.players))
        lineups.append(tuple(order[team][(lap + shift) % partners] for lap, team in places))
        teams.append(tuple(map(order.index, sides)))
    return Fixture("0", 0, sides, tuple(lineups), tuple(teams))


def seat(
    rules: Rules, competitors: Sequence[Competitor], fixtures: Iterable[Fixture]
) -> tuple[tuple[Entrant, ...], tuple[Fixture, ...]]:
    """The single bots, and the fixtures with their seatings. Partners move on with each deal."""
    seats = rules.players // rules.teams
    for competitor in competitors:
        if (size := len(competitor.members)) > seats:
            raise InputError(
                f"{competitor.name} needs {size} seats in a team, but {rules.players} players in "
                f"{rules.teams} teams have {seats} each; give more players, or fewer teams"
            )
    entrants = {id(member): member for rival in competitors for member in rival.members}
    members = [[list(entrants).index(id(bot)) for bot in rival.members] for rival in competitors]
    seated = []
    for fixture in fixtures:
        shifts = range(math.lcm(*(len(members[rival]) for rival in fixture.lineups[0])))
        seatings = tuple(
            tuple(
                members[rival][(place // rules.teams + shift) % len(members[rival])]
                for place, rival in enumerate(lineup)
            )
            for shift, lineup in itertools.product(shifts, fixture.lineups)
        )
        seated.append(dataclasses.replace(fixture, seatings=seatings))
    return tuple(entrants.values()), tuple(seated)


def seat_names(
    competitors: Sequence[Competitor], fixture: Fixture, entrants: Sequence[Entrant]
) -> dict[int, str]:
    """By entrant: its competitor's name, or in a team its own."""
    return {
        entrant: (entrants[entrant] if competitors[rival].members[1:] else competitors[rival]).name
        for entrant, rival in fixture.owners.items()
    }


@dataclass(frozen=True)
class Plan:
    """Games are numbered from 0 through all the fixtures, a deal's rotations side by side.

    A range of games always lies within one fixture.
    """

    rules: Rules
    entrants: tuple[Entrant, ...]  # single bots
    fixtures: tuple[Fixture, ...]
    deals: int  # the most, in each fixture
    seed: int
    move_timeout: float | None = None
    keeps_moves: bool = False
    is_contest: bool = False  # Each rotation is dealt afresh.
    luck: AllHandsValue | None = None  # which judges it, if it is to be taken out

    @cached_property
    def rotations(self) -> int:
        return len(self.fixtures[0].lineups) if self.fixtures else self.rules.teams

    @cached_property
    def games(self) -> int:
        """The most, in each fixture."""
        return self.deals * self.rotations

    @cached_property
    def total(self) -> int:
        return self.games * len(self.fixtures)

    def only(self, fixtures: Sequence[Fixture]) -> Plan:
        """The plan of these fixtures and their bots alone. Their games stay the same."""
        kept = sorted({entrant for fixture in fixtures for entrant in fixture.owners})
        renumbered = tuple(
            dataclasses.replace(f, seatings=tuple(tuple(map(kept.index, s)) for s in f.seatings))
            for f in fixtures
        )
        entrants = tuple(self.entrants[entrant] for entrant in kept)
        return dataclasses.replace(self, entrants=entrants, fixtures=renumbered)

    def seating(self, game: int) -> tuple[int, ...]:
        fixture, index = self._place(game)
        return fixture.seatings[index % len(fixture.seatings)]

    def seatings(self, games: range) -> NDArray[np.int64]:
        """[games, seats]"""
        fixture, first = self._place(games.start)
        rows = np.arange(first, first + len(games)) % len(fixture.seatings)
        return np.array(fixture.seatings)[rows]

    def deal_numbers(self, games: range) -> NDArray[np.int64]:
        """Each game's deal, counted within its fixture."""
        return np.arange(games.start, games.stop) % self.games // self.rotations

    def deal_seed(self, game: int) -> int:
        fixture, index = self._place(game)
        return derive_seed(self.seed, "deal", fixture.stream, index // self._games_a_deal)

    def deal_seeds(self, games: range) -> NDArray[np.uint64]:
        early = games.start % self._games_a_deal
        firsts = range(games.start - early, games.stop, self._games_a_deal)
        seeds = np.array([self.deal_seed(game) for game in firsts], np.uint64)
        return seeds.repeat(self._games_a_deal)[early : early + len(games)]

    def move_seeds(self, games: range) -> NDArray[np.uint64]:
        """The compiled bots' seed for each game's first move; each later move adds 1."""
        fixture, first = self._place(games.start)
        indices = np.arange(first, first + len(games), dtype=np.uint64)
        key = np.uint64(derive_seed(self.seed, "moves", fixture.stream))
        return (indices * _SPREAD + key) >> np.uint64(1)

    def bot_seed(self, game: int, user: int | str) -> int:
        """For a seat's Python bot. It has 32 bits, as some generators take no more."""
        fixture, index = self._place(game)
        return derive_seed(self.seed, "bot", fixture.stream, index, user) % 2**32

    def measure_luck(
        self, games: range, actions: NDArray[np.int16], lengths: NDArray[Any]
    ) -> bytes:
        """Each team's luck in each of the games, whose moves lie one after another, as `LUCK`."""
        assert self.luck is not None
        luck = self.luck.measure(self.deal_seeds(games), actions, lengths.astype(np.int64))
        return luck.astype(LUCK).tobytes()

    def packed(self) -> Plan:
        entrants = tuple(entrant.packed() for entrant in self.entrants)
        return dataclasses.replace(self, entrants=entrants)

    @property
    def _games_a_deal(self) -> int:
        return 1 if self.is_contest else self.rotations

    def _place(self, game: int) -> tuple[Fixture, int]:
        fixture, index = divmod(game, self.games)
        return self.fixtures[fixture], index
