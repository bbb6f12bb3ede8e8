"""Reading a TOML file of training settings."""

from pathlib import Path
from typing import Any

from sequence_agents.training.settings import SETTINGS, check_setting
from sequence_env import builtin_variants
from sequence_env.errors import InputError, brief, suggest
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
}


def read_config(path: Path) -> dict[str, Any]:
    """The file's checked keys. A table under `variant` comes back as `Rules`."""
    source = Source(path)
    values = dict(source.values)
    if (found := values.pop("format", FORMAT)) != FORMAT:
        raise InputError(
            f"{source.place('format')}: this release reads format {FORMAT}, not {brief(found)}"
        )
    for key, value in values.items():
        try:
            values[key] = _checked(key, value, path.parent)
        except ValueError as error:
            raise InputError(f"{source.place(key)}: {error}") from None
    return values


def _checked(key: str, value: Any, folder: Path) -> Any:
    if key in SETTINGS:
        return check_setting(key, value)
    if key not in _OTHER_KEYS:
        hint = suggest(key[:70], [*SETTINGS, *_OTHER_KEYS])
        raise InputError(f"there is no setting {brief(key)}; {hint}")
    kind, wanted = _OTHER_KEYS[key]
    if not isinstance(value, kind) or isinstance(value, bool) or value == "":
        raise InputError(f"{key} must be {wanted}, not {brief(value)}")
    if key != "variant":
        return value
    if isinstance(value, dict):
        return rules_from_dict(value)
    beside = folder / str(value)
    return str(beside) if value not in builtin_variants() and beside.is_file() else value
