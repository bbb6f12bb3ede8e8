"""A bot that was named or given, in a form that another process can load."""

from __future__ import annotations

import copy
import dataclasses
import io
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sequence_agents.bots.loading.arguments import bind_settings, without_class
from sequence_agents.bots.loading.registry import Recipe, find_recipe, model_factory
from sequence_agents.bots.loading.user_files import is_library
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.opponents import BatchBot
from sequence_env.players import PlainPlayer, Player, as_player, chooses, moves_in_batches
from sequence_env.support.extras import MissingExtra
from sequence_env.support.seeds import derive_seed

_LOADING_SEED = derive_seed(0, "loading") % 2**32


@dataclass(frozen=True, eq=False)
class Entrant:
    """One bot. With neither a recipe nor an object, it is known by name alone and cannot play.

    Attributes:
        name: What the reports call it.
        recipe: Where its code is, if it was named by text or a path.
        supplied: Otherwise the caller's class, factory or bot; once packed, its pickle.
    """

    name: str
    recipe: Recipe | None = None
    supplied: Any = None

    @property
    def is_built_in(self) -> bool:
        """Whether it runs no code of the user's."""
        return self.recipe is not None and self.recipe.origin == "built-in"

    @property
    def is_ours(self) -> bool:
        """Whether its class is this package's, though that may play a user's network."""
        return self.recipe is not None and self.recipe.place.startswith(
            ("sequence_agents.", "sequence_env.")
        )

    @property
    def file(self) -> Path | None:
        """The file of its code, if it was named as `file.py:Class`."""
        return Path(self.recipe.place) if self.recipe and self.recipe.origin == "file" else None

    @property
    def named_paths(self) -> list[Path]:
        """The files and folders that its name and its settings name."""
        if self.recipe is None:
            return []
        texts = [without_class(text) for text in self.recipe.settings.values()]
        named = [Path(text).absolute() for text in texts if os.path.exists(text)]  # noqa: PTH110
        return [*filter(None, [self.file]), *self.recipe.weights, *named]

    def moved(self, move: Callable[[str], str]) -> Entrant:
        """With the paths that it names changed by `move`, which leaves other text alone."""
        if (recipe := self.recipe) is None:
            return self
        paths = {key: without_class(text) for key, text in recipe.settings.items()}
        settings = {
            key: move(path) + recipe.settings[key][len(path) :] for key, path in paths.items()
        }
        recipe = dataclasses.replace(recipe, place=move(recipe.place), settings=settings)
        return dataclasses.replace(self, recipe=recipe)

    def packed(self) -> Entrant:
        """A form that a process can pass on without importing the bot's code."""
        if self.recipe is not None or isinstance(self.supplied, bytes):
            return self
        try:
            return dataclasses.replace(self, supplied=self.pickled())
        except Exception as error:
            raise InputError(
                f"{self.name} cannot be sent to a worker process ({error}); put it in a file and "
                "name it as file.py:Class, or pass workers=0 to play in this process"
            ) from error

    def pickled(self, visit: Callable[[Any], Any] | None = None) -> bytes:
        """The supplied bot, with its code unless that is installed: a worker may not find it.

        `visit` is the pickler's `persistent_id`.
        """
        import cloudpickle

        module = sys.modules.get(_definition(self.supplied).__module__)
        listed = cloudpickle.list_registry_pickle_by_value()
        file, pickler = getattr(module, "__file__", None), cloudpickle.Pickler
        by_value = module and file and not is_library(file) and module.__name__ not in listed
        if visit is not None:
            pickler = type("Visitor", (pickler,), {"persistent_id": staticmethod(visit)})
        if by_value:
            cloudpickle.register_pickle_by_value(module)
        try:
            pickler(content := io.BytesIO()).dump(self.supplied)
        finally:
            if by_value:
                cloudpickle.unregister_pickle_by_value(module)
        return content.getvalue()

    def unpacked(self) -> Any:
        """The class, factory or bot that was supplied."""
        is_packed = isinstance(self.supplied, bytes)  # by `packed`, in this very command
        return pickle.loads(self.supplied) if is_packed else self.supplied

    def load(self, rules: Rules) -> Player:
        """Its player.

        Raises:
            InputError: It cannot play these rules, or a user's code failed.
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

    def _load(self, rules: Rules) -> Player:
        source: Any = self.recipe.load() if self.recipe else self.unpacked()
        if chooses(source) and not isinstance(source, type):
            player = as_player(source, rules, _LOADING_SEED)
            return PlainPlayer(lambda seed: copy.deepcopy(source)) if player.is_plain else player
        if self.recipe is None:
            bind_settings(self.name, source, {})
        kind = source.func if isinstance(source, partial) else source
        # A user's plain class is made once for each seat of each game, and never besides.
        if (
            isinstance(kind, type)
            and chooses(kind)
            and not (self.is_built_in or moves_in_batches(kind))
        ):
            return PlainPlayer(partial(source, rules))
        return as_player(source, rules, _LOADING_SEED)


def find_entrant(bot: Any) -> Entrant:
    """For anything that `make_bot` takes, a factory `(rules, seed)` or a bot. It runs no code."""
    if isinstance(bot, str | os.PathLike):
        return Entrant(str(bot), find_recipe(bot))
    if factory := model_factory(bot):
        return Entrant(type(bot).__name__, supplied=factory)
    if not (callable(bot) or chooses(bot)):
        raise TypeError(f"a bot is a name, a path, a class or a bot object, not {bot!r:.60}")
    return Entrant(_definition(bot).__name__, supplied=bot)


def _definition(bot: Any) -> Any:
    """The class or function behind a supplied bot."""
    bot = bot.func if isinstance(bot, partial) else bot
    bot = bot.player if isinstance(bot, BatchBot) else bot
    return bot if hasattr(bot, "__qualname__") else type(bot)
