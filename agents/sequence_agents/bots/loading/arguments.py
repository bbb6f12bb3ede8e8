"""Reading the settings that follow a bot's name, as in `search@simulations=200`."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sequence_env.errors import InputError, suggest

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_KINDS = {"bool": "true or false", "int": "a whole number", "float": "a number"}
_NEXT_SETTING = re.compile(r",(?=\s*[\w-]+\s*=)")  # so a path may hold a comma


def split_settings(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for setting in _NEXT_SETTING.split(text.rstrip(", ")):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and value):
            raise InputError(f"a setting after @ is written name=value, not {setting!r}")
        if key in settings:
            raise InputError(f"the setting {key!r} is given twice")
        settings[key] = value
    return settings


def bind_settings(
    bot: str, factory: Callable[..., Any], settings: Mapping[str, str]
) -> dict[str, Any]:
    """The factory's keyword arguments, checked against its signature and converted to suit it."""
    try:
        signature = inspect.signature(factory)
    except ValueError:  # An extension type need not have one.
        return {key: _guess(text) for key, text in settings.items()}
    try:
        taken = signature.bind_partial("rules", "seed").arguments
    except TypeError:
        raise InputError(f"{bot} must take (rules, seed), but it takes {signature}") from None
    parameters = signature.parameters.values()
    named = {
        parameter.name: parameter
        for parameter in parameters
        if parameter.name not in taken
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters)
    bound = {}
    for key, text in settings.items():
        if key in named:
            bound[key] = _convert(bot, named[key], text)
        elif takes_any and key not in taken:
            bound[key] = _guess(text)
        else:
            hint = suggest(key, named) if named else "it takes none"
            raise InputError(f"{bot} has no setting {key!r}; {hint}")
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in bound:
            raise InputError(f"{bot} needs a setting: add @{name}=...")
    return bound


def _guess(text: str) -> Any:
    if text.lower() in ("true", "false", "none"):
        return _BOOLEANS.get(text.lower())
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _accepted_types(parameter: inspect.Parameter) -> set[str]:
    """By name, because an annotation may be text that names what was never imported."""
    if parameter.annotation is not parameter.empty:
        return set(re.findall(r"\w+", str(parameter.annotation)))
    default = type(parameter.default).__name__
    return {"float"} if default == "int" else {default}  # a default of 0 allows 0.5


def _convert(bot: str, parameter: inspect.Parameter, text: str) -> Any:
    types, value = _accepted_types(parameter), _guess(text)
    if value is None and (parameter.default is None or types & {"None", "Optional"}):
        return None
    if "bool" in types and (text.lower() in _BOOLEANS or text in ("0", "1")):
        return _BOOLEANS.get(text.lower(), text == "1")
    if type(value) in (int, float) and not math.isnan(value):
        if "float" in types:
            return value
        if "int" in types and value % 1 == 0:
            return int(value)
    if types & {"str", "PathLike"}:
        return text
    if "Path" in types:
        return Path(text)
    for kind, wanted in _KINDS.items():
        if kind in types:
            raise InputError(f"{bot}: {parameter.name} must be {wanted}, not {text!r}")
    return value
