"""Reading the settings that follow a bot's name, as in `search@simulations=200`."""

import contextlib
import inspect
import math
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sequence_env.errors import InputError, suggest
from sequence_env.support.files import user_path

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_KINDS = {"bool": "true or false", "int": "a whole number", "float": "a number"}
_NEXT_SETTING = re.compile(r",(?=\s*[\w-]+\s*=)")
_CLASS = re.compile(r"(?<=\.py):[\w.]*$", re.IGNORECASE)


def exists(text: str) -> bool:
    """Whether the text is the path of a file or folder, or `file.py:Class` for a file."""
    paths = {text, _CLASS.sub("", text)}
    return any(os.path.exists(user_path(path)) for path in paths)  # noqa: PTH110 (never raises)


def rejoin_paths(pieces: list[str], path_in: Callable[[str], str] = str.strip) -> list[str]:
    """Undo a split at commas wherever it cut through the path of something that exists."""
    joined = []
    while pieces:
        longer = range(len(pieces), 1, -1)
        count = next((n for n in longer if exists(path_in(",".join(pieces[:n])))), 1)
        joined.append(",".join(pieces[:count]))
        pieces = pieces[count:]
    return joined


def split_name(text: str) -> tuple[str, dict[str, str]]:
    """Part a name from its settings, at the first @ that is not inside a path."""
    ats = [] if exists(text) else list(re.finditer(r"@(?=\s*[\w-]+\s*=|[^@/\\:.]*$)", text))
    after_path = [at for at in reversed(ats) if exists(text[: at.start()].strip())]
    for at in after_path + ats:
        if not exists(text[: at.end()] + re.split(r"[/\\]", text[at.end() :])[0]):
            return text[: at.start()].strip(), split_settings(text[at.end() :])
    return text, {}


def split_settings(text: str) -> dict[str, str]:
    """The names and values in `a=1,b=2`."""
    settings: dict[str, str] = {}
    pieces = _NEXT_SETTING.split(text.rstrip(", "))
    for setting in rejoin_paths(pieces, lambda piece: piece.partition("=")[2].strip()):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and value):
            raise InputError(f"a setting after @ is written name=value, not {setting!r}")
        if key in settings:
            raise InputError(f"the setting {key!r} is given twice")
        settings[key] = value
    return settings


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
