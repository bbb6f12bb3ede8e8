"""Reading the arena's JSON files into their classes, with every value's type checked."""

import dataclasses
import json
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

from sequence_env.errors import InputError, brief
from sequence_env.support.files import decode_text

Document = TypeVar("Document")


def read_document(path: Path, kind: type[Document], form: str, version: int) -> Document:
    """The dataclass `kind`, from a file of that format. Keys that it does not know are left out."""
    text = decode_text(path.read_bytes(), path)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not the JSON of a {form}: {error}") from None
    if not isinstance(data, dict) or data.get("format") != form:
        raise InputError(f"{path} is not the JSON of a {form}")
    if data.get("version") not in range(1, version + 1):
        raise InputError(
            f"{path} has format version {brief(data.get('version'))}, and this release reads up "
            f"to {version}; upgrade sequence-env"
        )
    document: Document = _build(kind, data, f"{path} is damaged: ")
    return document


def _build(kind: Any, value: Any, where: str) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # always with None
        return None if value is None else _build(parts[0], value, where)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        for field in dataclasses.fields(kind):
            if field.name not in value and field.default is dataclasses.MISSING:
                raise InputError(f"{where}{field.name} is missing")
        hints = typing.get_type_hints(kind).items()
        return kind(
            **{k: _build(hint, value[k], f"{where}{k}.") for k, hint in hints if k in value}
        )
    if origin is list and isinstance(value, list):
        return [_build(parts[0], item, where) for item in value]
    if origin is tuple and isinstance(value, list) and len(value) == len(parts):
        return tuple(_build(part, item, where) for part, item in zip(parts, value, strict=True))
    if type(value) is (origin or kind) or (kind is float and type(value) is int):
        return value
    raise InputError(f"{where.removesuffix('.')} cannot be {brief(value)}")
