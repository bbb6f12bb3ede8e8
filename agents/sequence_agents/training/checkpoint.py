"""The whole state of a run, in one file, so that it is always all old or all new."""

from dataclasses import dataclass, field
from typing import Any

from sequence_agents.network import tensor_files
from sequence_agents.network.inference import Tensors
from sequence_agents.network.weights import ENVIRONMENT_VERSION, Weights, check_environment
from sequence_agents.training.settings import MOST_EVALUATION_GAMES, Settings, check_names
from sequence_env import Rules
from sequence_env.variants import rules_from_dict, rules_to_dict

_COUNTERS = ("updates", "steps", "seconds", "cpu_seconds", "scored_marks", "history", "commands")


@dataclass(frozen=True)
class Checkpoint:
    """No generator is stored: each update derives its own from the seed and its number."""

    rules: Rules
    settings: Settings
    options: dict[str, str] = field(default_factory=dict)  # the network's, with their defaults
    latest: Tensors = field(default_factory=dict)
    best: Tensors = field(default_factory=dict)
    optimizer: Tensors = field(default_factory=dict)
    league: list[Tensors] = field(default_factory=list)
    updates: int = 0
    games: int = 0
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    scored_marks: int = 0  # how many of the evenly spaced evaluations lie behind
    history: list[dict[str, Any]] = field(default_factory=list)  # a row for each evaluation
    commands: list[str] = field(default_factory=list)
    other_rules: str = ""  # how those of the weights that it started from differ

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by time."""
        if self.settings.minutes is not None:
            return min(self.seconds / (60 * self.settings.minutes), 1)
        assert self.settings.steps is not None
        return min(self.steps / self.settings.steps, 1) if self.settings.steps else 1

    @property
    def is_finished(self) -> bool:
        """The budget is spent, and the last weights are scored."""
        return self.progress == 1 and self.scored_marks == self.settings.evaluations

    @property
    def best_row(self) -> dict[str, Any]:
        """The latest of the evaluations with the highest score."""
        return max(reversed(self.history), key=lambda row: row["score"])

    @property
    def marks_due(self) -> int:
        """How many of the evenly spaced evaluations the progress has reached."""
        return int(self.progress * self.settings.evaluations)

    def weights(self, tensors: Tensors, steps: int = 0) -> Weights:
        """Some tensors of this run, with all that describes them."""
        return Weights(self.settings.network, self.rules, tensors, steps, self.options)

    def encode(self) -> bytes:
        """The content of its file."""
        groups = {"latest": self.latest, "best": self.best, "optimizer": self.optimizer}
        groups |= {f"league{index}": member for index, member in enumerate(self.league)}
        tensors = {
            f"{group}/{name}": array
            for group, arrays in groups.items()
            for name, array in arrays.items()
        }
        description = {
            "rules": rules_to_dict(self.rules),
            "settings": self.settings.as_dict(),
            "options": self.options,
            "environment_version": ENVIRONMENT_VERSION,
            "games": self.games,
            "other_rules": self.other_rules,
            "league": len(self.league),
        } | {name: getattr(self, name) for name in _COUNTERS}
        return tensor_files.encode("training state", tensors, description)

    @classmethod
    def decode(cls, content: bytes, source: object) -> "Checkpoint":
        """The inverse of `encode`. Raises InputError, naming `source`, if it cannot be used."""
        tensors, description = tensor_files.decode("training state", content, source)
        check_environment(description.get("environment_version", 0), source)
        check_names(description["settings"])

        def group(prefix: str) -> Tensors:
            named = (name for name in tensors if name.startswith(f"{prefix}/"))
            return {name.partition("/")[2]: tensors[name] for name in named}

        return cls(
            rules_from_dict(description["rules"]),
            Settings(**upgraded(description["settings"])),
            description.get("options", {}),
            group("latest"),
            group("best"),
            group("optimizer"),
            [group(f"league{index}") for index in range(description["league"])],
            games=description.get(
                "games", description["updates"] * description["settings"]["games"]
            ),
            other_rules=description.get("other_rules", ""),
            **{name: description[name] for name in _COUNTERS},
        )


def upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    """A run's whole settings, as an earlier release may have stored them."""
    settings = {"algorithm": "ppo"} | settings
    games = min(settings["evaluation_games"], MOST_EVALUATION_GAMES)
    return settings | {"evaluation_games": games}
