"""Which files a bot's process really opens and imports."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec, source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.bots.loading.user_files import is_library

UNSTEADY = "changed as it was read"  # in place of a digest
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", sys.prefix, sys.base_prefix)
_COMPILED = (".pyc", ".nbi", ".nbc")
_EVENTS = {"open", "import", "os.rename", "os.remove"}
_EVENTS |= {"sqlite3.connect", "ctypes.dlopen", "subprocess.Popen", "os.system", "os.fork"}
_OBJECTS_A_TYPE = 4

# Who hears of an event: the watcher of the call under way, or else that of the whole process.
current: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_of_process: list[Watcher] = []


class Seen(NamedTuple):
    """A bot's files, by their paths from the working folder."""

    read: dict[str, str]  # with the SHA-256 of each
    written: set[str]
    folders: set[str]  # that it named to a library, or in its settings

    @staticmethod
    def nothing() -> Seen:
        return Seen({}, set(), set())

    def add(self, other: Seen) -> None:
        for name, digest in other.read.items():
            self.read[name] = digest if self.read.get(name, digest) == digest else UNSTEADY
        self.written.update(other.written)
        self.folders.update(other.folders)


def file_digest(path: Path) -> str | None:
    """The file's SHA-256, in hexadecimal; None if there is no such file."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def relative(path: Path, start: Path) -> str:
    """The way from `start` to the path, if they are on one drive."""
    return Path(os.path.relpath(path, start) if path.drive == start.drive else path).as_posix()


class Watcher:
    """Notes an entrant's own files. Those of Python, the libraries and the system do not count."""

    def __init__(self, entrant: Entrant) -> None:
        self._start = Path.cwd()
        self._homes = [self._start, *([entrant.file.parent] if entrant.file else [])]
        self._package: list[str] = []  # An installed bot's own package is no mere library.
        if (recipe := entrant.recipe) and recipe.origin == "package":
            top = recipe.place.partition(".")[0]
            if top not in ("sequence_agents", "sequence_env", "__main__") and (
                spec := find_spec(top)
            ):
                self._package = list(spec.submodule_search_locations or filter(None, [spec.origin]))
        self._folders: set[str] = set()
        self._opened: dict[str, Any] = {}  # since the last report, with each one's stamp
        self._writable: dict[str, Any] = {}  # which are written if their stamps change
        self._written: set[str] = set()
        self._outputs: set[str] = set()  # those of the written that have been reported
        self._stamps: dict[str, Any] = {}  # of what has been reported
        self._mapped: set[str] = set()  # before it began to load
        self._objects: dict[type, set[int]] = {}
        self._is_busy = self._has_children = False
        if not entrant.is_built_in:
            _listen()

    def note(self, paths: Iterable[Path]) -> None:
        """Take these as read, as a library may open them without Python's knowledge."""
        for path in paths:
            self._reads(str(path), may_be_folder=True)

    def watch_process(self) -> None:
        """From now on, whatever any thread of this process opens is the bot's."""
        _of_process.append(self)

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Also note the paths that the user's code gives to libraries, at a cost in time.

        safetensors and ONNX Runtime open files without Python's knowledge.
        """
        token, profiler = current.set(self), sys.getprofile()
        self._mapped, self._objects = _mapped_files(), {}
        sys.setprofile(profiler or self._hear_call)  # A profiler keeps its place.
        try:
            yield
        finally:
            if profiler is None and sys.getprofile() == self._hear_call:
                sys.setprofile(None)
            current.reset(token)

    def report(self) -> Seen:
        """What is new since the last report. Only now are files hashed, off the bot's clock."""
        self._is_busy = True
        opened, self._opened = self._opened, {}
        for file, stamp in self._writable.copy().items():
            logs = filter(None, map(_stamp, (f"{file}-wal", f"{file}-journal")))  # SQLite's
            if _stamp(file) != stamp or any(size for _, size, _ in logs):
                self._written.add(file)
        for file, stamp in opened.items():
            # A file that is gone was temporary, and one that changes may be a child's answer.
            has_changed = {_stamp(file), self._stamps.get(file, stamp)} != {stamp}
            if not _stamp(file) or (self._has_children and has_changed):
                self._written.add(file)
        written, self._written = self._written - self._outputs, set()
        self._outputs |= written
        seen = Seen({}, set(filter(None, map(self._name, written))), self._folders)
        for file, stamp in opened.items():
            is_new = file not in self._outputs and self._stamps.get(file) != stamp
            self._stamps[file] = stamp
            if is_new and stamp[1] and (name := self._name(file)):
                digest = file_digest(Path(file))
                seen.read[name] = digest if digest and _stamp(file) == stamp else UNSTEADY
        self._is_busy, self._folders = False, set()
        return seen

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Of an audit event."""
        if self._is_busy:
            return
        self._has_children |= event in ("subprocess.Popen", "os.system", "os.fork")
        if event in ("os.system", "os.fork"):
            return
        if event == "subprocess.Popen":
            words = arguments[1] if isinstance(arguments[1], list | tuple) else [arguments[1]]
            paths, mode = [arguments[0], *words], os.O_RDWR
        elif event == "open":
            is_new = arguments[2] & (os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_EXCL)
            paths, mode = [arguments[0]], os.O_WRONLY if is_new else arguments[2] & os.O_RDWR
        elif event == "import":  # Only a compiled module has its path here; others are opened.
            paths, mode = [arguments[1]], os.O_RDONLY
        elif event.startswith("os."):
            paths, mode = list(arguments[:2]), os.O_WRONLY
        else:
            paths, mode = [arguments[0]], os.O_RDWR
        for path in filter(None, map(_text, paths)):
            if event == "sqlite3.connect" and path.startswith("file:"):
                path = path.removeprefix("file:").partition("?")[0]
            if path.endswith(".pyc") and mode == os.O_RDONLY:
                with contextlib.suppress(ValueError):
                    path = source_from_cache(path)
            file = os.path.abspath(path)  # noqa: PTH100
            if mode == os.O_WRONLY or (mode == os.O_RDWR and not _stamp(file)):
                self._written.add(file)
                continue
            self._reads(file)
            if mode == os.O_RDWR:
                self._writable.setdefault(file, _stamp(file))

    def _hear_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "call" and frame.f_back and _is_users(frame.f_back.f_code.co_filename):
            code = frame.f_code
            if "-packages" in code.co_filename or code.co_name == "__fspath__":
                for path in filter(None, map(_text, list(frame.f_locals.values()))):
                    self._reads(path, may_be_folder=code.co_name != "__fspath__")
        elif event == "c_call" and _is_users(frame.f_code.co_filename):
            # A compiled library's object, such as `safe_open`'s, may hold a file in memory.
            owner = getattr(function, "__self__", None)
            met = self._objects.setdefault(type(owner), set())
            if len(met) < _OBJECTS_A_TYPE and id(owner) not in met:
                met.add(id(owner))
                self._is_busy = True
                self.note(map(Path, _mapped_files() - self._mapped))
                self._is_busy = False

    def _reads(self, path: str, *, may_be_folder: bool = False) -> None:
        file = os.path.abspath(path)  # noqa: PTH100 (Links are not followed.)
        if stamp := _stamp(file):
            self._opened.setdefault(file, stamp)
        elif may_be_folder and os.path.isdir(file) and not self._lives_in(file):  # noqa: PTH112
            self._folders.update(filter(None, [self._name(file)]))

    def _name(self, file: str) -> str | None:
        """None for a file that is not the bot's own."""
        path, home = Path(file), Path(os.path.expanduser("~"))  # noqa: PTH111
        if "__pycache__" in path.parts or path.suffix in _COMPILED:
            return None
        if not any(map(path.is_relative_to, self._package)):
            # The home folder's hidden ones hold caches and credentials.
            hidden = [up for up in (path, *path.parents) if up.parent == home and up.name[0] == "."]
            roots = [root for root in (*map(Path, _SYSTEM), *hidden) if path.is_relative_to(root)]
            if is_library(path) or any(not self._lives_in(root) for root in roots):
                return None
        return relative(path, self._start)

    def _lives_in(self, folder: str | Path) -> bool:
        return any(home.is_relative_to(folder) for home in self._homes)


@cache
def _is_users(filename: str) -> bool:
    return filename[0] != "<" and not is_library(filename)


def _mapped_files() -> set[str]:
    """Those that Linux says this process has in memory."""
    maps = Path("/proc/self/maps")
    lines = os.fsdecode(maps.read_bytes()).splitlines() if maps.exists() else []
    return {line[line.index("/") :] for line in lines if "/" in line}


def _text(path: Any) -> str | None:
    return os.fsdecode(path) if isinstance(path, str | Path) and len(str(path)) < 4096 else None


def _stamp(file: str) -> tuple[int, int, int] | None:
    """What changes when a file does. None for anything but a file."""
    if not os.path.isfile(file):  # noqa: PTH113 (this one never raises)
        return None
    with contextlib.suppress(OSError):
        status = os.stat(file)  # noqa: PTH116
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


@cache
def _listen() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and (watcher := current.get() or next(iter(_of_process), None)):
            watcher.hear(event, arguments)

    sys.addaudithook(hook)
