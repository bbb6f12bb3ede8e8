"""Files of trained weights, and which rules they may play."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from sequence_agents.network import tensor_files
from sequence_agents.network.inference import NETWORKS, Network, Tensors
from sequence_agents.network.tables import list_tables
from sequence_env import Rules, observation_layout
from sequence_env.errors import InputError, brief
from sequence_env.support.files import user_path, write_atomically
from sequence_env.variants import rules_from_dict, rules_to_dict

BEST, LATEST = "best.safetensors", "latest.safetensors"
ENVIRONMENT_VERSION = 0  # whose observations and actions every network here is given
# These change nothing that a network sees or does.
_IMMATERIAL = ("name", "colours", "first", "max_turns")


class NotFinite(InputError):
    """A network's loss, weights or outputs have become infinite or NaN."""


class OtherRulesWarning(UserWarning):
    """A network plays rules that it did not learn."""


@dataclass(frozen=True)
class Weights:
    """A network's numbers, and what it takes to use them."""

    policy: str  # a key of NETWORKS, or a user's class as file.py:Class
    rules: Rules  # that they were trained on
    tensors: Tensors
    steps: int = 0
    options: Mapping[str, str] = field(default_factory=dict)  # the network's settings, as typed

    @property
    def needs_class(self) -> bool:
        """Whether only a user's own code can run them."""
        return ":" in self.policy

    def nearest_table(self, rules: Rules) -> Rules:
        """Of the tables at which they learnt, the rules of that most like this one."""
        tables = list_tables(self.rules, self.options.get("tables", "") * (self.policy == "window"))
        return min(tables, key=lambda table: table_distance(table, rules))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write them as a safetensors file."""
        description = {
            "policy": self.policy,
            "options": dict(self.options),
            "environment_version": ENVIRONMENT_VERSION,
            "rules": rules_to_dict(self.rules),
            "steps": self.steps,
        }
        write_atomically(path, tensor_files.encode("network", self.tensors, description))

    def network(self, rules: Rules | None = None) -> Network:
        """The built-in network. A window network can read any rules, though it learned its own."""
        self.check_built_in("RUN")
        network = NETWORKS[self.policy](rules or self.rules, self.tensors)
        network.decides_takes &= bool(self.rules.draft)
        return network

    def check_built_in(self, name: str) -> None:
        """Refuse a user's own network, and show how to name it. `name` is its path as typed."""
        if self.needs_class:
            policy = self.policy if self.policy.isprintable() else "FILE.py:Class"
            policy = policy.replace("__main__:", "FILE.py:")  # from a notebook, say
            raise InputError(
                f"these weights are of a network of your own, and opening weights never runs "
                f"code. Name its class too: {name}{',' if '@' in name else '@'}policy={policy}"
            )


def weights_files(path: str | os.PathLike[str]) -> list[Path]:
    """The files that a path means: itself, a run's latest weights, or each seed's in a folder."""
    path = user_path(path)
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"there is no file or folder '{path}'")
        return [path]
    if (path / LATEST).is_file():
        return [path / LATEST]
    if seeds := list(path.glob(f"seed-[0-9]*/{LATEST}")):
        return sorted(seeds, key=lambda file: (len(file.parent.name), file))
    inside = sorted([*path.glob(f"*/{LATEST}"), *path.glob("*/seed-[0-9]*")])
    hint = f"; name one of the runs in it, such as '{inside[0].parent}'" if inside else ""
    raise InputError(f"'{path}' is not a training run: it has no {LATEST}{hint}")


def resolve(path: str | os.PathLike[str]) -> Path:
    """The one file that a path means: for a training run's folder, its latest weights."""
    first, *others = weights_files(path)
    if others:
        raise InputError(f"'{path}' holds several seeds; name one, such as '{first.parent}'")
    return first


def load_weights(path: str | os.PathLike[str]) -> Weights:
    """Read a run's latest weights, or one file. Raises InputError if they cannot be used."""
    file = resolve(path)
    tensors, description = tensor_files.decode("network", file.read_bytes(), file)
    check_environment(description.get("environment_version"), file)
    try:
        rules = rules_from_dict(description["rules"])
        options = {name: str(text) for name, text in dict(description.get("options", {})).items()}
        weights = Weights(description["policy"], rules, tensors, description["steps"], options)
        if not weights.needs_class:
            weights.network()
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"{file} holds no network that this release knows: {error!r}") from None
    # A user's module may keep infinities on purpose, in a mask say.
    is_unsound = np.isnan if weights.needs_class else lambda array: ~np.isfinite(array)
    if any(is_unsound(array).any() for array in tensors.values()):
        raise InputError(f"{file} is damaged: some weights are not finite numbers")
    return weights


def check_environment(version: object, source: object) -> None:
    """Refuse weights that learned from another version's observations and actions."""
    if type(version) is not int or version != ENVIRONMENT_VERSION:
        raise InputError(
            f"{source} was trained on environment version {brief(version)}, and this release's "
            f"networks play version {ENVIRONMENT_VERSION}; upgrade sequence-env"
        )


def rule_differences(trained: Rules, played: Rules) -> dict[str, str]:
    """The settings in which the rules differ, where that matters to a network."""
    differences = {}
    for key in rules_to_dict(trained) | rules_to_dict(played):  # either may leave out a default
        before, now = getattr(trained, key), getattr(played, key)
        if key not in _IMMATERIAL and before != now:
            is_long = key in ("board", "deck")
            differences[key] = (
                f"another {key}" if is_long else f"{key} {_spelt(before)}, not {_spelt(now)}"
            )
    return differences


def _spelt(value: object) -> str:
    """As `--rule` takes it."""
    return (",".join(map(str, value)) or "none" if isinstance(value, tuple) else str(value)).lower()


def has_same_size(first: Rules, second: Rules) -> bool:
    """Whether the boards have, turned or not."""
    return {first.rows, first.columns} == {second.rows, second.columns}


def table_distance(trained: Rules, played: Rules) -> tuple[int, ...]:
    """How unlike two games on boards of one size are, with what matters most first."""
    return (
        abs(trained.line - played.line),
        bool(trained.heart) != bool(played.heart),
        bool(trained.draft) != bool(played.draft),
        abs(trained.teams - played.teams),
        abs(trained.players - played.players),
    )


def check_fit(weights: Weights, rules: Rules, source: object) -> str:
    """The one rule for weights under other rules: if the shapes fit, they play, and it is said.

    Args:
        weights: Any. A window network fits all rules, and a user's class checks its own shapes.
        rules: That they are to play.
        source: Where they were read from.

    Returns:
        How the rules differ, which a bot keeps as `other_rules` for results. Empty if they don't.

    Raises:
        InputError: The observation or the actions have another size than the weights take.

    Warns:
        OtherRulesWarning: Once in a process for each source and difference.
    """
    trained = weights.nearest_table(rules)
    if not (differences := rule_differences(trained, rules)):
        return ""
    listed = differences.get("board") or "; ".join(differences.values())
    note = f"trained on {trained.name}, with {listed}"
    sizes = [(observation_layout(each).size, each.action_count) for each in (trained, rules)]
    if weights.policy == "mlp" and sizes[0] != sizes[1]:
        shapes = "{} features and {} actions, not {} and {}".format(*sizes[0], *sizes[1])
        raise InputError(f"'{source}' does not fit these rules: it was {note}, and has {shapes}")
    _say_once(f"{source} plays other rules than it learnt: it was {note}")
    return note


@cache
def _say_once(sentence: str) -> None:
    """Python's own record of warnings is reset whenever a library changes the filters."""
    warnings.warn(sentence, OtherRulesWarning, stacklevel=4)
