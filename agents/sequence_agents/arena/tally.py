"""Counting games in order, whole deals at a time, in memory that does not grow with them."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.plan import Fixture, Plan
from sequence_agents.arena.played import OUTCOME, Fault, Played
from sequence_agents.arena.result import (
    Cause,
    Match,
    MixedTable,
    Rating,
    Result,
    Standing,
    Timing,
    Verdict,
)
from sequence_agents.arena.stats.intervals import interval, mean_score, pairing_saves
from sequence_agents.arena.stats.ratings import Pairing, rate
from sequence_agents.arena.stats.sprt import SequentialTest, Sprt
from sequence_env.core.api import NOBODY, WIN, points

Outcomes = NDArray[np.void]  # [deals, rotations]


def _earned(outcomes: Outcomes, team: NDArray[Any], teams: int) -> NDArray[np.int64]:
    """What `team` earned in each game."""
    return points(teams, team, outcomes["winner"], outcomes["forfeiter"])


class _Scores:
    """How many games, and how many deals, gave a side each score."""

    def __init__(self) -> None:
        self.games: Counter[float] = Counter()
        self.deals: Counter[float] = Counter()

    def add(self, earned: NDArray[np.int64]) -> None:
        self.games.update((earned / WIN).ravel().tolist())
        self.deals.update(deal_scores(earned))


def deal_scores(earned: NDArray[np.int64]) -> list[float]:
    return list((earned.sum(axis=1) / (WIN * earned.shape[1])).tolist())


class _FixtureTally:
    def __init__(self, plan: Plan, index: int) -> None:
        self._plan, self._index = plan, index
        self.fixture: Fixture = plan.fixtures[index]
        self._sides, self._starters = [_Scores() for _ in self.fixture.sides], _Scores()
        self.forfeits: Counter[int] = Counter()  # by entrant
        self._games = self._draws = self._truncations = self._turns = 0

    def side_points(self, outcomes: Outcomes, side: int) -> NDArray[np.int64]:
        return _earned(outcomes, np.array(self.fixture.teams)[:, side], self._plan.rules.teams)

    def add(self, outcomes: Outcomes) -> None:
        teams = self._plan.rules.teams
        for side, scores in enumerate(self._sides):
            scores.add(self.side_points(outcomes, side))
        self._starters.add(_earned(outcomes, outcomes["starter"] % teams, teams))
        self._games += outcomes.size
        self._draws += int(np.sum((outcomes["winner"] == NOBODY) & (outcomes["forfeiter"] < 0)))
        self._truncations += int(outcomes["truncated"].sum())
        self._turns += int(outcomes["turns"].sum())

    def match(self) -> Match:
        (first,) = self.fixture.sides[0]
        (second,) = set(self.fixture.seatings[0]) - {first}
        return Match(**self._standing(0, [first, second]) | self._course())

    def table(self) -> MixedTable:
        sides = enumerate(self.fixture.sides)
        teams = [Standing(**self._standing(side, list(entrants))) for side, entrants in sides]
        return MixedTable(teams=teams, **self._course())

    def _standing(self, side: int, entrants: list[int]) -> dict[str, Any]:
        games, deals = self._sides[side].games, self._sides[side].deals
        losses = games.get(0.0, 0)
        wins = self._games - self._draws - losses
        return {
            "bots": [self._plan.entrants[entrant].name for entrant in entrants],
            "entrants": entrants,
            "games": self._games,
            "wins": wins,
            "draws": self._draws,
            "losses": losses,
            "forfeits": [self.forfeits[entrant] for entrant in entrants],
            "score": mean_score(games),
            "ci95": interval(deals),
            "shared_wins": wins - games.get(1.0, 0),
            "deal_scores": sorted(deals.items()),
            "pairing_saves": pairing_saves(deals, games),
        }

    def _course(self) -> dict[str, Any]:
        return {
            "games": self._games,
            "deals": self._games // self._plan.rotations,
            "first_game": self._index * self._plan.games,
            "seatings": [list(seating) for seating in self.fixture.seatings],
            "draws": self._draws,
            "truncations": self._truncations,
            "mean_turns": self._turns / self._games,
            "first_seat_score": mean_score(self._starters.games),
            "first_seat_ci95": interval(self._starters.deals),
        }


class Tally:
    def __init__(self, plan: Plan, sprt: Sprt | None, report: Callable[[Cause], None]) -> None:
        self._plan, self._report = plan, report
        self.test = None if sprt is None else SequentialTest(sprt, plan.rules.teams)
        self._fixtures = [_FixtureTally(plan, index) for index in range(len(plan.fixtures))]
        self.counted = 0  # games, all in whole deals
        self._waiting = np.empty(0, OUTCOME)  # the games of a deal that is not whole yet
        self._waiting_faults: list[Fault] = []
        self._causes: dict[tuple[int, str], Cause] = {}
        self._thinking = np.zeros(len(plan.entrants))
        self._moves = np.zeros(len(plan.entrants), np.int64)

    @property
    def next_game(self) -> int:
        return self.counted + len(self._waiting)

    @property
    def is_complete(self) -> bool:
        decided = self.test is not None and self.test.decision != "undecided"
        return decided or self.counted == self._plan.total

    def add(self, played: Played) -> None:
        """Take the games from `next_game` on."""
        plan = self._plan
        self._thinking += played.thinking
        self._moves += played.moves
        fixture = self._fixtures[played.first // plan.games]
        games = np.concatenate([self._waiting, played.outcomes])
        whole = len(games) - len(games) % plan.rotations
        deals, self._waiting = games[:whole].reshape(-1, plan.rotations), games[whole:]
        if self.test is not None:
            deals = deals[: self.test.feed(deal_scores(fixture.side_points(deals, 0)))]
        fixture.add(deals)
        self.counted += deals.size
        faults = self._waiting_faults + played.faults
        self._waiting_faults = [fault for fault in faults if fault.game >= self.counted]
        for fault in faults:
            if fault.game < self.counted:
                entrant = plan.seating(fault.game)[fault.seat]
                fixture.forfeits[entrant] += 1
                self._note(entrant, fault)

    def _note(self, entrant: int, fault: Fault) -> None:
        key = entrant, fault.cause
        if known := self._causes.get(key):
            self._causes[key] = dataclasses.replace(known, forfeits=known.forfeits + 1)
            return
        self._causes[key] = Cause(
            bot=self._plan.entrants[entrant].name,
            entrant=entrant,
            kind=fault.kind,
            forfeits=1,
            first_game=fault.game,
            message=fault.message,
            traceback=fault.traceback,
        )
        self._report(self._causes[key])

    def result(self, settings: dict[str, Any], versions: dict[str, str]) -> Result:
        mixed, test = len(self._plan.fixtures[0].sides) > 1, self.test
        matches = [] if mixed else [fixture.match() for fixture in self._fixtures]
        spent = zip(self._plan.entrants, self._moves.tolist(), self._thinking.tolist(), strict=True)
        return Result(
            matches=matches,
            ratings=_ratings(self._plan, matches) if matches else [],
            table=self._fixtures[0].table() if mixed else None,
            sprt=None if test is None else _verdict(test),
            faults=list(self._causes.values()),
            par=1 / self._plan.rules.teams,
            settings=settings,
            versions=versions,
            timing=[
                Timing(bot=bot.name, moves=moves, seconds_per_move=time / moves if moves else None)
                for bot, moves, time in spent
            ],
        )


def _verdict(test: SequentialTest) -> Verdict:
    return Verdict(decision=test.decision, llr=test.llr, bounds=test.settings.bounds)


def _ratings(plan: Plan, matches: list[Match]) -> list[Rating]:
    """The anchor is `greedy`, or without it the bot named last."""
    kinds = [bot.recipe.name if bot.recipe and bot.is_built_in else "" for bot in plan.entrants]
    anchor = kinds.index("greedy") if "greedy" in kinds else len(kinds) - 1
    pairings = [Pairing(m.entrants[0], m.entrants[1], m.score, *m.ci95) for m in matches]
    ratings = [
        Rating(
            bot=plan.entrants[entrant].name,
            entrant=entrant,
            elo=elo,
            ci95=(low if math.isfinite(low) else None, high if math.isfinite(high) else None),
            is_anchor=entrant == anchor,
        )
        for entrant, (elo, low, high) in enumerate(
            rate(pairings, matches[0].games, plan.rules.teams, anchor)
        )
    ]
    return sorted(ratings, key=lambda rating: -rating.elo)
