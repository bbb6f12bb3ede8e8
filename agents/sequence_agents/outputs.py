"""What a command may write over: nothing, an empty file, or an earlier output of the same kind."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from sequence_env.errors import InputError
from sequence_env.support.files import user_path

PathLike: TypeAlias = str | os.PathLike[str]

# How each kind of output begins, in every release.
KINDS = {
    "result": rb'\{\s*"format":\s*"sequence-env tournament"',
    "CSV of a result": rb"bot,opponent,[\w,]*sequence_env,format_version",
    "report": rb"<!doctype html>.*<title>Sequence tournament",
    "file of records": rb'\{"format":"sequence-env record"',
    "record": rb'\{\s+"format":\s*"sequence-env record"',
    "file of arrays": rb"PK\x03\x04.{22}\x10\x00\x14\x00observations\.npy",
    "file of weights": rb'.{8}\{"__metadata__":\{"sequence_env":"[^}]*?network',
    "journal": rb"SQLite format 3\x00",
    "benchmark": rb'\{\s*"format":\s*\d+,\s*"machine":',
    "benchmark's chart": rb"\x89PNG.{12}\x00\x00\x03\x70\x00\x00\x01\xe4.*Matplotlib",  # 880 x 484
}
_START_BYTES = 4096


def as_path(path: PathLike) -> Path:
    if not os.fspath(path):
        raise InputError("an output path is empty")
    path = user_path(path)
    return path.resolve() if path.is_symlink() else path  # A link stays, and its file is replaced.


def check_outputs(
    outputs: Iterable[tuple[str, Path]],
    inputs: Iterable[PathLike] = (),
    coming: Path | None = None,
) -> None:
    """Refuse, before any work, an output that cannot be written or that would destroy a file.

    Args:
        outputs: Each one's key in `KINDS`, and its path.
        inputs: Files that no output may be, whatever they hold.
        coming: A folder that is about to be made, if it does not exist.
    """
    taken = {user_path(path).resolve(): "one of the command's inputs" for path in inputs}
    for kind, path in outputs:
        if use := taken.get(path.resolve()):
            raise InputError(f"cannot write {path}: it is {use}")
        taken[path.resolve()] = "named for two outputs"
        if path.exists():
            _check_replaceable(kind, path)
        if coming and not coming.exists() and path.parent.resolve() == coming.resolve():
            continue
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        try:
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


def _check_replaceable(kind: str, path: Path) -> None:
    if not path.is_file():
        raise InputError(f"cannot write {path}: it is not a file")
    if not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if start and not re.match(KINDS[kind], start, re.DOTALL):
        raise InputError(
            f"cannot write {path}: it holds something other than an earlier {kind}; "
            "name another file, or delete that one"
        )
