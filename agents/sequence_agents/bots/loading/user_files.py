"""Importing a user's Python file where it lies."""

import hashlib
import importlib
import sys
import threading
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from sequence_env.errors import InputError

_folders: set[Path] = set()
_IMPORTING = threading.RLock()  # A Dask worker runs tasks on threads.


def import_file(path: Path) -> ModuleType:
    """Run the file once, or again if it was edited. It can import the modules beside it."""
    with _IMPORTING:
        return _import_file(path.resolve())


def _import_file(path: Path) -> ModuleType:
    source = path.read_bytes()
    name = f"sequence_bot_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path.with_suffix(".py"))
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    module.__file__ = str(path)
    _forget_namesakes(path.parent)
    _folders.add(path.parent)
    folder = str(path.parent)
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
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
    return module


def _forget_namesakes(folder: Path) -> None:
    """Let `old/bot.py` and `new/bot.py` each import its own `model.py`."""
    others = _folders - {folder}
    here = {path.name.removesuffix(".py") for path in folder.glob("*")} - {"__main__"}
    for name, module in sys.modules.copy().items() if others else []:
        top = name.partition(".")[0]
        if top not in here:
            continue
        places = [getattr(module, "__file__", None), *getattr(module, "__path__", [])]
        homes = [other / leaf for other in others for leaf in (top, f"{top}.py")]
        if any(Path(place).is_relative_to(home) for place in places if place for home in homes):
            del sys.modules[name]


def describe_error(error: BaseException, path: Path) -> str:
    """An error in one line, with the last line of the user's file that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")
