"""The keys that a call can override, and resolving them for one table of players."""

import operator
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from sequence_env.core.layout import MAX_PLAYERS
from sequence_env.errors import brief
from sequence_env.variants.checks import BY_TEAM, SettingError, check_value
from sequence_env.variants.rules import RULES
from sequence_env.variants.wording import listed

SETTINGS = tuple(RULES)
DEFAULTS = {key: usual for key in RULES if (usual := RULES[key].metadata["usual"]) is not None}


def tidy(value: Any, depth: int = 1) -> Any:
    """A setting in TOML's own types, with words in small letters."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str):
        return " ".join(value.lower().split())
    if isinstance(value, list | tuple) and depth:
        return [tidy(part, 0) for part in value]
    if isinstance(value, Mapping) and depth:
        return {str(key): tidy(part, 0) for key, part in value.items()}
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return operator.index(value)
    return value


def resolve(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Rules` from `players` down. `Rules` itself checks the values."""
    chosen = DEFAULTS | settings | overrides
    allowed = _counts("players", settings["players"])
    players = overrides.get("players", allowed[0])
    if type(players) is not int:
        raise SettingError(f"players must be a whole number, not {brief(players)}", "players")
    if players not in allowed:
        raise SettingError(f"it is for {_either(allowed)} players, not {brief(players)}", "players")
    teams = _choose_teams(chosen["teams"], players)
    return {key: chosen[key] for key in SETTINGS} | {
        "players": players,
        "teams": teams,
        "hand_size": _by_count("hand_size", chosen, players, "players"),
        "sequences_to_win": _by_count("sequences_to_win", chosen, teams, "teams"),
        "chip_supply": _by_team("chip_supply", chosen, teams),
        "colours": _by_team("colours", chosen, teams),
        "heart": _cells(chosen["heart"]),
    }


def _cells(value: Any) -> Any:
    """In reading order, from a list or from text such as `e5,f5` or `none`."""
    if value is None or value is False or value == "none":
        return ()
    names = re.findall(r"[\w-]+", value) if isinstance(value, str) else value
    if not isinstance(names, list) or any(type(name) is not str for name in names):
        return value
    return tuple(sorted(names, key=lambda name: (len(name), name[1:], name[:1])))


def _either(counts: list[int]) -> str:
    return listed(dict.fromkeys(counts), "or")


def _counts(key: str, value: Any) -> list[int]:
    counts = value if isinstance(value, list) and value else [value]
    for count in counts:
        check_value(key, count, RULES[key].metadata["allowed"])
    return counts


def _choose_teams(teams: Any, players: int) -> int:
    counts = _counts("teams", players if teams == "players" else teams)
    for count in counts:
        if players % count == 0:
            return count
    raise SettingError(f"{players} players do not divide into {_either(counts)} teams", "teams")


def _by_count(key: str, chosen: dict[str, Any], count: int, counted: str) -> Any:
    table = chosen[key]
    if not isinstance(table, dict):
        return table
    for entry, value in table.items():
        if entry not in map(str, range(2, MAX_PLAYERS + 1)):
            raise SettingError(f"{key}: {brief(entry)} is not a number of {counted}", key)
        check_value(key, value, RULES[key].metadata["allowed"])
    if str(count) not in table:
        raise SettingError(f"{key} has no value for {count} {counted}", key)
    return table[str(count)]


def _by_team(key: str, chosen: dict[str, Any], teams: int) -> tuple[Any, ...]:
    values = chosen[key]
    if key == "chip_supply" and not isinstance(values, list):
        return (values,) * teams
    if not isinstance(values, list) or len(values) < teams:
        raise SettingError(f"{key} needs a list for {teams} teams, not {brief(values)}", key)
    for spare in values[teams:]:
        BY_TEAM[key](key, spare)
    return tuple(values[:teams])
