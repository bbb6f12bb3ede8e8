"""Who sits where in each game, and with which seeds. A game's number alone decides both."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.competitors import Competitor
from sequence_agents.bots.loading.entrant import Entrant
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.seeds import derive_seed

if TYPE_CHECKING:
    from sequence_agents.network.all_hands.value import AllHandsValue

_SPREAD = np.uint64(0xD1342543DE82EF95)  # odd, and with multiples that lie far apart
Rows = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Fixture:
    """A match or a mixed table. Its games are numbered from 0, a deal's rotations side by side.

    Its *members* are the single bots of its competitors, in order.
    """

    key: str  # under which its games are stored
    seed: int
    stream: int  # Fixtures with the same seed and stream play the same deals.
    games_a_deal: int  # 1 in a contest, where each rotation is dealt afresh
    sides: Rows  # the competitors whose scores are kept, as teams
    lineups: Rows  # [rotation][seat]: a competitor
    teams: Rows  # [rotation][side]: the team that it plays
    seatings: Rows  # [game][seat]: a member. They repeat.
    owners: tuple[int, ...]  # each member's competitor
    is_crowded: bool  # whether it is a contest, or seats several users' bots

    @property
    def rotations(self) -> int:
        return len(self.lineups)

    @property
    def rivals(self) -> list[int]:
        return sorted(set(self.owners))

    def members(self, competitors: Sequence[Competitor]) -> list[Entrant]:
        return [bot for rival in self.rivals for bot in competitors[rival].bots]

    def member_names(self, competitors: Sequence[Competitor]) -> list[str]:
        """Each one's competitor's name, or in a team its own."""
        rivals = (competitors[rival] for rival in self.rivals)
        return [(bot if one.members[1:] else one).name for one in rivals for bot in one.bots]

    def seating(self, game: int) -> tuple[int, ...]:
        return self.seatings[game % len(self.seatings)]

    def seating_rows(self, games: range) -> NDArray[np.int64]:
        """[games, seats]"""
        return np.array(self.seatings)[np.arange(games.start, games.stop) % len(self.seatings)]

    def deal_seed(self, game: int) -> int:
        return derive_seed(self.seed, "deal", self.stream, game // self.games_a_deal)

    def deal_seeds(self, games: range) -> NDArray[np.uint64]:
        early = games.start % self.games_a_deal
        firsts = range(games.start - early, games.stop, self.games_a_deal)
        seeds = np.array([self.deal_seed(game) for game in firsts], np.uint64)
        return seeds.repeat(self.games_a_deal)[early : early + len(games)]

    def move_seeds(self, games: range) -> NDArray[np.uint64]:
        """The batched bots' seed for each game's first move; each later move adds 1."""
        key = np.uint64(derive_seed(self.seed, "moves", self.stream))
        return (np.arange(games.start, games.stop, dtype=np.uint64) * _SPREAD + key) >> np.uint64(1)

    def bot_seed(self, game: int, seat: int | str) -> int:
        """For a plain bot. It has 32 bits, as some generators take no more."""
        return derive_seed(self.seed, "bot", self.stream, game, seat) % 2**32

    def generators_seed(self, game: int, seat: int) -> int:
        """For `random` and `numpy.random`, in the process of the bot whose first seat that is."""
        return self.bot_seed(game, "global generators" + f" of seat {seat}" * self.is_crowded)


@dataclass(frozen=True)
class Terms:
    """What the referee is told of a tournament. It has no seed, as bots' processes copy it."""

    rules: Rules
    move_timeout: float | None = None
    keeps_moves: bool = False  # of every game, and not only of the first few
    is_contest: bool = False
    luck: AllHandsValue | None = None  # which judges it, if it is to be taken out


@dataclass(frozen=True)
class Plan:
    """Makes the fixtures among some competitors."""

    terms: Terms
    seed: int
    competitors: Sequence[Competitor]

    def __post_init__(self) -> None:
        rules = self.terms.rules
        seats = rules.players // rules.teams
        for competitor in self.competitors:
            if (size := len(competitor.members)) > seats:
                raise InputError(
                    f"{competitor.name} needs {size} seats in a team, but {rules.players} players "
                    f"in {rules.teams} teams have {seats} each; give more players, or fewer teams"
                )

    def match(self, first: int, second: int, key: str, stream: int) -> Fixture:
        """The first competitor plays each team in turn, and the second all the others."""
        rules = self.terms.rules
        teams = [rules.team_of(seat) for seat in range(rules.players)]
        turns = range(rules.teams)
        lineups = [tuple(first if team == turn else second for team in teams) for turn in turns]
        return self._seated(key, stream, ((first,),), lineups, [(turn,) for turn in turns])

    def round_robin(self) -> list[Fixture]:
        """The matches share no deals, so their results are independent."""
        if len(self.competitors) < 2:
            raise InputError("name at least two bots, as in: greedy random")
        pairs = itertools.combinations(range(len(self.competitors)), 2)
        return [self.match(*pair, str(place), place) for place, pair in enumerate(pairs)]

    def against_last(self) -> list[Fixture]:
        """On the same deals, unless it is a contest."""
        last = len(self.competitors) - 1
        return [self.match(a, last, str(a), a * self.terms.is_contest) for a in range(last)]

    def mixed_table(self) -> Fixture:
        """One competitor a team or one a seat. The teams sit in every order, and partners swap."""
        rules, count = self.terms.rules, len(self.competitors)
        if count != rules.teams and any(one.members[1:] for one in self.competitors):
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
        return self._seated("0", 0, sides, lineups, teams)

    def _seated(
        self,
        key: str,
        stream: int,
        sides: Rows,
        lineups: Sequence[tuple[int, ...]],
        teams: Sequence[tuple[int, ...]],
    ) -> Fixture:
        """A competitor's members move on by a seat with each deal."""
        rivals = {rival: self.competitors[rival] for rival in sorted(set(lineups[0]))}
        members = [(rival, bot) for rival, one in rivals.items() for bot in one.bots]

        def sitter(rival: int, seat: int, shift: int) -> int:
            own = rivals[rival].members
            return members.index((rival, own[(seat // self.terms.rules.teams + shift) % len(own)]))

        seatings = tuple(
            tuple(sitter(rival, seat, shift) for seat, rival in enumerate(lineup))
            for shift in range(math.lcm(*(len(one.members) for one in rivals.values())))
            for lineup in lineups
        )
        is_contest = self.terms.is_contest
        return Fixture(
            key=key,
            seed=self.seed,
            stream=stream,
            games_a_deal=1 if is_contest else len(lineups),
            sides=sides,
            lineups=tuple(lineups),
            teams=tuple(teams),
            seatings=seatings,
            owners=tuple(rival for rival, _ in members),
            is_crowded=is_contest or sum(one.users for one in rivals.values()) > 1,
        )
