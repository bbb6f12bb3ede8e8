"""The bots of a tournament: naming them, sending them to other processes and loading them."""

from __future__ import annotations

import copy
import dataclasses
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sequence_agents.bots.loading.arguments import bind_settings
from sequence_agents.bots.loading.needed_files import DECISIVE_SUFFIXES, needed_files
from sequence_agents.bots.loading.registry import Recipe, find_recipe
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.opponents import CompiledBot
from sequence_env.support.extras import MissingExtra
from sequence_env.support.seeds import derive_seed

Bots = Iterable[Any] | Mapping[str, Any]
Factory = Callable[[Rules, int], Any]


@dataclass(frozen=True)
class Entrant:
    """A bot by name, with a recipe, or else an object from the caller's own program."""

    name: str
    recipe: Recipe | None = None
    supplied: Any = None  # a class, a factory or a bot; once packed, its pickle
    digests: dict[str, str] = field(default_factory=dict)  # of its code and weights, by path

    @property
    def is_built_in(self) -> bool:
        return self.recipe is not None and self.recipe.origin == "built-in"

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
        """One compiled bot for all games, or what makes a Python bot for each seat of each."""
        try:
            return self._load(rules)
        except (ValueError, MissingExtra) as error:
            named = self.name.partition("@")[0].rpartition(":")[0] or self.name.partition("@")[0]
            known = Path(named).name in str(error)
            raise InputError(str(error) if known else f"{self.name}: {error}") from error
        except Exception as error:
            raise InputError(f"cannot load {self.name}: {type(error).__name__}: {error}") from error

    def _load(self, rules: Rules) -> CompiledBot | Factory:
        for path, digest in self.digests.items():
            if (self.is_built_in or path.endswith(".py")) and _digest(Path(path)) != digest:
                raise InputError(f"{path} changed during the tournament; play with a copy of it")
        source = self.recipe.load() if self.recipe else self.supplied
        if isinstance(source, bytes):
            source = pickle.loads(source)  # made by `packed`, in this very tournament
        if isinstance(source, type) or not hasattr(source, "choose"):
            maker = source.func if isinstance(source, partial) else source
            if self.recipe is None:
                bind_settings(self.name, source, {})
            # A user's plain class is made once for each seat of each game, and never besides.
            if isinstance(maker, type) and not (self.is_built_in or _plays_batches(maker)):
                _check_chooses(maker)
                return source
            bot, factory = source(rules, derive_seed(0, "loading") % 2**32), source
        else:
            bot, factory = source, lambda rules, seed: copy.deepcopy(source)
        _check_chooses(type(bot))
        if isinstance(bot, CompiledBot) and bot.rules != rules:
            raise InputError(f"it was made for other rules, {bot.rules!r}")
        return bot if _plays_batches(type(bot)) else factory


def find_entrants(bots: Bots) -> tuple[Entrant, ...]:
    if isinstance(bots, str | os.PathLike) or not isinstance(bots, Iterable):
        raise TypeError(f"bots must be a list, such as ['greedy', 'random'], not {bots!r:.60}")
    if isinstance(bots, Mapping):
        return tuple(dataclasses.replace(_find(bot), name=str(name)) for name, bot in bots.items())
    return tuple(map(_find, bots))


def _find(bot: Any) -> Entrant:
    if isinstance(bot, str | os.PathLike):
        recipe = find_recipe(bot)
        files = (path for path in needed_files(recipe) if path.suffix in DECISIVE_SUFFIXES)
        return Entrant(str(bot), recipe, digests={str(path): _digest(path) for path in files})
    if not (callable(bot) or hasattr(bot, "choose")):
        raise TypeError(f"a bot is a name, a path, a class or a bot object, not {bot!r:.60}")
    return Entrant(_definition(bot).__name__, supplied=bot)


def _definition(bot: Any) -> Any:
    """The class or function behind a supplied bot."""
    bot = bot.func if isinstance(bot, partial) else bot
    return bot if hasattr(bot, "__qualname__") else type(bot)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_chooses(kind: type) -> None:
    if not callable(getattr(kind, "choose", None)):
        raise InputError(f"{kind.__name__} has no method choose(self, view)")


def _plays_batches(kind: type) -> bool:
    """Not so for a subclass of a compiled bot that has a `choose` of its own."""
    methods = {"choose", "choose_many", "_choose_many"}
    defined = (methods & vars(base).keys() for base in kind.__mro__)
    return issubclass(kind, CompiledBot) and next(filter(None, defined)) != {"choose"}


def _pickle(bot: Any) -> bytes:
    """With the code itself unless it is installed, as a worker may be unable to import it."""
    import cloudpickle

    module = sys.modules.get(_definition(bot).__module__)
    installed = "site-packages" in Path(getattr(module, "__file__", None) or "").parts
    if (
        module is None
        or installed
        or module.__name__.startswith(("sequence_env.", "sequence_agents."))
        or module.__name__ in cloudpickle.list_registry_pickle_by_value()
    ):
        return bytes(cloudpickle.dumps(bot))
    cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(bot))
    finally:
        cloudpickle.unregister_pickle_by_value(module)
