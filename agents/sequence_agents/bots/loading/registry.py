"""Finding a bot by its name, its file or its weights."""

from __future__ import annotations

import difflib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Literal

from sequence_agents.bots.loading.arguments import bind_settings, split_settings
from sequence_agents.bots.loading.user_files import import_file
from sequence_env import Rules
from sequence_env.errors import InputError, suggest
from sequence_env.opponents import as_bot
from sequence_env.support.extras import MissingExtra
from sequence_env.support.seeds import check_seed
from sequence_env.variants.rules import check_rules

ENTRY_POINTS = "sequence_env.bots"
# Imported on demand, so that naming one bot does not load the others' kernels.
_BUILT_IN = {
    "random": "sequence_env.opponents:RandomBot",
    "greedy": "sequence_env.opponents:GreedyBot",
    "heuristic": "sequence_agents.bots.heuristic:HeuristicBot",
    "search": "sequence_agents.bots.search:SearchBot",
    "ppo": "sequence_agents.bots.ppo:PpoBot",
    "champion": "sequence_agents.bots.champion:ChampionBot",
    "ismcts": "sequence_agents.bots.ismcts:IsmctsBot",
}
_IN_FILE = re.compile(r"(.+\.py)(?::([^:/\\]*))?", re.IGNORECASE)
_IN_MODULE = re.compile(r"(\w[\w.]+):(\w[\w.]*)")


def bot_names() -> list[str]:
    """The built-in bots, then those that installed packages register."""
    return list(dict.fromkeys([*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names)]))


def make_bot(name: str | os.PathLike[str], rules: Rules, seed: int | None = 0) -> Any:
    """A bot for these rules.

    `name` is one of `bot_names()`, a training run's folder, a `.safetensors` file,
    `file.py:Class` or `module:Class`. Settings follow an @: `search@simulations=200`.
    """
    return find_recipe(name).load()(check_rules(rules), check_seed(seed))


@dataclass(frozen=True)
class Recipe:
    """Where a bot's code is, and its settings as typed. Finding it runs none of that code."""

    name: str  # without the settings
    origin: Literal["built-in", "package", "file"]
    place: str  # a module, or the path of a file
    attribute: str
    settings: dict[str, str] = field(default_factory=dict)

    def load(self) -> partial[Any]:
        """The factory `(rules, seed)`."""
        factory = self._import()
        if isinstance(factory, type) and not _is_bot_class(factory):
            raise InputError(f"{self.name} has no method choose(self, view) or choose_batch")
        bound = partial(factory, **bind_settings(self.name, factory, self.settings))
        is_plain = isinstance(factory, type) and not hasattr(factory, "choose_batch")
        return bound if is_plain else partial(_make, bound)

    def _import(self) -> Callable[..., Any]:
        if self.origin == "file":
            module = import_file(Path(self.place))
        else:
            try:
                module = import_module(self.place)
            except MissingExtra:
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"cannot import the bot {self.name}: {cause}") from error
        try:
            factory = reduce(getattr, self.attribute.split("."), module)
        except AttributeError:
            bots = [name for name, value in vars(module).items() if _is_bot_class(value)]
            hint = suggest(self.attribute, bots) if bots else "none there has a choose method"
            if not self.attribute:
                raise InputError(f"name the class, as in {self.name}:Class; {hint}") from None
            raise InputError(f"{self.place} has no class {self.attribute!r}; {hint}") from None
        if not callable(factory):
            raise InputError(f"{self.name} is not a class, but a {type(factory).__name__}")
        return factory


def find_recipe(bot: str | os.PathLike[str]) -> Recipe:
    if isinstance(bot, os.PathLike):
        return _weights_recipe(os.fspath(bot), {})
    if not isinstance(bot, str):
        raise TypeError(f"a bot is named by text or a path, not {bot!r:.60}")
    name, settings = _split(bot.strip())
    if name in _BUILT_IN:
        return _built_in(name, name, settings)
    for point in entry_points(group=ENTRY_POINTS, name=name):
        return Recipe(name, "package", point.module, point.attr or "", settings)
    if in_file := _IN_FILE.fullmatch(name):
        path = _existing(in_file[1])
        return Recipe(name, "file", str(path.resolve()), (in_file[2] or "").strip(), settings)
    if in_module := _IN_MODULE.fullmatch(name):
        if _exists(f"{in_module[1]}.py"):
            path = Path(f"{in_module[1]}.py").resolve()
            return Recipe(name, "file", str(path), in_module[2], settings)
        return Recipe(name, "package", in_module[1], in_module[2], settings)
    if _exists(name) or re.search(r"[/\\]|\.safetensors$", name):
        return _weights_recipe(name, settings)
    raise InputError(f"there is no bot {name!r}; {suggest(name, bot_names())}")


def _split(text: str) -> tuple[str, dict[str, str]]:
    """Part the name from the settings, at the first @ that is not inside a path."""
    if not _exists(text):
        for at in re.finditer(r"@(?=\s*[\w-]+\s*=|[^@/\\:.]*$)", text):
            if not _exists(text[: at.end()] + text[at.end() :].split("/")[0]):
                return text[: at.start()].strip(), split_settings(text[at.end() :])
    return text, {}


def _built_in(name: str, kind: str, settings: dict[str, str]) -> Recipe:
    if kind in ("ppo", "champion") and "weights" in settings:
        from sequence_agents.network.weights import resolve

        settings = settings | {"weights": str(resolve(_existing(settings["weights"])).absolute())}
    module, attribute = _BUILT_IN[kind].split(":")
    return Recipe(name, "built-in", module, attribute, settings)


def _weights_recipe(path: str, settings: dict[str, str]) -> Recipe:
    if "weights" in settings:
        raise InputError(f"{path} names the weights already; leave out @weights=")
    return _built_in(path, "ppo", settings | {"weights": path})


def _exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (these never raise)


def _existing(text: str) -> Path:
    if _exists(text):
        return Path(text).expanduser()
    path = Path(text)
    beside = [entry.name for entry in path.parent.iterdir()] if _exists(str(path.parent)) else []
    nearest = difflib.get_close_matches(path.name, beside, n=1)
    hint = f"; did you mean '{path.parent / nearest[0]}'?" if nearest else ""
    raise InputError(f"there is no file or folder '{text}'{hint}")


def _make(factory: Callable[..., Any], rules: Rules, seed: int) -> Any:
    return as_bot(factory(rules, seed), rules, seed)


def _is_bot_class(value: Any) -> bool:
    return isinstance(value, type) and any(
        callable(getattr(value, method, None)) for method in ("choose", "choose_batch")
    )
