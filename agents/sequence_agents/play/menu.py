"""The variants and bots on offer. Only the command line adds code to them."""

from __future__ import annotations

import itertools
import math
import sys
import threading
import warnings
from collections.abc import Callable, Container, Iterable, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import Any, TypeAlias

from sequence_agents.bots.analysis import Analyst
from sequence_agents.bots.loading.registry import bot_names, find_recipe
from sequence_agents.bots.loading.shipped import has_suitable_network
from sequence_agents.network.weights import OtherRulesWarning, load_weights
from sequence_agents.play.coach import make_coach
from sequence_agents.play.jobs import Job
from sequence_agents.play.seating import PERSON
from sequence_env import Rules, RulesError, builtin_variants, load_rules
from sequence_env.core.api import MAX_PLAYERS, MAX_TEAMS
from sequence_env.errors import InputError
from sequence_env.opponents import BatchBot
from sequence_env.support.extras import MissingExtra

Factory: TypeAlias = Callable[[Rules, int], Any]

_OPPONENTS = ("heuristic", "greedy")
_TRIAL_SECONDS = 10  # a bot that takes longer to make is offered untried
_OWN_BOT = math.inf, "A bot that you added yourself."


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
        self.boards: dict[str, Path] = {}  # of the variants that were entered in the page
        self.factories: dict[str, Factory] = {}
        self._labels: dict[str, str] = {}  # by the name on the command line
        self._facts: dict[str, tuple[float, str]] = {}  # each built-in bot's level and `about`
        self._trials: dict[Rules, dict[str, Job[tuple[bool, str]]]] = {}

    def add_board(self, path: Path) -> str:
        """Offer a board's file as it is now, and return its name on the menu."""
        set_ups = _set_ups(str(path), {"first": "cut"})
        rules = load_rules(path, first="cut")
        known = (name for name, others in self.variants.items() if others[0] == rules)
        mended = (name for name, file in self.boards.items() if file == path)
        name = next(itertools.chain(mended, known), None) or _free_name(rules.name, self.variants)
        self.boards[name] = path
        self.variants[name] = [rules, *(other for other in set_ups if other != rules)]
        return name

    def add_boards(self, paths: Iterable[Path]) -> None:
        """As `add_board`, but a damaged file is only reported, since nobody asked for it."""
        for path in paths:
            try:
                self.add_board(path)
            except RulesError as error:
                print(f"Not offered: {error}", file=sys.stderr)

    def add_installed_bots(self) -> None:
        # From here on bots are tried that nobody chose. `describe` tells of their other rules.
        warnings.filterwarnings("ignore", category=OtherRulesWarning)
        for name in bot_names():
            try:
                self.add_bot(name)
            except (InputError, MissingExtra):
                continue  # it needs something that is not installed

    def add_bot(self, name: str) -> str:
        """Load a bot's code, and return its label, which holds no folder."""
        if name not in self._labels:
            recipe = find_recipe(name)
            factory = _MadeOnce(recipe.load())
            short = recipe.attribute if recipe.origin == "file" else PurePath(recipe.name).name
            shown = (key for key in recipe.settings if key not in ("weights", "policy"))
            settings = [f"{key}={PurePath(recipe.settings[key]).name}" for key in shown]
            wanted = "@".join([short, ",".join(settings)]) if settings else short
            taken = {PERSON, *self.factories, *(set(bot_names()) - {name})}
            self._labels[name] = _free_name(wanted, taken)
            self.factories[self._labels[name]] = factory
            if recipe.origin == "built-in" and "weights" not in recipe.settings:
                kind: Any = recipe.import_code(callable)
                self._facts[self._labels[name]] = kind.level, kind.about
        return self._labels[name]

    def describe(self, labels: Iterable[str], rules: Rules) -> list[tuple[str, str]]:
        """A line for each bot that `offers` gave: the weakest first, and the user's own last."""

        def line(label: str) -> str:
            trial = self._trials[rules][label]
            other_rules = trial.wait() and trial.error is None and trial.result[1]
            return facts[label][1] + (f" But it was {other_rules}." if other_rules else "")

        facts = {label: self._facts.get(label, _OWN_BOT) for label in labels}
        return [(label, line(label)) for label in sorted(facts, key=facts.__getitem__)]

    def require_playable(self, label: str, candidates: Iterable[Rules]) -> None:
        """Raise with the bot's first refusal, unless it can be made for one of the rules."""
        causes = []
        for rules in candidates:
            trial = Job(partial(self.factories[label], rules, 0))
            if not trial.wait(_TRIAL_SECONDS) or trial.error is None:
                return
            kind = "" if isinstance(trial.error, InputError) else f"{type(trial.error).__name__}: "
            causes.append(f"cannot play {rules.name}: {kind}{trial.error}")
        raise InputError(f"{label} {causes[0]}")

    def rules(self, variant: str, players: int, teams: int) -> Rules:
        """One of the set-ups on offer."""
        if variant not in self.variants:
            raise InputError(f"choose a variant from {', '.join(self.variants)}")
        for rules in self.variants[variant]:
            if (rules.players, rules.teams) == (players, teams):
                return rules
        raise InputError(f"{variant} is not for that number of players and teams")

    def offers(self, rules: Rules) -> tuple[list[str], list[str]]:
        """The bots that can play these rules, and those that can coach, the usual choice first."""
        if rules not in self._trials:
            self._trials[rules] = {
                label: Job(partial(_try_out, factory, rules))
                for label, factory in self.factories.items()
            }
        bots, coaches = [], []
        for label, trial in self._trials[rules].items():
            finished = trial.wait(max(0, _TRIAL_SECONDS - trial.seconds))
            if trial.error is None:
                bots.append(label)
                if finished and trial.result[0]:
                    coaches.append(label)
        return _preferring(_OPPONENTS, bots), _preferring(_usual_coaches(rules), coaches)


def find_coach(name: str | None, rules: Rules) -> tuple[str, Analyst]:
    """The coach of that name, or else the strongest that can play these rules, and its name."""
    name = _usual_coaches(rules)[0] if name is None else name
    return name, make_coach(find_recipe(name).load(), rules)


def usual_variant(bots: Iterable[str]) -> str:
    """The built-in variant that the first network among these learnt, or else classic."""
    learnt = (load_weights(file).rules.name for bot in bots for file in find_recipe(bot).weights)
    return next((name for name in learnt if name in builtin_variants()), "classic")


def _usual_coaches(rules: Rules) -> tuple[str, ...]:
    return ("champion",) * has_suitable_network(rules) + ("search", "heuristic")


class _MadeOnce:
    """A factory that keeps a player with `choose_batch`, which may be a large model, for reuse."""

    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self._players: dict[Rules, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, rules: Rules, seed: int) -> Any:
        with self._lock:
            if rules not in self._players:
                bot = self._factory(rules, seed)
                if not isinstance(bot, BatchBot):
                    return bot
                self._players[rules] = bot.player
        return _SharedBot(rules, seed, self._players[rules], self._lock)


class _SharedBot(BatchBot):
    """Each game thinks on a thread of its own, but a user's player need not expect that."""

    def __init__(self, rules: Rules, seed: int, player: Any, lock: threading.Lock) -> None:
        super().__init__(rules, seed, player)
        self._lock = lock
        if isinstance(player, Analyst):
            self.analyse = partial(self._alone, player.analyse)

    def propose(self, *arrays: Any, **named: Any) -> Any:
        return self._alone(super().propose, *arrays, **named)

    def _alone(self, call: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
        with self._lock:
            return call(*arguments, **named)


def _free_name(wanted: str, taken: Container[str]) -> str:
    names = itertools.chain([wanted], (f"{wanted} {n}" for n in itertools.count(2)))
    return next(name for name in names if name not in taken)


def _try_out(factory: Factory, rules: Rules) -> tuple[bool, str]:
    """Whether the bot can coach, and how the rules that it learnt differ."""
    bot = factory(rules, 0)
    return isinstance(bot, Analyst), str(getattr(bot, "other_rules", ""))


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
