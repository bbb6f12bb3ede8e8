"""Files of trained weights, and which rules they may play."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sequence_agents.network import tensor_files
from sequence_agents.network.inference import NETWORKS, Network, Tensors
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.files import write_atomically
from sequence_env.variants import rules_from_dict, rules_to_dict

BEST, LATEST = "best.safetensors", "latest.safetensors"
# These change nothing that a network sees or does.
_IMMATERIAL = ("name", "colours", "first", "max_turns")


@dataclass(frozen=True)
class Weights:
    policy: str  # a key of NETWORKS
    rules: Rules  # that they were trained on
    tensors: Tensors
    steps: int = 0

    def save(self, path: str | os.PathLike[str]) -> None:
        description = {
            "policy": self.policy,
            "environment_version": 0,
            "rules": rules_to_dict(self.rules),
            "steps": self.steps,
        }
        write_atomically(path, tensor_files.encode("network", self.tensors, description))

    def network(self, rules: Rules | None = None) -> Network:
        """A window network can read any rules, though it learned only its own."""
        return NETWORKS[self.policy](rules or self.rules, self.tensors)


def resolve(path: str | os.PathLike[str]) -> Path:
    """The file that a path means: for a training run's folder, its best checkpoint."""
    path = Path(path).expanduser()
    if not path.is_dir():
        if not path.is_file():
            raise InputError(f"there is no file or folder '{path}'")
        return path
    if not (path / BEST).is_file():
        inside = sorted(found.parent for found in path.glob(f"*/{BEST}"))
        hint = f"; did you mean '{inside[0]}'?" if inside else ""
        raise InputError(f"'{path}' is not a training run: it has no {BEST}{hint}")
    return path / BEST


def load_weights(path: str | os.PathLike[str]) -> Weights:
    """Read a run's best checkpoint or one file. Raises ValueError if it is damaged."""
    file = resolve(path)
    tensors, description = tensor_files.decode("network", file.read_bytes(), file)
    try:
        rules = rules_from_dict(description["rules"])
        weights = Weights(description["policy"], rules, tensors, description["steps"])
        weights.network()
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(f"{file} holds no network that this release knows: {error!r}") from None
    if not all(np.isfinite(array).all() for array in tensors.values()):
        raise InputError(f"{file} is damaged: some weights are not finite numbers")
    return weights


def rule_differences(trained: Rules, played: Rules) -> dict[str, str]:
    """The settings in which the rules differ, where that matters to a network."""
    before, now = rules_to_dict(trained), rules_to_dict(played)
    return {
        key: f"another {key}" if key in ("board", "deck") else f"{key} {value!r}, not {now[key]!r}"
        for key, value in before.items()
        if key not in _IMMATERIAL and value != now[key]
    }


def check_fit(weights: Weights, rules: Rules, source: object) -> None:
    if differences := rule_differences(weights.rules, rules):
        raise InputError(
            f"'{source}' was trained for other rules: {weights.rules.name} with "
            f"{weights.rules.players} players, not {rules.name} with {rules.players} "
            f"({differences.get('board') or '; '.join(differences.values())})"
        )
