"""The checked settings that decide a tournament's games."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sequence_agents.arena.competitors import Competitor, partnerships
from sequence_agents.arena.goal import GAMES, Goal
from sequence_agents.arena.plan import Fixture, Plan, Terms
from sequence_agents.outputs import PathLike
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError
from sequence_env.support.seeds import check_seed
from sequence_env.variants import rules_to_dict

if TYPE_CHECKING:
    from sequence_agents.network.all_hands.value import AllHandsValue

_FRESH_SEEDS = 2**53  # A larger one would be rounded by whatever reads JSON's numbers as floats.


@dataclass(frozen=True, kw_only=True)
class Request:
    """None stands for what the caller left open."""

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

    def plan(self, *, keeps_moves: bool) -> Plan:
        """Outside a league."""
        rules, goal = self.rules or load_rules("classic"), self.goal or Goal(GAMES)
        if goal.sprt and (self.mixed or self.cross_play or len(self.named) != 2):
            raise InputError(
                "a sequential test takes exactly two bots, and no mixed table or cross-play"
            )
        if self.mixed and self.cross_play:
            raise InputError("choose a mixed table or cross-play")
        luck = find_luck(rules, self.remove_luck, self.luck_value)
        terms = Terms(rules, self.move_timeout, keeps_moves or bool(luck), self.contest, luck)
        competitors = partnerships(self.named) if self.cross_play else self.named
        return Plan(terms, self.first_seed(), competitors)

    def fixtures(self, plan: Plan) -> list[Fixture]:
        if self.mixed:
            return [plan.mixed_table()]
        return plan.against_last() if self.cross_play else plan.round_robin()


def find_luck(rules: Rules, remove_luck: bool, value: PathLike | None) -> AllHandsValue | None:
    if not remove_luck:
        return None
    from sequence_agents.arena import luck  # Its kernels are not loaded for nothing.

    return luck.find_luck(rules, value)


def describe(plan: Plan, fixtures: Sequence[Fixture], goal: Goal, **more: Any) -> dict[str, Any]:
    """A result's settings, as JSON gives them back. Options that are off are left out."""
    terms = plan.terms
    rotations = fixtures[0].rotations if fixtures else terms.rules.teams
    settings: dict[str, Any] = {
        "bots": [competitor.name for competitor in plan.competitors],
        "files": [],  # which are known once the bots have played
        "games": goal.games and goal.deals(rotations) * rotations,
        "seed": plan.seed,
        "mixed": any(len(fixture.sides) > 1 for fixture in fixtures),
        "sprt": goal.sprt and dataclasses.asdict(goal.sprt),
        "move_timeout": terms.move_timeout,
        "rules": rules_to_dict(terms.rules),
    }
    options = {
        "precision": goal.precision,
        "minutes": goal.minutes,
        "contest": terms.is_contest,
        "luck_value": terms.luck and terms.luck.digest,
    }
    settings |= {key: value for key, value in (options | more).items() if value}
    return dict(json.loads(json.dumps(settings)))


def differing_rule(one: Rules, other: Rules) -> str | None:
    names = (field.name for field in dataclasses.fields(Rules))
    return next((name for name in names if getattr(one, name) != getattr(other, name)), None)
