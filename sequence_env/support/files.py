"""Writing files so that a crash never leaves half of one, and telling how one is encoded."""

import codecs
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: str | os.PathLike[str], content: bytes | str | Iterable[str]) -> None:
    """Replace `path` with `content` (text as UTF-8, whole or in pieces) in one step."""
    with open_atomically(path) as file:
        for piece in [content] if isinstance(content, bytes | str) else content:
            file.write(piece.encode() if isinstance(piece, str) else piece)


@contextmanager
def open_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new binary file, which replaces `path` in one step if the block ends without an error."""
    path = Path(path)
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()


def text_encoding(start: bytes) -> str:
    """The codec of a file that begins so: UTF-8, unless a byte-order mark says otherwise."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
