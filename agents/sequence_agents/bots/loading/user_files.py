"""Importing a user's Python file where it lies, and telling users' files from libraries'."""

import hashlib
import importlib
import sys
import sysconfig
import threading
import traceback
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import sequence_env
from sequence_env.errors import InputError

_LIBRARIES = (
    Path(sysconfig.get_path("stdlib")),
    Path(sequence_env.__file__).parent,
    Path(__file__).parents[2],
)
_IMPORTING = threading.RLock()  # The page loads bots on threads.
_imported: dict[Path, tuple[bytes, ModuleType]] = {}  # each file's source, and its module
_brought: dict[str, ModuleType] = {}  # what the latest file put into `sys.modules` from its folder


def is_library(place: str | Path) -> bool:
    """Whether a path lies in Python, in this package, or among the installed packages."""
    path = Path(place)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_installed or any(map(path.is_relative_to, _LIBRARIES))


def import_file(path: Path) -> ModuleType:
    """Run the file once, or again if it was edited. It can import the modules beside it."""
    path = path.resolve()
    with _IMPORTING:
        source = path.read_bytes()
        if path not in _imported or _imported[path][0] != source:
            _imported[path] = source, _run(path, source)
        return _imported[path][1]


def forget_files() -> None:
    """Have the next import of each file run it again, and so read its data again."""
    _imported.clear()


def prefer_folder(home: Path) -> None:
    """In a bot's own process, keep the caller's `helper.py` from hiding the one beside the bot."""
    places = (place for place, folder in enumerate(sys.path) if not is_library(folder))
    names = {
        path.relative_to(home).parts[0]
        for path in (*home.glob("*.py"), *home.glob("*/__init__.py"))
    }
    for place in places:
        if any(Path(sys.path[place], name).exists() for name in names):
            sys.path.insert(place, str(home))
            return


def describe_error(error: BaseException, path: Path) -> str:
    """An error in one line, with the last line of the user's file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")


def _run(path: Path, source: bytes) -> ModuleType:
    while _brought:  # So that `old/bot.py` and `new/bot.py` each import their own `model.py`.
        name, module = _brought.popitem()
        if sys.modules.get(name) is module:
            del sys.modules[name]
    importlib.invalidate_caches()
    name, folder, before = _module_name(path), str(path.parent), set(sys.modules)
    spec = spec_from_file_location(name, path.with_suffix(".py"))
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    module.__file__ = str(path)
    sys.path.insert(0, folder)
    try:
        # Compiled here, because cached bytecode misses an edit made within the same second.
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(f"cannot import {path}: {describe_error(error, path)}") from error
    finally:
        # From now on last, so that the folder's files hide no library.
        if folder in sys.path:
            sys.path.remove(folder)
        if folder not in sys.path:
            sys.path.append(folder)
        for new in sys.modules.keys() - before:
            file = vars(sys.modules[new]).get("__file__") if sys.modules[new] else None
            if file and file.startswith(folder) and not is_library(file):
                _brought[new] = sys.modules[new]
    return module


def _module_name(path: Path) -> str:
    """The file's own name where that is free, as a process that the bot spawns imports it so."""
    if "." not in path.stem and path.stem not in sys.modules:
        found = find_spec(path.stem)
        if not (found and found.origin) or Path(found.origin).resolve() == path:
            return path.stem
    return f"sequence_bot_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
