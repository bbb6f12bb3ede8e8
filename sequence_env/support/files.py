"""Users' paths and files: writing so that a crash never leaves half of one, and decoding."""

import codecs
import contextlib
import errno
import io
import os
import secrets
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from sequence_env.errors import InputError

# Seconds between tries. Windows replaces no file that is open, as it is to a virus scanner.
_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if os.name == "nt" else ()
_MARK = secrets.token_hex(3)  # in the names of our spare files, so that they are nobody else's
_AS_NUL = "sequence_env.nul"  # No text has a NUL, so one can stand for bytes that do not decode.
codecs.register_error(_AS_NUL, lambda error: ("\0", error.end))


class FileInUse(PermissionError):
    """A file may not be replaced, as on Windows while a spreadsheet has it open.

    Its `filename2` is the file beside it that has the new content.
    """

    def __str__(self) -> str:
        return (
            f"cannot replace {self.filename}, which is read-only or open in another program; "
            f"the new content is in {self.filename2}"
        )


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path with `~` expanded. Unlike `Path.expanduser`, it takes `~draft.toml` as a name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(path: str | os.PathLike[str], content: bytes | str | Iterable[str]) -> None:
    """Replace `path` with `content` (text as UTF-8, whole or in pieces) in one step."""
    with open_atomically(path) as file:
        for piece in [content] if isinstance(content, bytes | str) else content:
            file.write(piece.encode() if isinstance(piece, str) else piece)


@contextlib.contextmanager
def open_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new binary file, which replaces `path` in one step if the block ends without an error.

    Raises:
        FileInUse: The old file may not be replaced. The new one is kept beside it, with `.new` in
            its name, until this process writes `path` again.
        OSError: The file cannot be written.
    """
    path = user_path(path)
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        if isinstance(error, FileInUse) or error.filename not in (None, str(partial)):
            raise  # It names its own file.
        raise OSError(error.errno, f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    spare = path.with_name(f"{path.stem}.new-{_MARK}{path.suffix}")
    for wait in (0, *_WAITS):
        time.sleep(wait)
        with contextlib.suppress(PermissionError):
            partial.replace(path)
            break
    else:
        partial.replace(spare)
        raise FileInUse(errno.EACCES, "in use", str(path), None, str(spare))
    with contextlib.suppress(OSError):
        spare.unlink()


def decode_text(content: bytes, source: object, error: type[Exception] = InputError) -> str:
    """A user's text: UTF-8, or what its byte-order mark says. Nothing else is guessed.

    Args:
        content: The whole of a file or an upload.
        source: What a refusal calls it, such as its path.
        error: What a refusal raises.
    """
    return check_decoded(content.decode(_encoding(content), _AS_NUL), source, error)


def open_text(binary: io.BufferedReader) -> TextIO:
    """As `decode_text`, for a file that is read in parts. Pass each through `check_decoded`."""
    return io.TextIOWrapper(binary, _encoding(binary.peek(4)), _AS_NUL)


def check_decoded(text: str, source: object, error: type[Exception] = InputError) -> str:
    """The text, unless some of its bytes did not decode."""
    if (index := text.find("\0")) >= 0:
        line = f", line {text.count(chr(10), 0, index) + 1}" if "\n" in text.rstrip() else ""
        raise error(f"{source}{line}: this is not UTF-8 text; save it as UTF-8")
    return text


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
