"""Every setting of a training run. Each is also a flag, and a key of a settings file."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from sequence_env.errors import InputError, brief, suggest

DEFAULT_MINUTES = 10.0
# These may change when a run is resumed.
ADJUSTABLE = ("steps", "minutes", "device", "threads")


def _setting(
    kind: type, default: Any, summary: str, least: float = 0, most: float = math.inf
) -> Any:
    return field(default=default, metadata={"kind": kind, "help": summary, "range": (least, most)})


_TINY = 1e-9  # for settings that must be above zero


@dataclass(frozen=True, kw_only=True)
class Settings:
    steps: int | None = _setting(int, None, "stop after this many of the learner's moves", 1)
    minutes: float | None = _setting(float, None, "stop after this long (default: 10)", _TINY)
    seed: int = _setting(int, 0, "of the weights, the deals and every other choice")
    opponent: str | None = _setting(str, None, "learn a best response to this bot, not self-play")
    policy: str = _setting(str, "window", "the network: window, or mlp for comparison")
    start_from: str | None = _setting(str, None, "begin with the weights of this run or file")
    device: str = _setting(str, "cpu", "where the updates run, such as cpu, cuda or mps")
    threads: int = _setting(int, 1, "torch's threads; more help only the mlp", 1)

    games: int = _setting(int, 256, "games played for each update", 1, 65_536)
    batch_size: int = _setting(int, 1024, "moves in a minibatch", 2)
    epochs: int = _setting(int, 1, "passes over each update's games", 1)
    learning_rate: float = _setting(float, 4e-3, "at the start; it falls linearly to 0", _TINY, 1)
    gae_lambda: float = _setting(float, 0.7, "decay of credit along a seat's moves", 0, 1)
    clip_range: float = _setting(float, 0.2, "PPO's limit on a change in probability", _TINY)
    entropy_weight: float = _setting(float, 0.03, "at the start; it falls linearly to 0")
    value_weight: float = _setting(float, 10.0, "of the value loss")
    league_size: int = _setting(int, 8, "past versions kept as opponents", 0, 64)
    league_share: float = _setting(float, 0.2, "share of games against the league", 0, 1)

    evaluations: int = _setting(int, 20, "times that the run is scored", 1, 10_000)
    evaluation_games: int = _setting(int, 2000, "games for each score", 1)

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not None or setting.default is not None:
                object.__setattr__(self, setting.name, check_setting(setting.name, value))
        if self.policy not in ("window", "mlp"):
            hint = suggest(self.policy, ("window", "mlp"))
            raise InputError(f"there is no policy {brief(self.policy)}; {hint}")
        if self.steps is not None and self.minutes is not None:
            raise InputError("give steps or minutes, not both")
        if self.steps is None and self.minutes is None:
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)

    @property
    def yardstick(self) -> str:
        """The bot that the run is scored against."""
        return self.opponent or "greedy"

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


SETTINGS = {setting.name: setting for setting in fields(Settings)}


def merge_settings(older: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """`newer` laid over `older`. A budget in steps replaces one in minutes, and the reverse."""
    budget = {"steps", "minutes"}
    replaced = budget if budget & newer.keys() else set()
    return {name: value for name, value in older.items() if name not in replaced} | dict(newer)


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in SETTINGS:
            raise InputError(f"there is no setting {brief(name)}; {suggest(name, SETTINGS)}")


def check_setting(name: str, value: Any) -> Any:
    kind, (least, most) = SETTINGS[name].metadata["kind"], SETTINGS[name].metadata["range"]
    if kind is str:
        if not isinstance(value, str) or not value.strip():
            raise InputError(f"{name} must be text, not {brief(value)}")
        return value.strip().lower() if name in ("policy", "device") else value.strip()
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or not abs(value) < 2**128 or (kind is int and value % 1):
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {wanted}, not {brief(value)}")
    if not least <= value <= most:
        lower = "above 0" if least == _TINY else f"at least {least}"
        upper = "" if most == math.inf else f" and at most {most}"
        raise InputError(f"{name} must be {lower}{upper}, not {value}")
    return kind(value)
