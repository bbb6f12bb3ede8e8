"""Counting a fixture's games in order, whole deals at a time, in memory that does not grow."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.competitors import Competitor
from sequence_agents.arena.findings import Adjusted, Cause, Match, MixedTable, Standing
from sequence_agents.arena.goal import Goal
from sequence_agents.arena.journal import Journal
from sequence_agents.arena.plan import Fixture, Terms
from sequence_agents.arena.played import LUCK, OUTCOME, Fault, Played
from sequence_agents.arena.stats import precision
from sequence_agents.arena.stats.histogram import Histogram
from sequence_agents.arena.stats.intervals import (
    Counts,
    interval,
    mean_score,
    pairing_saves,
    variance,
)
from sequence_agents.arena.stats.sprt import SequentialTest
from sequence_env.core.api import NOBODY, WIN, points

Deals = NDArray[np.void]  # [deals, rotations] of an outcome and each team's luck
_NO_VARIANCE = 1e-12
_FIRST_GAMES = 12  # whose lengths a result keeps


class _Scores:
    """How many games, and how many deals, gave a side each score."""

    def __init__(self) -> None:
        self.games: Counter[float] = Counter()
        self.deals: Counter[float] = Counter()
        self.adjusted = Histogram()

    def add(self, earned: NDArray[np.int64]) -> None:
        self.games.update((earned / WIN).ravel().tolist())
        self.deals.update(_deal_scores(earned).tolist())


def _deal_scores(earned: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(earned.sum(axis=1) / (WIN * earned.shape[1]))


class Tally:
    """One fixture's stored games, and whether they are enough.

    Attributes:
        deals: How many are counted.
        wanted: How many deals there must be before the goal can be reached.
    """

    def __init__(
        self,
        terms: Terms,
        fixture: Fixture,
        competitors: Sequence[Competitor],
        goal: Goal,
        journal: Journal,
    ) -> None:
        self.terms, self.fixture, self._competitors = terms, fixture, competitors
        self.members, self.names = fixture.members(competitors), fixture.member_names(competitors)
        self._goal, self._journal, self._teams = goal, journal, terms.rules.teams
        self._value = terms.luck.digest if terms.luck else None
        self.test: SequentialTest | None = None
        if goal.sprt:
            self.test = SequentialTest(goal.sprt, self._teams, adjusted=terms.luck is not None)
        self.most = goal.deals(fixture.rotations)
        self.deals, self.wanted = 0, self.most
        if goal.precision:
            self.wanted = min(self.most, precision.FIRST_LOOK)
        self.reach: float | None = None  # of its widest interval, at the latest look
        self.causes: dict[tuple[int, str], Cause] = {}
        self.thinking = np.zeros(len(self.members))
        self.moves = np.zeros(len(self.members), np.int64)
        self._sides, self._starters = [_Scores() for _ in fixture.sides], _Scores()
        self._forfeits: Counter[int] = Counter()  # by competitor
        self._draws = self._truncations = self._turns = 0
        self._first_lengths: list[int | None] = []
        kind = np.dtype([("outcome", OUTCOME), ("luck", np.float64, (self._teams,))])
        self._waiting = np.empty(0, kind)  # the games of a deal that is not whole yet
        self._waiting_faults: list[Fault] = []

    @property
    def games(self) -> int:
        return self.deals * self.fixture.rotations

    @property
    def is_complete(self) -> bool:
        return self.deals >= self.wanted

    @property
    def title(self) -> str:
        return " v ".join(self._competitors[rival].name for rival in self.fixture.rivals)

    def gaps(self) -> list[range]:
        return self._journal.gaps(self.fixture.key, self.most * self.fixture.rotations)

    def keep(self, played: Played) -> None:
        self._journal.add(self.fixture.key, played, self._value)
        self.catch_up()

    def catch_up(self, measured: Callable[[int], None] = lambda games: None) -> None:
        """Count what has become next in order. The journal holds whatever came early.

        `measured` is told of stored games whose luck had yet to be measured.
        """
        first = self.games + len(self._waiting)
        for played in self._journal.read(self.fixture.key, first, self._value):
            if self.test and self.is_complete:
                break
            if self._value and not played.packed_luck:
                played = played.with_luck(self.terms, self.fixture)
                self._journal.add_luck(self.fixture.key, played, self._value)
                measured(len(played.games))
            self._add(played)

    def counted(self) -> Iterator[Played]:
        """The games in the result. More may be stored: half a deal, or some after a verdict."""
        for played in self._journal.read(self.fixture.key, 0, self._value):
            if played.first >= self.games:
                return
            counted = range(played.first, min(played.games.stop, self.games))
            yield played.part(counted)._replace(packed_luck=played.packed_luck)

    def deal_scores(self, *, adjusted: bool) -> Iterator[float]:
        """The first side's, one deal after another."""
        waiting = self._waiting[:0]
        for played in self.counted():
            deals, waiting = self._whole_deals(waiting, played)
            yield from self._scores(deals, 0, adjusted=adjusted).tolist()

    def match(self, first_game: int) -> Match:
        return Match(**self._standing(0, self.fixture.rivals) | self._course(first_game))

    def table(self) -> MixedTable:
        sides = enumerate(self.fixture.sides)
        teams = [Standing(**self._standing(side, list(rivals))) for side, rivals in sides]
        return MixedTable(teams=teams, **self._course(0))

    def _whole_deals(self, waiting: NDArray[np.void], played: Played) -> tuple[Deals, Any]:
        """And the games that are left over."""
        games = np.zeros(len(played.games), waiting.dtype)
        games["outcome"] = played.outcomes
        if self._value:
            luck = np.frombuffer(played.packed_luck, LUCK).reshape(-1, self._teams)
            games["luck"] = luck[: len(games)]
        games = np.concatenate([waiting, games])
        whole = len(games) - len(games) % self.fixture.rotations
        return games[:whole].reshape(-1, self.fixture.rotations), games[whole:]

    def _add(self, played: Played) -> None:
        self.thinking += played.thinking
        self.moves += played.moves
        if played.first < _FIRST_GAMES:
            self._first_lengths += played.lengths[: _FIRST_GAMES - played.first]
        deals, self._waiting = self._whole_deals(self._waiting, played)
        if self.test:
            scores = self._scores(deals, 0, adjusted=self._value is not None)
            deals = deals[: self.test.feed(scores.tolist())]
            if self.test.decision != "undecided":
                self.wanted = self.deals + len(deals)
        while len(deals):  # from look to look, so that the sizes of the pieces change nothing
            step = len(deals) if self.is_complete else self.wanted - self.deals
            self._count(deals[:step])
            deals = deals[step:]
            if self._goal.precision and self.is_complete:
                self._look(self._goal.precision / 100)
        faults = self._waiting_faults + played.faults
        self._waiting_faults = [fault for fault in faults if fault.game >= self.games]
        for fault in faults:
            if fault.game < self.games:
                self._note(fault)

    def _count(self, deals: Deals) -> None:
        outcomes = deals["outcome"]
        for side, scores in enumerate(self._sides):
            scores.add(self._earned(outcomes, np.array(self.fixture.teams)[:, side]))
            if self._value:
                scores.adjusted.update(self._scores(deals, side, adjusted=True).tolist())
        self._starters.add(self._earned(outcomes, outcomes["starter"] % self._teams))
        self.deals += len(deals)
        self._draws += int(np.sum((outcomes["winner"] == NOBODY) & (outcomes["forfeiter"] < 0)))
        self._truncations += int(outcomes["truncated"].sum())
        self._turns += int(outcomes["turns"].sum())

    def _earned(self, outcomes: NDArray[np.void], team: NDArray[Any]) -> NDArray[np.int64]:
        return points(self._teams, team, outcomes["winner"], outcomes["forfeiter"])

    def _scores(self, deals: Deals, side: int, *, adjusted: bool) -> NDArray[np.float64]:
        team = np.array(self.fixture.teams)[:, side]
        scores = _deal_scores(self._earned(deals["outcome"], team))
        if adjusted:
            luck = sum(deals["luck"][:, place, own] for place, own in enumerate(team))
            scores -= luck / len(team)
        return scores

    def _look(self, wanted: float) -> None:
        sides: list[Counts] = [s.adjusted.counts() if self._value else s.deals for s in self._sides]
        self.reach = max(precision.reach(mean_score(side), interval(side)) for side in sides)
        self.wanted = min(self.most, precision.next_look(self.deals, self.reach, wanted))

    def _note(self, fault: Fault) -> None:
        member = self.fixture.seating(fault.game)[fault.seat]
        competitor = self.fixture.owners[member]
        self._forfeits[competitor] += 1
        known = self.causes.get((member, fault.cause)) or Cause(
            bot=self.names[member],
            entrant=competitor,
            kind=fault.kind,
            forfeits=0,
            first_game=fault.game,
            message=fault.message,
            traceback=fault.traceback,
        )
        self.causes[member, fault.cause] = dataclasses.replace(known, forfeits=known.forfeits + 1)

    def _standing(self, side: int, competitors: list[int]) -> dict[str, Any]:
        games, deals = self._sides[side].games, self._sides[side].deals
        losses = games.get(0.0, 0)
        wins = self.games - self._draws - losses
        is_paired = not self.terms.is_contest
        return {
            "bots": [self._competitors[competitor].name for competitor in competitors],
            "entrants": competitors,
            "games": self.games,
            "wins": wins,
            "draws": self._draws,
            "losses": losses,
            "forfeits": [self._forfeits[competitor] for competitor in competitors],
            "score": mean_score(games),
            "ci95": interval(deals),
            "shared_wins": wins - games.get(1.0, 0),
            "deal_scores": sorted((deals if is_paired else games).items()),
            "pairing_saves": pairing_saves(deals, games) if is_paired else None,
            "adjusted": _adjusted(self._sides[side]) if self._value else None,
        }

    def _course(self, first_game: int) -> dict[str, Any]:
        return {
            "games": self.games,
            "deals": self.games if self.terms.is_contest else self.deals,
            "first_game": first_game,
            "seatings": [list(lineup) for lineup in self.fixture.lineups],
            "draws": self._draws,
            "truncations": self._truncations,
            "mean_turns": self._turns / self.games,
            "first_seat_score": mean_score(self._starters.games),
            "first_seat_ci95": interval(self._starters.deals),
            "first_lengths": self._first_lengths[: self.games],
        }


def first_games(tallies: Sequence[Tally]) -> list[int]:
    """A result numbers its games from 0, one fixture after another, as its records lie."""
    return list(itertools.accumulate((tally.games for tally in tallies), initial=0))[:-1]


def _adjusted(scores: _Scores) -> Adjusted:
    counts = scores.adjusted.counts()
    left = variance(counts)
    worth = variance(scores.deals) / left if left > _NO_VARIANCE else None
    return Adjusted(score=mean_score(counts), ci95=interval(counts), worth=worth)
