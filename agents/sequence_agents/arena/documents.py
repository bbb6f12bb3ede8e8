"""Reading the arena's JSON files into their classes, with every value's type checked."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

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
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is damaged: {error}") from None
