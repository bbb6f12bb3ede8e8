"""The bots and the network classes that runs name, found once and loaded once a process."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from sequence_agents.bots.loading.arguments import as_typed
from sequence_agents.bots.loading.entrant import Entrant, find_entrant
from sequence_agents.bots.loading.registry import find_code
from sequence_agents.training.settings import BUILT_IN_POLICIES, Settings, join_policy
from sequence_env import Rules
from sequence_env.errors import InputError, brief
from sequence_env.players import Player


class NamedCode:
    """Runs store names. This holds what they stand for, as entrants, which can be shipped."""

    def __init__(self, entrants: Iterable[Entrant] = ()) -> None:
        self.entrants = {entrant.name: entrant for entrant in entrants}
        self._loaded: dict[str, Any] = {}
        self._players: dict[tuple[str, Rules], Player] = {}

    def find_all(self, settings: Settings) -> None:
        """Find whatever a run names, without loading it."""
        for name in settings.bots:
            if name not in self.entrants:
                self.entrants[name] = find_entrant(name)
        name = settings.network
        if name not in (*BUILT_IN_POLICIES, *self.entrants):
            if not (recipe := find_code(name)):
                raise InputError(f"a network of your own is named file.py:Class, not {name!r}")
            self.entrants[name] = Entrant(name, recipe)
            if recipe.place == "__main__":  # which no other process can import
                self.entrants[name] = Entrant(name, supplied=self.network(settings))

    def name_class(self, policy: Any) -> Any:
        """Take in a network's class, or a partial of one, and give the text that stands for it."""
        if not callable(policy):
            return policy
        network, keywords = policy, {}
        if isinstance(policy, partial) and not policy.args:
            network, keywords = policy.func, policy.keywords
        if not (inspect.isclass(network) or inspect.isfunction(network)):
            raise InputError(f"policy must be a class, not an instance of {type(policy).__name__}")
        options = as_typed(network, keywords)
        for key in keywords.keys() - options.keys():
            raise InputError(
                f"a run remembers only numbers, text and bools, not {key}={brief(keywords[key])}; "
                "fix that setting in a subclass"
            )
        name = f"{_home(network.__module__)}:{network.__name__}"
        if name in self._loaded and self._loaded[name] is not network:
            raise InputError(f"two different networks are named {name}; rename one")
        self.entrants[name], self._loaded[name] = Entrant(name, supplied=network), network
        return join_policy(name, options)

    def network(self, settings: Settings) -> Any:
        """The user's class, or `None` for a built-in network."""
        if (name := settings.network) in BUILT_IN_POLICIES:
            return None
        if name not in self._loaded:
            from sequence_agents.bots.own_network import import_network

            entrant = self.entrants[name]
            recipe = entrant.recipe
            self._loaded[name] = import_network(recipe) if recipe else entrant.unpacked()
        return self._loaded[name]

    def bot(self, name: str, rules: Rules) -> Player:
        """One of `Settings.bots`."""
        if (name, rules) not in self._players:
            self._players[name, rules] = self.entrants[name].load(rules)
        return self._players[name, rules]


def _home(module: str) -> str:
    """What another process can import a module by, or else `__main__`."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    if not file.is_file() or (module == "__main__" and b"__main__" not in file.read_bytes()):
        return "__main__"  # A script with no guard would train again if it were imported.
    if module != "__main__" and file.with_name("__init__.py").exists() and "." in module:
        return module
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
