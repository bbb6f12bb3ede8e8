"""Every setting of a training run. Each is also a flag, and a key of a settings file."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from numbers import Real
from typing import Any

from sequence_agents.bots.loading.arguments import split_name
from sequence_agents.training.window import defaults as paired
from sequence_env.adapters.pool import read_pool
from sequence_env.errors import InputError, brief, suggest

DEFAULT_MINUTES = 10.0
# These may change when a run is resumed.
ADJUSTABLE = ("steps", "minutes", "device", "threads")
# The built-in networks under PPO. What follows the @ is bound to these, as to a user's class.
BUILT_IN_POLICIES: dict[str, Callable[..., Any]] = {
    "window": lambda rules, width=64: width,
    "mlp": lambda rules, width=256: width,
}
_TINY = 1e-9  # for settings that must be above zero

# Each way of learning has defaults for exactly the settings that it reads.
_PPO = {
    "games": 256,
    "batch_size": 1024,
    "epochs": 1,
    "learning_rate": 4e-3,
    "gae_lambda": 0.7,
    "clip_range": 0.2,
    "entropy_weight": 0.03,
    "value_weight": 10.0,
    "league_size": 8,
    "league_share": 0.2,
}
_SCORING = {"evaluations": 20, "evaluation_games": 2000}
DEFAULTS: dict[str, dict[str, Any]] = {
    "paired": _SCORING | paired.DEFAULTS,
    "ppo": _SCORING | _PPO,
    # A user's network is far slower, so it learns from fewer games at once and is scored less.
    "own": {"evaluations": 10, "evaluation_games": 1000}
    | _PPO
    | {"games": 64, "batch_size": 256, "value_weight": 5.0},
}


def _setting(
    kind: type, default: Any, summary: str, least: float = 0, most: float = math.inf
) -> Any:
    return field(default=default, metadata={"kind": kind, "help": summary, "range": (least, most)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a training run, checked, and with the defaults filled in.

    The defaults from `games` on depend on the algorithm and the network, and
    `sequence train --help` lists them. A setting that the algorithm does not read stays `None`.

    Attributes:
        steps: Stop once the learner has made this many moves, and the games under way have ended.
        minutes: Or else stop after this long, scoring included. By default 10.
        seed: Decides the first weights, the deals and every other choice.
        opponent: Learn a best response to this bot, in place of self-play. A list of bots, or a
            dict of bots and weights, is a pool from which one is drawn for each game.
        partner: A bot that plays the learner's team-mates. By default the learner does.
        policy: The network: `window`, `mlp`, or your own as `file.py:Class`. Its settings follow
            an @, as in `window@width=128`.
        algorithm: `ppo` or `paired`. `auto` takes `paired` wherever it can be used: for the window
            network in self-play on the CPU, with no setting that only `ppo` reads.
        start_from: A run or a file whose weights to begin with.
        device: Where torch learns, and where a network of your own also plays.
        threads: By default all the cores, but 1 for a built-in network under `ppo`.
        games: Games played for each update.
        batch_size: Moves in a minibatch.
        epochs: Passes over each update's games.
        learning_rate: At the start. It falls linearly to 0.
        gae_lambda: The decay of credit along a seat's decisions.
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

    steps: int | None = _setting(int, None, "stop after this many of the learner's moves", 1)
    minutes: float | None = _setting(float, None, "stop after this long (default: 10)", _TINY)
    seed: int = _setting(int, 0, "of the weights, the deals and every other choice")
    opponent: str | Sequence[str] | Mapping[str, float] | None = _setting(
        str, None, "learn a best response to this bot, not self-play; repeat it for a pool"
    )
    partner: str | None = _setting(str, None, "the bot that plays the learner's team-mates")
    policy: str = _setting(
        str, "window", "the network: window, mlp, or your own as file.py:Class; settings follow @"
    )
    algorithm: str = _setting(str, "auto", "ppo, or paired for the window network in self-play")
    start_from: str | None = _setting(str, None, "begin with the weights of this run or file")
    device: str = _setting(str, "cpu", "where torch runs, such as cpu, cuda or mps")
    threads: int = _setting(int, None, "default: all cores; 1 for a built-in under ppo", 1, 1024)

    games: int = _setting(int, None, "games played for each update", 1, 65_536)
    batch_size: int = _setting(int, None, "moves in a minibatch", 2)
    epochs: int = _setting(int, None, "passes over each update's games", 1)
    learning_rate: float = _setting(float, None, "at the start; it falls linearly to 0", _TINY, 1)
    gae_lambda: float = _setting(float, None, "decay of credit along a seat's moves", 0, 1)
    clip_range: float = _setting(float, None, "PPO's limit on a change in probability", _TINY)
    entropy_weight: float = _setting(float, None, "at the start; it falls linearly to 0")
    value_weight: float = _setting(float, None, "of the value loss")
    lookahead: int = _setting(int, None, "turns for which paired plays two moves on", 1, 64)
    league_size: int = _setting(int, None, "past versions kept as opponents", 0, 64)
    league_share: float = _setting(float, None, "share of games against the league", 0, 1)

    evaluations: int = _setting(int, None, "times that the run is scored", 1, 10_000)
    evaluation_games: int = _setting(int, None, "games for each score", 1)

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
        network = split_name(values["policy"])[0]
        if values["algorithm"] == "auto":
            values["algorithm"] = "ppo" if _obstacle("paired", network, values) else "paired"
        if obstacle := _obstacle(values["algorithm"], network, values):
            raise InputError(f"the algorithm {values['algorithm']} {obstacle}")
        recipe = values["algorithm"] if network in BUILT_IN_POLICIES else "own"
        values.setdefault("threads", 1 if recipe == "ppo" else _default_threads())
        for name, value in (DEFAULTS[recipe] | values).items():
            object.__setattr__(self, name, value)

    @property
    def network(self) -> str:
        """`policy` without its settings."""
        return split_name(self.policy)[0]

    @property
    def bots(self) -> list[str]:
        """The names of all the bots that the run needs."""
        return [*read_pool(self.opponent or "greedy")[0], *filter(None, [self.partner])]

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


def _obstacle(algorithm: str, network: str, values: Mapping[str, Any]) -> str | None:
    """Why the algorithm cannot train with these settings."""
    if algorithm not in DEFAULTS or algorithm == "own":
        return f"does not exist; {suggest(algorithm, ('auto', 'ppo', 'paired'))}"
    is_self_play = values.keys().isdisjoint(("opponent", "partner"))
    if algorithm == "paired" and (network, values["device"], is_self_play) != (
        "window",
        "cpu",
        True,
    ):
        return "trains only the window network, in self-play, on the cpu"
    unread = values.keys() & set().union(*DEFAULTS.values()) - DEFAULTS[algorithm].keys()
    return f"has no setting {min(unread)}" if unread else None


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
        names = [_check_text(name, member) for member in read_pool(value)[0]]
        if isinstance(value, Mapping) and len(names) > 1:
            return dict(zip(names, map(float, value.values()), strict=True))
        return names if len(names) > 1 else names[0]
    if name == "policy":
        return _check_policy(_check_text(name, value))
    if kind is str:
        text = _check_text(name, value)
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


def _check_text(name: str, value: Any) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{name} must be text, not {brief(value)}")
    return text.strip()


def _check_policy(text: str) -> str:
    network, options = split_name(text)
    if network.lower() in BUILT_IN_POLICIES:
        return join_policy(network.lower(), options)
    if ":" not in network and not network.lower().endswith(".py"):
        hint = suggest(network, (*BUILT_IN_POLICIES, "file.py:Class"))
        raise InputError(f"there is no policy {brief(network)}; {hint}")
    return text
