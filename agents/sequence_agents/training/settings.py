"""Every setting of a training run. Each is also a flag, and a key of a settings file."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from numbers import Real
from typing import Any

from sequence_agents.bots.loading.arguments import split_name
from sequence_env.adapters.pool import read_pool
from sequence_env.errors import InputError, brief, suggest

DEFAULT_MINUTES = 10.0
MOST_EVALUATION_GAMES = 1_000_000
ADJUSTABLE = ("steps", "minutes", "device", "threads")  # These may change when a run is resumed.
BUILT_IN_POLICIES = ("window", "mlp")
_TINY = 1e-9  # for settings that must be above zero

# Each way of learning has defaults for exactly the settings that it reads.
_SCORING = {"evaluations": 10, "evaluation_games": 1000}
_ANY_PPO = _SCORING | {"epochs": 1, "clip_range": 0.2, "gamma": 1.0, "shaping": 0.0}
# Trusting the value is quick at first. Later the policy inherits its errors, and stops improving.
_ANY_PPO |= {"gae_lambda": 0.4, "final_gae_lambda": 0.9}
DEFAULTS: dict[str, dict[str, Any]] = {
    "paired": _SCORING
    | {"games": 256, "batch_size": 512, "learning_rate": 3e-3, "gae_lambda": 0.8}
    | {"value_weight": 1.0, "lookahead": 8, "league_size": 8, "league_share": 0.1},
    "ppo": _ANY_PPO
    | {"games": 32, "batch_size": 256, "learning_rate": 1e-2}
    | {"value_weight": 2.0, "entropy_weight": 0.05}
    | {"league_size": 8, "league_share": 0.1},
    "sb3": _ANY_PPO
    | {"games": 64, "batch_size": 256, "learning_rate": 1e-2}
    | {"value_weight": 2.0, "entropy_weight": 0.01},
}
# The built-in networks have far more weights than a small one on `Lines`, and take smaller steps.
BUILT_IN_DEFAULTS = {"games": 256, "batch_size": 1024, "learning_rate": 4e-3, "gae_lambda": 0.7}
BUILT_IN_DEFAULTS |= {"value_weight": 10.0, "entropy_weight": 0.03, "final_gae_lambda": 0.7}


def _setting(kind: type, default: Any = None, least: float = 0, most: float = math.inf) -> Any:
    return field(default=default, metadata={"kind": kind, "range": (least, most)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a training run, checked, and with the defaults filled in.

    The defaults from `games` on depend on the algorithm and the network, and
    `sequence train --help` lists them. A setting that the algorithm does not read stays `None`.

    Attributes:
        steps: Stop once the learner has made this many moves, and the games under way have ended.
            With 0, the weights to start from are only scored, by default under their own rules.
        minutes: Or else stop after this long, scoring included. By default 10.
        seed: Decides the first weights, the deals and every other choice.
        opponent: Learn a best response to this bot, in place of self-play. Several bots, or a dict
            of bots and weights, are a pool from which one is drawn for each game.
        partner: A bot that plays the learner's team-mates. By default the learner does.
        teacher: A bot to imitate: its values of moves if it has them, and otherwise its choices.
        teacher_share: The part of the budget spent so, before the algorithm takes over. By
            default 1.
        policy: The network: `window`, `mlp`, or your own as `file.py:Class`. Its settings follow
            an @, as in `window@width=128`.
        algorithm: `ppo`, `paired` or `sb3`. `auto` is `paired` for the window network playing only
            itself, and `ppo` otherwise.
        start_from: A run or a file whose weights to begin with.
        device: Where torch runs, such as `cpu`, `cuda` or `mps`.
        threads: By default all the cores, but 1 for a built-in network in torch.
        games: Games played for each update.
        batch_size: Moves in a minibatch.
        epochs: Passes over each update's games.
        learning_rate: At the start. It falls linearly to 0.
        gae_lambda: The decay of credit along a seat's decisions.
        final_gae_lambda: It moves linearly to this, which by default is any `gae_lambda` that you
            give.
        gamma: The discount from one of a seat's decisions to its next.
        shaping: The weight of the environments' shaping reward.
        clip_range: PPO's limit on a change in probability.
        entropy_weight: At the start. It falls linearly to 0.
        value_weight: The weight of the value loss.
        lookahead: Turns for which `paired` plays two moves on before it compares them.
        league_size: Past versions kept as opponents. One joins whenever the run is scored.
        league_share: The share of games against them.
        evaluations: Times that the run is scored.
        evaluation_games: Games for each score.

    Raises:
        InputError: A value is out of range, or two settings cannot go together.

    Example:
        >>> Settings(steps=2e6, opponent="ppo").steps
        2000000
    """

    steps: int | None = _setting(int)
    minutes: float | None = _setting(float, None, _TINY)
    seed: int = _setting(int, 0)
    opponent: str | Sequence[str] | Mapping[str, float] | None = _setting(str)
    partner: str | None = _setting(str)
    teacher: str | None = _setting(str)
    teacher_share: float = _setting(float, None, _TINY, 1)
    policy: str = _setting(str, "window")
    algorithm: str = _setting(str, "auto")
    start_from: str | None = _setting(str)
    device: str = _setting(str, "cpu")
    threads: int = _setting(int, None, 1, 1024)

    games: int = _setting(int, None, 1, 65_536)
    batch_size: int = _setting(int, None, 2)
    epochs: int = _setting(int, None, 1)
    learning_rate: float = _setting(float, None, _TINY, 1)
    gae_lambda: float = _setting(float, None, 0, 1)
    final_gae_lambda: float = _setting(float, None, 0, 1)
    gamma: float = _setting(float, None, 0, 1)
    shaping: float = _setting(float)
    clip_range: float = _setting(float, None, _TINY)
    entropy_weight: float = _setting(float)
    value_weight: float = _setting(float)
    lookahead: int = _setting(int, None, 1, 64)
    league_size: int = _setting(int, None, 0, 64)
    league_share: float = _setting(float, None, 0, 1)

    evaluations: int = _setting(int, None, 1, 10_000)
    evaluation_games: int = _setting(int, None, 1, MOST_EVALUATION_GAMES)

    def __post_init__(self) -> None:
        values = {
            name: check_setting(name, value)
            for name, value in vars(self).items()
            if value is not None or SETTINGS[name].default is not None
        }
        if "steps" in values and "minutes" in values:
            raise InputError("give steps or minutes, not both")
        if "steps" not in values:
            values.setdefault("minutes", DEFAULT_MINUTES)
        if values.get("steps") == 0 and "start_from" not in values:
            raise InputError("steps must be at least 1, unless there are weights to start_from")
        if "teacher" in values:
            values.setdefault("teacher_share", 1.0)
        elif "teacher_share" in values:
            raise InputError("teacher_share needs a teacher, such as expert")
        algorithm = values["algorithm"] = _choose_algorithm(values)
        if algorithm == "sb3":
            values.setdefault("opponent", "greedy")
        defaults = DEFAULTS[algorithm] | {"threads": _default_threads()}
        if algorithm != "paired" and split_name(values["policy"])[0] in BUILT_IN_POLICIES:
            defaults |= BUILT_IN_DEFAULTS | {"threads": 1}
        if algorithm != "paired" and "gae_lambda" in values:
            values.setdefault("final_gae_lambda", values["gae_lambda"])
        for name, value in (defaults | values).items():
            object.__setattr__(self, name, value)

    @property
    def network(self) -> str:
        """`policy` without its settings."""
        return split_name(self.policy)[0]

    def gae_lambda_at(self, progress: float) -> float:
        """Follow its schedule.

        Args:
            progress: Of the run, from 0 to 1.

        Returns:
            A value between `gae_lambda` and `final_gae_lambda`.
        """
        return self.gae_lambda + progress * (self.final_gae_lambda - self.gae_lambda)

    @property
    def bots(self) -> list[str]:
        """The names of all the bots that the run needs."""
        return [
            *read_pool(self.opponent or "greedy")[0],
            *filter(None, [self.partner, self.teacher]),
        ]

    @property
    def yardstick(self) -> str:
        """The bot or bots that the run is scored against: its opponents, or else `greedy`."""
        names, chances = read_pool(self.opponent or "greedy")
        if len(set(chances)) > 1:
            names = [f"{name} ({chance:.0%})" for name, chance in zip(names, chances, strict=True)]
        return ", ".join(names)

    def as_dict(self) -> dict[str, Any]:
        """Give the settings as plain data.

        Returns:
            Those that are not `None`, from which `Settings(**settings)` makes the same again.
        """
        return {name: value for name, value in asdict(self).items() if value is not None}


SETTINGS = {setting.name: setting for setting in fields(Settings)}


def _choose_algorithm(values: Mapping[str, Any]) -> str:
    """It follows from who plays, and never from how the learner is tuned or where it runs."""
    is_alone = values.keys().isdisjoint(("opponent", "partner", "teacher"))
    suits_paired = is_alone and split_name(values["policy"])[0] == "window"
    algorithm = values["algorithm"]
    if algorithm == "auto":
        algorithm = "paired" if suits_paired else "ppo"
    if algorithm not in DEFAULTS:
        raise InputError(
            f"there is no algorithm {brief(algorithm)}; {suggest(algorithm, DEFAULTS)}"
        )
    if algorithm == "paired" and not (suits_paired and values["device"] == "cpu"):
        raise InputError(
            "the algorithm paired trains only the window network, against itself, on the cpu; "
            "add --algorithm ppo"
        )
    for name in sorted(
        values.keys() & set().union(*DEFAULTS.values()) - DEFAULTS[algorithm].keys()
    ):
        way = "add --algorithm ppo" if name in DEFAULTS["ppo"] else "only paired reads it"
        raise InputError(f"the algorithm {algorithm} has no setting {name}; {way}")
    return str(algorithm)


def count_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _default_threads() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(count_cores(), int(limit) or 1) if limit.isdecimal() else count_cores()


def merge_settings(older: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """`newer` laid over `older`. A budget in steps replaces one in minutes, and the reverse."""
    budget = {"steps", "minutes"}
    replaced = budget if budget & newer.keys() else set()
    return {name: value for name, value in older.items() if name not in replaced} | dict(newer)


def join_policy(network: str, options: Mapping[str, object]) -> str:
    """A network and its settings, as `policy` is typed."""
    typed = ",".join(f"{name}={value}" for name, value in options.items())
    return f"{network}@{typed}" if typed else network


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that is no setting."""
    for name in names:
        if name not in SETTINGS:
            raise InputError(f"there is no setting {brief(name)}; {suggest(name, SETTINGS)}")


def check_setting(name: str, value: Any) -> Any:
    """The value as it is stored. Raises InputError if this setting cannot have it."""
    kind, (least, most) = SETTINGS[name].metadata["kind"], SETTINGS[name].metadata["range"]
    if name == "opponent" and not isinstance(value, str | os.PathLike):
        names = [check_text(name, member) for member in read_pool(value)[0]]
        if isinstance(value, Mapping) and len(names) > 1:
            return dict(zip(names, map(float, value.values()), strict=True))
        return names if len(names) > 1 else names[0]
    if name == "policy":
        return _check_policy(check_text(name, value))
    if kind is str:
        text = check_text(name, value)
        return text.lower() if name in ("algorithm", "device") else text
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not abs(value) < 2**128 or (kind is int and value % 1):
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} must be {wanted}, not {brief(value)}")
    if not least <= value <= most:
        lower = "above 0" if least == _TINY else f"at least {least}"
        upper = "" if most == math.inf else f" and at most {most}"
        raise InputError(f"{name} must be {lower}{upper}, not {value}")
    return kind(value)


def check_text(name: str, value: Any) -> str:
    """A name or a path, as text."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{name} must be text, not {brief(value)}")
    if found := re.search(r"[\x00-\x1f]", text.strip(" ")):
        raise InputError(
            f"{name} has the control character {found[0]!r}, as a backslash in double quotes "
            "makes one; write paths with /"
        )
    return text.strip()


def _check_policy(text: str) -> str:
    network, options = split_name(text)
    if network.lower() in BUILT_IN_POLICIES:
        return join_policy(network.lower(), options)
    if ":" not in network and not network.lower().endswith(".py"):
        hint = suggest(network, (*BUILT_IN_POLICIES, "file.py:Class"))
        raise InputError(f"there is no policy {brief(network)}; {hint}")
    return text
