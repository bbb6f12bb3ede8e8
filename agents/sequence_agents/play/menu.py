"""The variants and bots on offer. Only the command line adds to them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import PurePath
from typing import Any, TypeAlias

from sequence_agents.bots.analysis import Analyst
from sequence_agents.bots.loading.registry import bot_names, find_recipe
from sequence_agents.play.jobs import Job
from sequence_env import Rules, RulesError, builtin_variants, load_rules
from sequence_env.core.api import MAX_PLAYERS, MAX_TEAMS
from sequence_env.errors import InputError
from sequence_env.support.extras import MissingExtra

Factory: TypeAlias = Callable[[Rules, int], Any]

PERSON = "person"
_OPPONENTS = ("heuristic", "greedy")
_COACHES = ("champion", "search", "heuristic")  # the first two value moves in chances to win
_TRIAL_SECONDS = 10  # a bot that takes longer to make is offered untried


class Menu:
    def __init__(self, variant: str = "classic", overrides: Mapping[str, Any] = {}) -> None:
        """`overrides` hold for `variant`; their players and teams are only the first choice."""
        settings = {"first": "cut", **overrides}
        self.default = load_rules(variant, **settings)
        self.variants = {name: _set_ups(name, {"first": "cut"}) for name in builtin_variants()}
        self.default_name = self.default.name
        if variant.strip().lower() not in self.variants and self.default_name in self.variants:
            self.default_name += " (yours)"
        others = [rules for rules in _set_ups(variant, settings) if rules != self.default]
        self.variants[self.default_name] = [self.default, *others]
        self.factories: dict[str, Factory] = {}
        self._labels: dict[str, str] = {}  # by the name on the command line
        self._trials: dict[Rules, dict[str, Job[bool]]] = {}

    def add_installed_bots(self) -> None:
        for name in bot_names():
            try:
                self.add_bot(name)
            except (InputError, MissingExtra):
                continue  # it needs something that is not installed

    def add_bot(self, name: str) -> str:
        """Load a bot's code, and return its label, which holds no folder."""
        if name not in self._labels:
            recipe = find_recipe(name)
            factory = recipe.load()
            short = recipe.attribute if recipe.origin == "file" else PurePath(recipe.name).name
            settings = [f"{k}={v}" for k, v in recipe.settings.items() if k != "weights"]
            wanted = "@".join([short, ",".join(settings)]) if settings else short
            taken = {PERSON, *self.factories, *(set(bot_names()) - {name})}
            labels = itertools.chain([wanted], (f"{wanted} {n}" for n in itertools.count(2)))
            self._labels[name] = next(label for label in labels if label not in taken)
            self.factories[self._labels[name]] = factory
        return self._labels[name]

    def require_playable(self, label: str, candidates: Iterable[Rules]) -> None:
        """Raise with the bot's first refusal, unless it can be made for one of the rules."""
        causes = []
        for rules in candidates:
            trial = Job(partial(self.factories[label], rules, 0))
            if not trial.wait(_TRIAL_SECONDS) or trial.error is None:
                return
            causes.append(f"cannot play {rules.name}: {type(trial.error).__name__}: {trial.error}")
        raise InputError(f"{label} {causes[0]}")

    def rules(self, variant: str, players: int, teams: int, manual_draw: bool) -> Rules:
        if variant not in self.variants:
            raise InputError(f"choose a variant from {', '.join(self.variants)}")
        for rules in self.variants[variant]:
            if (rules.players, rules.teams) == (players, teams):
                return dataclasses.replace(rules, draw="manual" if manual_draw else "auto")
        raise InputError(f"{variant} is not for that number of players and teams")

    def offers(self, rules: Rules) -> tuple[list[str], list[str]]:
        """The bots that can play these rules, and those that can coach, the usual choice first."""
        if rules not in self._trials:
            self._trials[rules] = {
                label: Job(partial(_can_coach, factory, rules))
                for label, factory in self.factories.items()
            }
        bots, coaches = [], []
        for label, trial in self._trials[rules].items():
            finished = trial.wait(max(0, _TRIAL_SECONDS - trial.seconds))
            if trial.error is None:
                bots.append(label)
                if finished and trial.result:
                    coaches.append(label)
        return _preferring(_OPPONENTS, bots), _preferring(_COACHES, coaches)


def _can_coach(factory: Factory, rules: Rules) -> bool:
    return isinstance(factory(rules, 0), Analyst)


def _preferring(favourites: tuple[str, ...], labels: list[str]) -> list[str]:
    first = next((label for label in favourites if label in labels), None)
    return sorted(labels, key=lambda label: label != first)


def _set_ups(variant: str, settings: Mapping[str, Any]) -> list[Rules]:
    """The rules for each number of players and teams that the variant allows."""
    found = []
    for players, teams in itertools.product(range(2, MAX_PLAYERS + 1), range(2, MAX_TEAMS + 1)):
        if players % teams == 0:
            try:
                found.append(
                    load_rules(variant, **{**settings, "players": players, "teams": teams})
                )
            except RulesError:
                continue
    return found
