"""Digests that tell whether a bot is still the same one."""

import ast
import contextlib
import dis
import hashlib
import inspect
import os
import sys
import sysconfig
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sequence_agents.bots.loading.needed_files import named_files

_CHANGING_METHODS = {"append", "extend", "add", "update", "setdefault", "pop", "clear", "write"}


def file_digest(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def object_digest(bot: Any) -> str:
    """A digest of a class, function or object from the caller's own program.

    It covers the code, the values that this uses and the files that it names. It leaves out
    installed libraries, and the variables that the code itself changes, such as a count of calls.
    A pickle would not do: it differs from run to run.
    """
    walk = _Walk()
    digest = hashlib.sha256()
    for part in walk.parts(bot):
        digest.update(hashlib.sha256(part.encode(errors="replace")).digest())
    for path in named_files(walk.trees, walk.texts).deciding:
        digest.update(file_digest(path).encode())
    return digest.hexdigest()


def is_installed(module: ModuleType | None) -> bool:
    """Whether a module is Python's, ours or a library's, and so not the user's own."""
    top = getattr(module, "__name__", "").partition(".")[0]
    if top in ("sequence_env", "sequence_agents", *sys.builtin_module_names):
        return True
    return is_library(getattr(module, "__file__", None) or "")


def is_library(place: str) -> bool:
    """Whether a path lies in the standard library or among the installed packages."""
    among_packages = not {"site-packages", "dist-packages"}.isdisjoint(Path(place).parts)
    return among_packages or Path(place).is_relative_to(sysconfig.get_path("stdlib"))


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}  # which keeps them alive, so that no id is used twice
        self.trees: dict[Path, ast.Module] = {}  # the code met, by its file
        self.texts: dict[str, str] = {}  # the variables met that may name a file

    def parts(self, thing: Any) -> Iterator[str]:
        if thing is None or isinstance(thing, int | float | complex | str | bytes | os.PathLike):
            yield repr(thing)
        elif isinstance(thing, tuple):
            yield f"{len(thing)} items"
            for item in thing:
                yield from self.parts(item)
        elif id(thing) not in self._seen:
            self._seen[id(thing)] = thing
            yield from self.parts(self._content(thing))

    def _content(self, thing: Any) -> Any:
        if isinstance(thing, list):
            return tuple(thing)
        if isinstance(thing, dict):
            named = {str(key): value for key, value in thing.items()}
            self.texts |= {k: str(v) for k, v in named.items() if isinstance(v, str | os.PathLike)}
            return tuple(thing.items())
        if isinstance(thing, set | frozenset):
            return tuple(sorted(map(object_digest, thing)))
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return thing.dtype.str, thing.shape, hashlib.sha256(thing.tobytes()).hexdigest()
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_consts, thing.co_names
        if isinstance(thing, ModuleType):
            own = {} if is_installed(thing) else vars(thing)
            return thing.__name__, {k: v for k, v in own.items() if not k.startswith("__")}
        if isinstance(thing, type | FunctionType):
            if is_installed(sys.modules.get(thing.__module__)):
                return thing.__qualname__, getattr(thing, "__wrapped__", None)
            return self._class(thing) if isinstance(thing, type) else self._function(thing)
        return self._state(thing)

    def _state(self, thing: Any) -> Any:
        if isinstance(thing, property):
            return thing.fget
        with contextlib.suppress(Exception):  # The object may be anything.
            if hasattr(type(thing), "__torch_function__"):
                return thing.detach().cpu().double().numpy()
            if (function := getattr(thing, "__wrapped__", None)) is not None:  # as by numba.njit
                return function
            recipe = thing.__reduce_ex__(4)
            return recipe if isinstance(recipe, str) else (*recipe[:3], *map(_listed, recipe[3:5]))
        return type(thing)

    def _class(self, kind: type) -> Any:
        methods = (value for value in vars(kind).values() if isinstance(value, FunctionType))
        changed = {name for method in methods for name in _changed_names(method.__code__)}
        names = (name for name, value in vars(kind).items() if name[:2] != "__" or callable(value))
        return kind.__bases__, {name: vars(kind)[name] for name in names if name not in changed}

    def _function(self, function: FunctionType) -> Any:
        code = function.__code__
        with contextlib.suppress(OSError, SyntaxError):
            source = ast.parse(textwrap.dedent(inspect.getsource(code)))
            self.trees.setdefault(
                Path(code.co_filename).absolute(), ast.parse("")
            ).body += source.body
        outside = {
            step.argval: function.__globals__.get(step.argval)
            for inner in _nested(code)
            for step in dis.get_instructions(inner)
            if step.opname == "LOAD_GLOBAL" and step.argval != "__file__"
        }
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # an empty cell
                outside[name] = cell.cell_contents
        changed = set(_changed_names(code))
        used = {name: value for name, value in outside.items() if name not in changed}
        return code, function.__defaults__, function.__kwdefaults__, used


def _listed(items: Any) -> list[Any]:
    return list(items or ())


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _changed_names(code: CodeType) -> Iterator[str]:
    """Those in `name = 1`, `name[0] = 1`, `Class.name = 1` and `name.append(1)`."""
    for inner in _nested(code):
        steps = [step for step in dis.get_instructions(inner) if step.positions]
        for step in steps:
            is_call = step.opname.startswith("LOAD") and step.argval in tuple(_CHANGING_METHODS)
            if is_call or (step.opname.startswith("STORE") and "FAST" not in step.opname):
                target = (other for other in steps if _start(other) == _start(step))
                yield from (other.argval for other in target if isinstance(other.argval, str))


def _start(step: dis.Instruction) -> Any:
    return step.positions and (step.positions.lineno, step.positions.col_offset)
