"""Taking a job, and the files that its bots were seen to need, to a machine with another disk.

The files keep their places relative to each other and to the working folder, under a new root.
"""

import dataclasses
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sequence_agents.bots.loading.user_files import is_library
from sequence_agents.workers.job import Job
from sequence_agents.workers.watching import Seen
from sequence_agents.workers.worker import Worker
from sequence_env.errors import InputError
from sequence_env.support.files import user_path

MOST_BYTES = 2**30


@dataclass(frozen=True)
class Parcel:
    """What `pack` gives. Its paths are those under the root."""

    job: Job
    files: dict[str, bytes]
    folders: set[str]  # which must exist, even if they are empty
    places: dict[str, str]  # of the absolute paths that the bots name
    working_folder: str
    imports: list[str]

    def unpack(self, root: Path) -> None:
        for folder in self.folders:
            (root / folder).mkdir(parents=True, exist_ok=True)
        for place, content in self.files.items():
            (root / place).write_bytes(content)
            (root / place).chmod(0o700)  # A bot may run one of them.

    def worker(self, root: Path) -> Worker:
        """One that does the job with the files that were unpacked there."""

        def move(text: str) -> str:
            return str(root / self.places[text]) if text in self.places else text

        entrants = tuple(entrant.moved(move) for entrant in self.job.entrants)
        job = dataclasses.replace(self.job, entrants=entrants)
        return Worker(job, root / self.working_folder, [root / place for place in self.imports])


def pack(job: Job, seen: Iterable[Seen], extra: Iterable[str | os.PathLike[str]] = ()) -> Parcel:
    """Read what the bots were seen to read, and the `extra` files and folders.

    Raises:
        InputError: One of `extra` is missing, or it all comes to over 1 GiB.
    """
    paths, folders = set(job.named_paths), {Path.cwd()}
    for read, written, given in seen:
        paths.update(path for path in map(_absolute, read) if not is_library(path))
        paths.update(path for name in given for path in _absolute(name).rglob("[!.]*"))
        folders.update(_absolute(name).parent for name in written)
    for path in map(_absolute, map(user_path, extra)):
        if not path.exists():
            raise InputError(f"cannot send {path}: there is no such file or folder")
        paths.update([path, *path.rglob("*")])
    sizes = {path: path.stat().st_size for path in paths if path.is_file()}
    if sum(sizes.values()) > MOST_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(f"the bots' files are over 1 GiB, too much to send; see {largest}")
    folders.update(path.parent if path in sizes else path for path in paths if path.exists())
    imports = [path for path in map(_absolute, sys.path) if not is_library(path)]
    return Parcel(
        job.packed(),
        {_place(path): path.read_bytes() for path in sizes},
        set(map(_place, folders)),
        {str(path): _place(path) for path in job.named_paths},
        _place(Path.cwd()),
        list(map(_place, imports)),
    )


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (A link keeps the name that the bot knows.)


def _place(path: Path) -> str:
    drive = "".join(filter(str.isalnum, path.drive)) or "disk"
    return "/".join([drive, *_absolute(path).parts[1:]])
