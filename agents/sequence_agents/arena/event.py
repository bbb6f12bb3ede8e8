"""Settling what is to be played and where its games are kept: once only, or in a league."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sequence_agents.arena import plan as plans
from sequence_agents.arena.competitors import Competitor, partnerships
from sequence_agents.arena.goal import GAMES, Goal
from sequence_agents.arena.plan import Fixture, Plan
from sequence_agents.arena.reports.outputs import Outputs, PathLike, check_paths
from sequence_agents.arena.result import Result
from sequence_agents.arena.schedule import play_alone
from sequence_agents.arena.store import league as leagues
from sequence_agents.arena.store import resuming
from sequence_agents.arena.store.journal import Journal
from sequence_agents.arena.store.results import describe
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_index
from sequence_env.support.files import user_path
from sequence_env.support.seeds import check_seed
from sequence_env.variants import rules_to_dict

if TYPE_CHECKING:
    from sequence_agents.network.all_hands.value import AllHandsValue

_FRESH_SEEDS = 2**53  # A larger one would be rounded by whatever reads JSON's numbers as floats.
Say = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class Request:
    """The checked settings that decide the games. None stands for what the caller left open."""

    named: tuple[Competitor, ...]
    rules: Rules | None
    seed: int | None
    wants_fresh_seed: bool = False
    goal: Goal | None
    move_timeout: float | None
    mixed: bool = False
    cross_play: bool = False
    contest: bool = False
    remove_luck: bool = False
    luck_value: PathLike | None = None
    focus: bool = False

    def first_seed(self) -> int:
        if self.seed is not None:
            return self.seed
        return check_seed(None) % _FRESH_SEEDS if self.wants_fresh_seed else 0


@dataclass(frozen=True)
class Event:
    competitors: Sequence[Competitor]
    plan: Plan
    goal: Goal
    journal: Journal
    settings: dict[str, Any]
    playable: Sequence[Fixture]  # The others' stored games only count.
    league: leagues.League | None = None


def single_plan(request: Request, *, keeps_moves: bool) -> tuple[tuple[Competitor, ...], Plan]:
    """Of a round robin, a mixed table or cross-play."""
    rules, competitors = request.rules or load_rules("classic"), request.named
    goal = request.goal or Goal(GAMES)
    if goal.sprt and (request.mixed or request.cross_play or len(competitors) != 2):
        raise InputError(
            "a sequential test takes exactly two bots, and no mixed table or cross-play"
        )
    if request.mixed and request.cross_play:
        raise InputError("choose a mixed table or cross-play")
    if request.mixed:
        fixtures = [plans.mixed_table(rules, competitors)]
    elif request.cross_play:
        competitors = partnerships(competitors)
        fixtures = plans.against_last(rules, len(competitors), same_deals=not request.contest)
    else:
        fixtures = plans.round_robin(rules, len(competitors))
    luck = _luck(rules, request.remove_luck, request.luck_value)
    return competitors, Plan(
        rules,
        *plans.seat(rules, competitors, fixtures),
        goal.deals(len(fixtures[0].lineups)),
        request.first_seed(),
        request.move_timeout,
        keeps_moves or luck is not None,
        request.contest,
        luck,
    )


@contextlib.contextmanager
def single_event(
    request: Request,
    outputs: Outputs,
    path: Path | None,
    say: Say,
    *,
    resume: bool,
    overwrite: bool,
) -> Iterator[Event | Result]:
    """A tournament with its journal at `path`, or its result if it was resumed after its end."""
    competitors, plan = single_plan(request, keeps_moves=outputs.need_moves)
    goal = request.goal or Goal(GAMES)
    for number in outputs.games:
        check_index("the game to save", number, plan.total)
    with resuming.open_journal(path) as journal:
        earlier = None
        if resume and not journal.games:
            earlier = resuming.earlier_result(outputs.paths, outputs.files.get("json"))
        if resume and request.seed is None and request.wants_fresh_seed:
            begun = earlier.settings if earlier else journal.settings
            plan = dataclasses.replace(plan, seed=begun.get("seed", plan.seed))
        partners = [competitor.name for competitor in request.named]
        settings = describe(competitors, plan, goal, cross_play=request.cross_play and partners)
        if earlier and resuming.is_final(earlier, competitors, settings, outputs.paths):
            say(f"This tournament has finished, and {outputs.paths[0]} holds its result.")
            yield earlier
            return
        replay = partial(play_alone, plan, workers=1)
        resuming.take_up(
            journal, competitors, plan, settings, replay, resume=resume, overwrite=overwrite
        )
        if resume:
            say(f"Resuming after {n:,} games." if (n := journal.games) else "Nothing to resume.")
        yield Event(competitors, plan, goal, journal, settings, plan.fixtures)


@contextlib.contextmanager
def league_event(
    request: Request, outputs: Outputs, folder: Path, drop: Sequence[str], say: Say, *, resume: bool
) -> Iterator[Event]:
    """With no bot, no goal and no `resume`, nothing is played and no bot's file is touched."""
    plays = bool(request.named or request.goal or resume)
    new = None
    if request.named:
        rules = request.rules or load_rules("classic")
        new = leagues.Roster(rules_to_dict(rules), request.first_seed(), request.move_timeout, [])
        if not leagues.is_league(folder):  # So that bad input leaves no folder.
            plans.seat(rules, request.named, [])
            _luck(rules, request.remove_luck, request.luck_value)
    with leagues.open_league(folder, new, writes=plays or bool(drop), say=say) as league:
        roster, rules = league.roster, league.rules
        league.check(request.rules, request.seed, request.move_timeout)
        league.drop(drop)
        named = league.enter(request.named, say) if plays else set()
        if not request.focus:
            _remember_goal(request, roster)
        goal = request.goal or _usual_goal(league)
        if plays and not request.goal:
            roster.games = goal.games
        if request.remove_luck or request.goal:
            luck = _luck(rules, request.remove_luck, request.luck_value)
        else:
            luck = _luck(rules, roster.remove_luck, roster.luck_value)
        competitors = league.competitors()
        entrants, fixtures = plans.seat(rules, competitors, league.fixtures())
        check_paths(outputs.paths, [path for bot in entrants for path in bot.digests])
        deals = goal.deals(rules.teams)
        plan = Plan(
            rules, entrants, fixtures, deals, roster.seed, roster.move_timeout, True, luck=luck
        )
        settings = describe(competitors, plan, goal, league=True) | {"files": league.files()}
        if plays or drop:
            league.save()
        playable = list(filter(league.can_play, fixtures))
        if request.focus:
            playable = [f for f in playable if len(named & {*f.lineups[0]}) >= min(len(named), 2)]
        yield Event(competitors, plan, goal, league.journal, settings, playable, league)


def _remember_goal(request: Request, roster: leagues.Roster) -> None:
    """A precision takes other games with the luck taken out, so the two are kept together."""
    if request.goal and (request.goal.games or request.goal.precision):
        roster.games, roster.precision = request.goal.games, request.goal.precision
        roster.remove_luck = bool(roster.precision) and request.remove_luck
        value = request.luck_value if roster.remove_luck else None
        roster.luck_value = str(user_path(value).absolute()) if value else None


def _usual_goal(league: leagues.League) -> Goal:
    """After play against the clock alone, as many games as the shortest match has."""
    if league.roster.games or league.roster.precision:
        return Goal(league.roster.games, league.roster.precision)
    counts = (league.journal.reached(fixture.key) for fixture in league.fixtures())
    shortest = min(filter(None, counts), default=GAMES)
    return Goal(max(shortest - shortest % league.rules.teams, 1))


def _luck(rules: Rules, remove_luck: bool, value: PathLike | None) -> "AllHandsValue | None":
    if not remove_luck:
        return None
    from sequence_agents.arena.luck import find_luck  # Its kernels are not loaded for nothing.

    return find_luck(rules, value)
