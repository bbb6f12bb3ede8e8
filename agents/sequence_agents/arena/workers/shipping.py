"""Taking a plan, and the files that its bots need, to a machine with another disk.

The files keep their places relative to each other and to the working folder, under a new root.
"""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sequence_agents.arena.entrants import Entrant
from sequence_agents.arena.plan import Plan
from sequence_agents.arena.reports.outputs import PathLike
from sequence_agents.bots.loading.needed_files import absolute, needed_files
from sequence_env.errors import InputError

MOST_BYTES = 2**30


@dataclass(frozen=True)
class Parcel:
    plan: Plan
    files: dict[str, bytes]  # by place under the root
    places: dict[str, str]  # under the root, of the paths that the recipes name
    working_folder: str

    def unpack(self, root: Path) -> tuple[Plan, Path]:
        """The plan with its paths moved under `root`, and the folder to play it in."""
        for place, content in self.files.items():
            (root / place).parent.mkdir(parents=True, exist_ok=True)
            (root / place).write_bytes(content)
        (root / self.working_folder).mkdir(parents=True, exist_ok=True)
        entrants = tuple(self._moved(entrant, root) for entrant in self.plan.entrants)
        return dataclasses.replace(self.plan, entrants=entrants), root / self.working_folder

    def _moved(self, entrant: Entrant, root: Path) -> Entrant:
        def move(text: str) -> str:
            return str(root / self.places[text]) if text in self.places else text

        if (recipe := entrant.recipe) is None:
            return entrant
        settings = {key: move(value) for key, value in recipe.settings.items()}
        recipe = dataclasses.replace(recipe, place=move(recipe.place), settings=settings)
        return dataclasses.replace(entrant, recipe=recipe, digests={})


def pack(plan: Plan, extra: Iterable[PathLike]) -> Parcel:
    recipes = [entrant.recipe for entrant in plan.entrants if entrant.recipe]
    paths = {path for recipe in recipes for path in needed_files(recipe)}
    folders = set()
    for path in map(absolute, extra):
        if not path.exists():
            raise InputError(f"cannot send {path}: there is no such file or folder")
        folders.add(path)
        paths.update(filter(Path.is_file, [path, *path.rglob("*")]))
    sizes = {path: path.stat().st_size for path in paths}
    if sum(sizes.values()) > MOST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(f"the bots' files are over 1 GiB, too much to send; see {largest}")
    named = [text for recipe in recipes for text in (recipe.place, *recipe.settings.values())]
    return Parcel(
        plan.packed(),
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
