"""The folder of saved games."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from sequence_env import Game
from sequence_env.errors import InputError
from sequence_env.record import Record, dumps
from sequence_env.support.files import write_atomically


def file_stem(game: Game) -> str:
    """The variant's name, as far as it is safe in a file's name on any system."""
    return "-".join(re.findall("[a-z0-9]+", game.rules.name.lower()))[:40] or "game"


def saved_games(folder: Path) -> list[Path]:
    """The files that `save_under_new_name` wrote there, the newest first."""
    paths = (path for path in folder.glob("*-*.json") if re.search(r"-[0-9]+$", path.stem))
    return sorted(filter(Path.is_file, paths), key=lambda path: -path.stat().st_mtime_ns)


def save_once(folder: Path, names: Iterable[str], text: str) -> Path:
    """Write under the first of the names that is free, unless one has that very text already."""
    if folder.is_file():
        raise InputError(f"cannot save in {folder}: it is a file; start with another --save-folder")
    folder.mkdir(parents=True, exist_ok=True)
    paths, content = (folder / name for name in names), text.encode()
    path = next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content))
    write_atomically(path, content)
    return path


def save_under_new_name(record: Record, folder: Path) -> Path:
    names = (f"{file_stem(record.game)}-{number}.json" for number in itertools.count(1))
    return save_once(folder, names, dumps(record, pretty=True))
