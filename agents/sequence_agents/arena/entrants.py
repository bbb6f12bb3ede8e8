"""The bots of a tournament: naming them, telling them apart, sending and loading them."""

from __future__ import annotations

import copy
import dataclasses
import hashlib
import json
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sequence_agents.arena.fingerprints import file_digest, is_installed, object_digest
from sequence_agents.bots.loading.arguments import bind_settings
from sequence_agents.bots.loading.needed_files import absolute, needed_files, split_class
from sequence_agents.bots.loading.registry import Recipe, find_recipe
from sequence_agents.bots.loading.shipped import behaviour
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.opponents import BatchBot, CompiledBot, as_bot
from sequence_env.support.extras import MissingExtra
from sequence_env.support.seeds import derive_seed

Bots = Iterable[Any] | Mapping[str, Any]
Factory = Callable[[Rules, int], Any]

_LOADING_SEED = derive_seed(0, "loading") % 2**32


@dataclass(frozen=True)
class Entrant:
    """One bot of a tournament.

    Attributes:
        name: What the reports call it.
        recipe: Where its code is, if it was named by text or a path.
        supplied: Otherwise the caller's class, factory or bot; once packed, its pickle.
        digests: The SHA-256 of its code, weights and data, by path; never of its logs.
    """

    name: str
    recipe: Recipe | None = None
    supplied: Any = None
    digests: dict[str, str] = field(default_factory=dict)

    @property
    def is_built_in(self) -> bool:
        """Whether it runs no code of the user's."""
        return self.recipe is not None and self.recipe.origin == "built-in"

    def fingerprint(self, rules: Rules) -> str:
        """A digest of all that decides how it plays, whatever its name and wherever its files lie.

        Args:
            rules: What it plays, which decides the weights that a built-in bot takes.
        """
        if (recipe := self.recipe) is None:
            return object_digest(self.supplied)
        settings, files = {}, dict(self.digests)
        for key, value in recipe.settings.items():
            path, kind = split_class(value)
            settings[key] = self.digests.get(str(absolute(path)), path) + kind
            files.pop(str(absolute(path)), None)
        code = files.pop(recipe.place, recipe.place)
        if self.is_built_in:
            code = behaviour(recipe.attribute, rules, own_weights="weights" in settings)
        named = sorted((Path(path).name, digest) for path, digest in files.items())
        text = json.dumps([code, recipe.attribute, settings, named], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def packed(self) -> Entrant:
        """A form that a process can pass on without importing the bot's code."""
        if self.recipe is not None:
            return self
        try:
            return dataclasses.replace(self, supplied=_pickle(self.supplied))
        except Exception as error:
            raise InputError(
                f"{self.name} cannot be sent to a worker process ({error}); put it in a file and "
                "name it as file.py:Class, or pass workers=0 to play in this process"
            ) from error

    def load(self, rules: Rules) -> CompiledBot | Factory:
        """One compiled or batched bot for all games, or what makes a plain bot for each seat.

        Raises:
            InputError: It cannot play these rules, its files have changed, or a user's code failed.
        """
        try:
            return self._load(rules)
        except (InputError, MissingExtra) as error:
            named = self.name.partition("@")[0].rpartition(":")[0] or self.name.partition("@")[0]
            known = Path(named).name in str(error)
            raise InputError(str(error) if known else f"{self.name}: {error}") from error
        except (Exception, SystemExit) as error:
            if self.is_built_in:
                raise
            place = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(
                f"cannot load {self.name}: {type(error).__name__}: {error} "
                f"({Path(place.filename).name}, line {place.lineno})"
            ) from error

    def _load(self, rules: Rules) -> CompiledBot | Factory:
        for path, digest in self.digests.items():
            if (self.is_built_in or path.endswith(".py")) and file_digest(Path(path)) != digest:
                raise InputError(f"{path} changed during the tournament; play with a copy of it")
        source = self.recipe.load() if self.recipe else self.supplied
        if isinstance(source, bytes):
            source = pickle.loads(source)  # made by `packed`, in this very tournament
        if isinstance(source, type) or not _chooses(source):
            maker = source.func if isinstance(source, partial) else source
            if self.recipe is None:
                bind_settings(self.name, source, {})
            # A user's plain class is made once for each seat of each game, and never besides.
            if isinstance(maker, type) and not (self.is_built_in or _plays_batches(maker)):
                _check_chooses(maker)
                return source
            bot, factory = source(rules, _LOADING_SEED), source
        else:
            bot, factory = source, lambda rules, seed: copy.deepcopy(source)
        bot = as_bot(bot, rules, _LOADING_SEED)
        _check_chooses(type(bot))
        if isinstance(bot, CompiledBot) and bot.rules != rules:
            raise InputError(f"it was made for other rules, {bot.rules!r}")
        return bot if _plays_batches(type(bot)) else factory


def find_entrants(bots: Bots) -> tuple[Entrant, ...]:
    """An entrant for each bot of a list, or of a dict that names them. No bot's code is run."""
    if isinstance(bots, str | os.PathLike) or not isinstance(bots, Iterable):
        raise TypeError(f"bots must be a list, such as ['greedy', 'random'], not {bots!r:.60}")
    if isinstance(bots, Mapping):
        return tuple(
            dataclasses.replace(find_entrant(bot), name=str(name)) for name, bot in bots.items()
        )
    return tuple(map(find_entrant, bots))


def find_entrant(bot: Any) -> Entrant:
    """The entrant for anything that `make_bot` takes, a factory `(rules, seed)` or a bot."""
    if isinstance(bot, str | os.PathLike):
        return entrant_of(str(bot), find_recipe(bot))
    if not (callable(bot) or _chooses(bot)):
        raise TypeError(f"a bot is a name, a path, a class or a bot object, not {bot!r:.60}")
    return Entrant(_definition(bot).__name__, supplied=bot)


def entrant_of(name: str, recipe: Recipe) -> Entrant:
    """The entrant for a recipe, with the digests that its files have now."""
    digests = {str(path): file_digest(path) for path in needed_files(recipe).deciding}
    return Entrant(name, recipe, digests=digests)


def _definition(bot: Any) -> Any:
    """The class or function behind a supplied bot."""
    bot = bot.func if isinstance(bot, partial) else bot
    bot = bot.player if isinstance(bot, BatchBot) else bot
    return bot if hasattr(bot, "__qualname__") else type(bot)


def _chooses(bot: Any) -> bool:
    return any(callable(getattr(bot, method, None)) for method in ("choose", "choose_batch"))


def _check_chooses(kind: type) -> None:
    if not _chooses(kind):
        raise InputError(f"{kind.__name__} has no method choose(self, view) or choose_batch")


def _plays_batches(kind: type) -> bool:
    """Not so for a subclass of a compiled bot that has a `choose` of its own."""
    if hasattr(kind, "choose_batch"):
        return True
    methods = {"choose", "choose_many", "_choose_many"}
    defined = (methods & vars(base).keys() for base in kind.__mro__)
    return issubclass(kind, CompiledBot) and next(filter(None, defined)) != {"choose"}


def _pickle(bot: Any) -> bytes:
    """With the code itself unless it is installed, as a worker may be unable to import it."""
    import cloudpickle

    module = sys.modules.get(_definition(bot).__module__)
    if (
        module is None
        or is_installed(module)
        or module.__name__ in cloudpickle.list_registry_pickle_by_value()
    ):
        return bytes(cloudpickle.dumps(bot))
    cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(bot))
    finally:
        cloudpickle.unregister_pickle_by_value(module)
