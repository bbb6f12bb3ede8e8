"""Who sits where in each game, and with which seeds. A game's number alone decides both."""

from __future__ import annotations

import dataclasses
import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.entrants import Entrant
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.seeds import derive_seed

_SPREAD = np.uint64(0xD1342543DE82EF95)  # odd, and with multiples that lie far apart


@dataclass(frozen=True)
class Fixture:
    """A match or a mixed table. Each deal is played once in each of its rotations."""

    sides: tuple[tuple[int, ...], ...]  # the entrants whose scores are kept, as teams
    seatings: tuple[tuple[int, ...], ...]  # [rotation][seat]: an entrant
    teams: tuple[tuple[int, ...], ...]  # [rotation][side]: the team that it plays


def round_robin(rules: Rules, entrants: int) -> tuple[Fixture, ...]:
    """For each pair, the first bot plays each team in turn, and the second all the others."""
    if entrants < 2:
        raise InputError("name at least two bots, as in: greedy random")
    teams, seats = range(rules.teams), range(rules.players)
    return tuple(
        Fixture(
            sides=((a,),),
            seatings=tuple(tuple(a if rules.team_of(s) == t else b for s in seats) for t in teams),
            teams=tuple((team,) for team in teams),
        )
        for a, b in itertools.combinations(range(entrants), 2)
    )


def mixed_table(rules: Rules, entrants: int) -> Fixture:
    """One bot a team or one a seat. The teams sit in every order, and partners swap places."""
    if entrants not in (rules.teams, rules.players):
        raise InputError(
            f"a mixed table takes one bot for each of the {rules.players} seats"
            + (f" or of the {rules.teams} teams" if rules.teams != rules.players else "")
            + f", not {entrants}; change the bots or the number of players"
        )
    sides = tuple(tuple(range(team, entrants, rules.teams)) for team in range(rules.teams))
    partners = entrants // rules.teams
    seatings, teams = [], []
    for shift, order in itertools.product(range(partners), itertools.permutations(sides)):
        places = (divmod(seat, rules.teams) for seat in range(rules.players))
        seatings.append(tuple(order[team][(lap + shift) % partners] for lap, team in places))
        teams.append(tuple(map(order.index, sides)))
    return Fixture(sides, tuple(seatings), tuple(teams))


@dataclass(frozen=True)
class Plan:
    """Games are numbered from 0 through all the fixtures, a deal's rotations side by side.

    A range of games always lies within one fixture.
    """

    rules: Rules
    entrants: tuple[Entrant, ...]
    fixtures: tuple[Fixture, ...]
    deals: int  # in each fixture
    seed: int
    move_timeout: float | None = None
    keeps_moves: bool = False
    is_contest: bool = False
    luck: Any = None

    @cached_property
    def rotations(self) -> int:
        return len(self.fixtures[0].seatings)

    @cached_property
    def games(self) -> int:
        """In each fixture."""
        return self.deals * self.rotations

    @cached_property
    def total(self) -> int:
        return self.games * len(self.fixtures)

    def seating(self, game: int) -> tuple[int, ...]:
        return self.fixtures[game // self.games].seatings[game % self.rotations]

    def deal_seed(self, game: int) -> int:
        """Fixtures share no deals, so their results are independent."""
        fixture, index = divmod(game, self.games)
        return derive_seed(self.seed, "deal", fixture, index // self.rotations)

    def deal_seeds(self, games: range) -> NDArray[np.uint64]:
        early = games.start % self.rotations
        firsts = range(games.start - early, games.stop, self.rotations)
        seeds = np.array([self.deal_seed(game) for game in firsts], np.uint64)
        return seeds.repeat(self.rotations)[early : early + len(games)]

    def deal_numbers(self, games: range) -> NDArray[np.int64]:
        """Each game's deal, counted within its fixture."""
        return np.arange(games.start, games.stop) % self.games // self.rotations

    def move_seeds(self, games: range) -> NDArray[np.uint64]:
        """The compiled bots' seed for each game's first move; each later move adds 1."""
        fixture, first = divmod(games.start, self.games)
        indices = np.arange(first, first + len(games), dtype=np.uint64)
        key = np.uint64(derive_seed(self.seed, "moves", fixture))
        return (indices * _SPREAD + key) >> np.uint64(1)

    def seatings(self, games: range) -> NDArray[np.int64]:
        """[games, seats]"""
        rotations = np.arange(games.start, games.stop) % self.rotations
        return np.array(self.fixtures[games.start // self.games].seatings)[rotations]

    def bot_seed(self, game: int, user: int | str) -> int:
        """For a seat's Python bot. It has 32 bits, as some generators take no more."""
        return derive_seed(self.seed, "bot", *divmod(game, self.games), user) % 2**32

    def packed(self) -> Plan:
        entrants = tuple(entrant.packed() for entrant in self.entrants)
        return dataclasses.replace(self, entrants=entrants)
