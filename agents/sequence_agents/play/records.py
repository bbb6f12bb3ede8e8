"""Saving a game under a new name."""

import itertools
import re
from pathlib import Path

from sequence_env import Game
from sequence_env.record import Record, save_game
from sequence_env.support.files import user_path


def file_stem(game: Game) -> str:
    """The variant's name, as far as it is safe in a file's name on any system."""
    return "-".join(re.findall("[a-z0-9]+", game.rules.name.lower()))[:40] or "game"


def save_under_new_name(saved: Game | Record, folder: Path) -> Path:
    game = saved.game if isinstance(saved, Record) else saved
    folder = user_path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"{file_stem(game)}-{number}.json" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    save_game(path, saved)
    return path
