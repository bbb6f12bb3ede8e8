"""Reading the settings that follow a bot's name, as in `search@simulations=200`."""

import contextlib
import inspect
import math
import os
import re
from bisect import bisect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sequence_env.errors import InputError, suggest
from sequence_env.support.files import user_path

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_KINDS = {"bool": "true or false", "int": "a whole number", "float": "a number"}
_SETTINGS = r"@(?=\s*[\w-]+\s*=|[^@/\\:.]*$)"
_NEXT_SETTING = r",(?=\s*[\w-]+\s*=)"
_MOST_MARKS = 64  # of the separators and slashes in one path


def exists(text: str) -> bool:
    """Whether the text is the path of a file or folder, or `file.py:Class` for a file."""
    return os.path.exists(user_path(without_class(text)))  # noqa: PTH110 (this one never raises)


def without_class(text: str) -> str:
    return re.sub(r"(?<=\.py):\w[\w.]*$", "", text, flags=re.IGNORECASE)


def split_at(separator: str, text: str) -> list[str]:
    """Split at a pattern, except inside the path of something that exists.

    Such paths are common: a sweep names its folders like `rate=1,decay=0.5`.
    """
    cuts = list(re.finditer(separator, text))
    ends = [mark.start() for mark in re.finditer(r"[:@+,/\\]|$", text)]
    for start in (mark.end() for mark in re.finditer("^|[+=,]", text) if cuts):
        for end in ends[bisect(ends, start) :][:_MOST_MARKS]:
            if exists(text[start:end].strip()):
                cuts = [cut for cut in cuts if not start <= cut.start() < end]
    starts = [0, *(cut.end() for cut in cuts)]
    return [text[a:b] for a, b in zip(starts, [*(cut.start() for cut in cuts), None], strict=True)]


def split_name(text: str) -> tuple[str, dict[str, str]]:
    """The name and the settings in `name@a=1,b=2`."""
    name, *rest = split_at(_SETTINGS, text)
    settings: dict[str, str] = {}
    for setting in split_at(_NEXT_SETTING, "@".join(rest).rstrip(", ")) if rest else ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and value):
            raise InputError(f"a setting after @ is written name=value, not {setting!r}")
        if key in settings:
            raise InputError(f"the setting {key!r} is given twice")
        settings[key] = value
    return name.strip(), settings


def bind_settings(
    bot: str,
    factory: Callable[..., Any],
    settings: Mapping[str, str],
    first: tuple[str, ...] = ("rules", "seed"),
) -> dict[str, Any]:
    """The keyword arguments that follow `first`, checked and converted to suit the signature."""
    try:
        signature = inspect.signature(factory)
    except ValueError:  # An extension type need not have one.
        return {key: _guess(text) for key, text in settings.items()}
    try:
        taken = signature.bind_partial(*first).arguments
    except TypeError:
        wanted = ", ".join(first)
        raise InputError(f"{bot} must take ({wanted}), but it takes {signature}") from None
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


def as_typed(factory: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, str]:
    """Those of the factory's keyword arguments that text can stand for, as that text."""
    parameters, typed = inspect.signature(factory).parameters, {}
    for name, value in values.items():
        text, parameter = str(value), parameters.get(name)
        with contextlib.suppress(InputError):
            read = _convert("", parameter, text) if parameter else _guess(text)
            if isinstance(value, int | float | str | Path | None) and read == value:
                typed[name] = text
    return typed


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
