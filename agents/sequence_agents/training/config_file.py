"""Reading a TOML file of training settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sequence_agents.bots.loading.arguments import exists, split_name
from sequence_agents.training.settings import SETTINGS, check_setting, check_text
from sequence_agents.training.sweep import check_sweep
from sequence_env import Rules, builtin_variants, load_rules
from sequence_env.errors import InputError, brief, suggest
from sequence_env.support.files import user_path
from sequence_env.variants import rules_from_dict
from sequence_env.variants.source import Source

FORMAT = 1
_OTHER_KEYS = {
    "variant": (str | dict, "a name or a path"),
    "players": (int, "a whole number"),
    "teams": (int, "a whole number"),
    "rules": (dict, "a table of rules to override"),
    "out": (str, "a path"),
    "seeds": (int, "a whole number"),
    "sweep": (dict, "a table of settings, each with a list of values"),
}


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The file's checked keys. A table under `variant` comes back as `Rules`."""
    source = Source(user_path(path))
    values = dict(source.values)
    if (found := values.pop("format", FORMAT)) != FORMAT:
        raise InputError(
            f"{source.place('format')}: this release reads format {FORMAT}, not {brief(found)}"
        )
    if {"format", "clip_range"} <= source.values.keys():  # The first runs wrote no algorithm.
        values.setdefault("algorithm", "ppo")
    for key, value in values.items():
        try:
            values[key] = _checked(key, value, source.path.parent)
        except InputError as error:
            raise InputError(f"{source.place(key)}: {error}") from None
    return values


def config_rules(config: Mapping[str, Any], variant: Any = None, **overrides: Any) -> Rules | None:
    """The file's rules, with others laid over them, or `None` if nothing names any."""
    counts = {key: config[key] for key in ("players", "teams") if key in config}
    if overrides.get("players") not in (None, counts.get("players")):
        counts.pop("teams", None)
    overrides = config.get("rules", {}) | counts | overrides
    variant = variant or config.get("variant")
    return load_rules(variant or "classic", **overrides) if variant or overrides else None


def default_folder(rules: Rules | None) -> Path:
    """Where a run goes if nothing names a folder."""
    name = rules.name if rules else "classic"
    return Path("runs", "".join(letter if letter.isalnum() else "-" for letter in name))


def _checked(key: str, value: Any, folder: Path) -> Any:
    if key == "policy" and ":" in (policy := check_setting(key, value)):
        return str(folder / policy) if exists(str(folder / split_name(policy)[0])) else policy
    if key in SETTINGS:
        return check_setting(key, value)
    if key not in _OTHER_KEYS:
        hint = suggest(key[:70], [*SETTINGS, *_OTHER_KEYS])
        raise InputError(f"there is no setting {brief(key)}; {hint}")
    kind, wanted = _OTHER_KEYS[key]
    if not isinstance(value, kind) or isinstance(value, bool) or value == "":
        raise InputError(f"{key} must be {wanted}, not {brief(value)}")
    if isinstance(value, str):
        value = check_text(key, value)
    if key == "sweep":
        return check_sweep(value)
    if key != "variant":
        return value
    if isinstance(value, dict):
        return rules_from_dict(value)
    beside = folder / str(value)
    return str(beside) if value not in builtin_variants() and beside.is_file() else value
