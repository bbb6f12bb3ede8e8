"""Taking bots, and the files that they need, to a machine with another disk.

The files keep their places relative to each other and to the working folder, under a new root.
"""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sequence_agents.arena.entrants import Entrant
from sequence_agents.bots.loading.needed_files import absolute, needed_files, split_class
from sequence_env.errors import InputError
from sequence_env.support.files import user_path

MOST_BYTES = 2**30


@dataclass(frozen=True)
class Parcel:
    """What `pack` gives. It can be pickled."""

    entrants: tuple[Entrant, ...]
    files: dict[str, bytes]  # by place under the root
    places: dict[str, str]  # under the root, of the paths that the recipes name
    working_folder: str

    def unpack(self, root: Path) -> tuple[tuple[Entrant, ...], Path]:
        """Write the files under `root`.

        Returns:
            The entrants with their paths moved there, and the folder to play them in.
        """
        for place, content in self.files.items():
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            (root / place).write_bytes(content)
        (root / self.working_folder).mkdir(parents=True, exist_ok=True)
        entrants = tuple(self._moved(entrant, root) for entrant in self.entrants)
        return entrants, root / self.working_folder

    def _moved(self, entrant: Entrant, root: Path) -> Entrant:
        def move(text: str) -> str:
            path, kind = split_class(text)
            return f"{root / self.places[path]}{kind}" if path in self.places else text

        if (recipe := entrant.recipe) is None:
            return entrant
        settings = {key: move(value) for key, value in recipe.settings.items()}
        recipe = dataclasses.replace(recipe, place=move(recipe.place), settings=settings)
        return dataclasses.replace(entrant, recipe=recipe, digests={})


def pack(entrants: Sequence[Entrant], extra: Iterable[str | os.PathLike[str]] = ()) -> Parcel:
    """Read all that these bots need, and the `extra` files and folders.

    Raises:
        InputError: One of `extra` is missing, or it all comes to over 1 GiB.
    """
    recipes = [entrant.recipe for entrant in entrants if entrant.recipe]
    paths = {path for recipe in recipes for path in needed_files(recipe).to_send}
    for path in (absolute(user_path(path)) for path in extra):
        if not path.exists():
            raise InputError(f"cannot send {path}: there is no such file or folder")
        paths.update(filter(Path.is_file, [path, *path.rglob("*")]))
    sizes = {path: path.stat().st_size for path in paths}
    if sum(sizes.values()) > MOST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(f"the bots' files are over 1 GiB, too much to send; see {largest}")
    folders = {folder for path in paths for folder in path.parents} - {*Path.cwd().parents}
    named = [split_class(text)[0] for r in recipes for text in (r.place, *r.settings.values())]
    return Parcel(
        tuple(entrant.packed() for entrant in entrants),
        {_place(path): path.read_bytes() for path in paths},
        {
            text: _place(absolute(text))
            for text in named
            if Path(text).is_absolute() and absolute(text) in paths | folders
        },
        _place(Path.cwd()),
    )


def _place(path: Path) -> str:
    drive = "".join(filter(str.isalnum, path.drive)) or "disk"
    return "/".join([drive, *path.parts[1:]])
