"""Finding a bot by its name, its file or its weights."""

from __future__ import annotations

import difflib
import os
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from sequence_agents import bots
from sequence_agents.bots.loading.arguments import bind_settings, exists, split_name
from sequence_agents.bots.loading.taking_turns import TakingTurns
from sequence_agents.bots.loading.user_files import import_file
from sequence_env import Rules
from sequence_env.errors import InputError, suggest
from sequence_env.opponents import CORE_BOTS, as_bot
from sequence_env.players import chooses
from sequence_env.support.extras import MissingExtra, require_extra
from sequence_env.support.files import user_path
from sequence_env.support.seeds import check_seed
from sequence_env.variants.rules import check_rules

ENTRY_POINTS = "sequence_env.bots"
_IN_FILE = re.compile(r"(.+\.py)(?::([^:/\\]*))?", re.IGNORECASE)
_IN_MODULE = re.compile(r"(\w[\w.]+):(\w[\w.]*)")
_OWN_NETWORK = "sequence_agents.bots.own_network", "NetworkBot"
_SB3_MODEL = "sequence_agents.bots.sb3", "Sb3Bot"

# The file `bots/some_name.py` holds `SomeNameBot`. It is imported only when it is named.
_BUILT_IN = {name: (kind.__module__, kind.__name__) for name, kind in CORE_BOTS.items()} | {
    name: (f"{bots.__name__}.{name}", f"{name.title().replace('_', '')}Bot")
    for _, name, is_package in pkgutil.iter_modules(bots.__path__)
    if not is_package and name not in ("analysis", "own_network", "sb3")
}


def bot_names() -> list[str]:
    """List the bots that can be named with a word.

    Returns:
        The built-in bots, then those that installed packages register.

    Example:
        >>> bot_names()[:2]
        ['random', 'greedy']
    """
    return list(dict.fromkeys([*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names)]))


def make_bot(name: str | os.PathLike[str], rules: Rules, seed: int | None = 0) -> Any:
    """Make a bot for these rules.

    Args:
        name: One of `bot_names()`, `file.py:Class`, `module:Class`, a `.safetensors` file, a
            training run's folder, or a folder of several seeds, which take turns. Settings
            follow an @, as in `search@simulations=200`. Weights of a network of your own are
            named with its class: `runs/mine@policy=mine.py:Net`. A Stable-Baselines3 model is
            `sb3@model=ppo.zip`, or the model itself.
        rules: The rules that it is to play.
        seed: Decides its random choices. `None` takes a fresh one.

    Returns:
        An object whose `choose(view)` gives a move.

    Raises:
        InputError: There is no such bot or setting, its file cannot be imported, or its weights
            are damaged or do not fit these rules.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> view = Game(load_rules("kids"), seed=0).view()
        >>> make_bot("greedy", view.rules).choose(view) in view.legal_moves()
        True
    """
    factory = model_factory(name) or find_recipe(name).load()
    return _make(factory, check_rules(rules), check_seed(seed))


def model_factory(model: Any) -> partial[Any] | None:
    """The factory `(rules, seed)` for a Stable-Baselines3 model, and `None` for anything else."""
    if not (hasattr(model, "policy") and hasattr(model, "get_vec_normalize_env")):
        return None
    sb3 = import_module(_SB3_MODEL[0])
    return partial(sb3.Sb3Bot, model=sb3.policy_of(model))


@dataclass(frozen=True)
class Recipe:
    """Where a bot's code is, and its settings as typed. Finding it runs none of that code."""

    name: str  # without the settings
    origin: Literal["built-in", "package", "file"]  # "built-in" runs no code of the user's
    place: str  # a module, or the path of a file
    attribute: str
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def weights(self) -> list[Path]:
        """The files that one of our bots takes its weights from: one for each seed."""
        if "weights" not in self.settings or not self.place.startswith(bots.__name__):
            return []
        from sequence_agents.network.weights import weights_files

        return weights_files(self.settings["weights"])

    def load(self) -> partial[Any]:
        """The factory `(rules, seed)`."""
        factory = self.import_code(lambda found: isinstance(found, type) and chooses(found))
        if isinstance(factory, type) and not chooses(factory):
            raise InputError(f"{self.name} has no method choose(self, view) or choose_batch")
        if len(seeds := self.weights) > 1:
            each = (replace(self, settings=self.settings | {"weights": str(one)}) for one in seeds)
            return partial(TakingTurns, members=[recipe.load() for recipe in each])
        bound = partial(factory, **bind_settings(self.name, factory, self.settings))
        is_plain = isinstance(factory, type) and not hasattr(factory, "choose_batch")
        return bound if is_plain else partial(_make, bound)

    def import_code(self, is_wanted: Callable[[Any], bool]) -> Callable[..., Any]:
        """The class or function. If it is not there, those that are wanted are suggested."""
        if self.origin == "file":
            module = import_file(Path(self.place))
        else:
            try:
                module = import_module(self.place)
            except MissingExtra:
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"cannot import {self.name}: {cause}") from error
        try:
            factory = reduce(getattr, self.attribute.split("."), module)
        except AttributeError:
            found = [name for name, value in vars(module).items() if is_wanted(value)]
            hint = suggest(self.attribute, found) if found else "none there has the right methods"
            if not self.attribute:
                raise InputError(f"name the class, as in {self.name}:Class; {hint}") from None
            raise InputError(f"{self.place} has no class {self.attribute!r}; {hint}") from None
        if not callable(factory):
            raise InputError(f"{self.name} is not a class, but a {type(factory).__name__}")
        return factory


def find_recipe(bot: str | os.PathLike[str]) -> Recipe:
    """What any name that `make_bot` takes stands for."""
    if isinstance(bot, os.PathLike):
        return _weights_recipe(os.fspath(bot), {})
    if not isinstance(bot, str):
        raise TypeError(f"a bot is named by text or a path, not {bot!r:.60}")
    name, settings = split_name(bot.strip())
    if name in _BUILT_IN:
        return _built_in(name, name, settings)
    if name == "sb3":
        require_extra("train", "sb3_contrib")
        return Recipe(name, "package", *_SB3_MODEL, settings)
    for point in entry_points(group=ENTRY_POINTS, name=name):
        return Recipe(name, "package", point.module, point.attr or "", settings)
    if code := find_code(name):
        return replace(code, settings=settings)
    if exists(name) or re.search(r"[/\\]|\.safetensors$", name):
        return _weights_recipe(name, settings)
    raise InputError(f"there is no bot {name!r}; {suggest(name, bot_names())}")


def find_code(name: str) -> Recipe | None:
    """Where `file.py:Class` or `module:Class` is, or `None` for any other kind of name."""
    if in_file := _IN_FILE.fullmatch(name):
        path = _existing(in_file[1])
        return Recipe(name, "file", str(path.resolve()), (in_file[2] or "").strip())
    if in_module := _IN_MODULE.fullmatch(name):
        if exists(f"{in_module[1]}.py"):
            return Recipe(name, "file", str(Path(f"{in_module[1]}.py").resolve()), in_module[2])
        return Recipe(name, "package", in_module[1], in_module[2])
    return None


def _built_in(name: str, kind: str, settings: dict[str, str]) -> Recipe:
    recipe = Recipe(name, "built-in", *_BUILT_IN[kind], dict(settings))
    if "weights" not in settings or kind in CORE_BOTS:
        return recipe
    from sequence_agents.network.weights import load_weights

    recipe.settings["weights"] = str(_existing(settings["weights"]).absolute())
    if "policy" not in settings:
        if kind != "champion":  # which advises otherwise
            load_weights(recipe.weights[0]).check_built_in(settings["weights"])
        return recipe
    require_extra("train", "torch")
    policy, options = split_name(settings["policy"])
    if not (code := find_code(policy)) or not code.attribute:
        raise InputError(
            f"@policy= names the class of a network of your own, as file.py:Class, not "
            f"{policy!r}; a built-in network needs none"
        )
    settings = recipe.settings | options | {"policy": f"{code.place}:{code.attribute}"}
    place = _OWN_NETWORK if kind in ("ppo", "expert") else _BUILT_IN[kind]
    return Recipe(name, "package", *place, settings)


def _weights_recipe(path: str, settings: dict[str, str]) -> Recipe:
    if "weights" in settings:
        raise InputError(f"{path} names the weights already; leave out @weights=")
    if path.lower().endswith(".zip"):
        raise InputError(
            f"loading a Stable-Baselines3 model runs the pickles in it; if you trust {path}, name "
            f"it as sb3@model={path}"
        )
    return _built_in(path, "ppo", settings | {"weights": path})


def _existing(text: str) -> Path:
    if exists(text):
        return user_path(text)
    path = user_path(text)
    beside = [entry.name for entry in path.parent.glob("*")] if exists(str(path.parent)) else []
    nearest = difflib.get_close_matches(path.name, beside, n=1)
    hint = f"; did you mean '{path.parent / nearest[0]}'?" if nearest else ""
    raise InputError(f"there is no file or folder '{text}'{hint}")


def _make(factory: Callable[..., Any], rules: Rules, seed: int) -> Any:
    return as_bot(factory(rules, seed), rules, seed)
