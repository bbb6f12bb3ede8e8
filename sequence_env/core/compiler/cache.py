"""A disk cache of compiled kernels that cannot go stale."""

import contextlib
import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from sequence_env.core.compiler.internals import IS_TESTED

# Parsing the sources would add a tenth to a warm start.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*|.*)", re.MULTILINE)


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """A loaded module's source, and every name in its imports that could be a module's."""
    path = getattr(sys.modules[name], "__file__", None)
    if path is None:
        raise OSError(f"{name} has no source")
    source, imported = Path(path).read_bytes().decode(errors="replace"), []
    for home, names in _IMPORT.findall(source):
        home = resolve_name(home, sys.modules[name].__package__) if home else ""
        imported += [home, *(f"{home}.{part}".strip(".") for part in re.findall(r"[\w.]+", names))]
    return source, imported


@cache
def source_digest(module: str) -> str:
    """A hash of a module, and of all that it imports from the core and from its own package."""
    packages, modules = ("sequence_env", module.partition(".")[0]), [module]
    compiler = f"{numba.__version__} {llvmlite.__version__} {numba.config.BOUNDSCHECK}"
    digest = hashlib.sha256(compiler.encode())
    for name in modules:
        source, imported = _read_module(name)
        digest.update(source.encode())
        for other in imported:
            if other.partition(".")[0] in packages and other not in modules:
                modules += [other] if getattr(sys.modules.get(other), "__file__", None) else []
    return digest.hexdigest()[:16]


class _FileForEachKey:
    """Numba numbers a function's files without a lock, so processes that compile at once, for
    different CPUs or signatures, can swap their code. Here each key has files of its own name.
    """

    def __init__(self, folder: str, name: str, digest: str) -> None:
        self._folder, self._name, self._digest = folder, name, digest

    def _files(self, key: Any) -> Any:
        # A key is the signature, the CPU with its features, and a hash of the bytecode.
        mark = hashlib.sha256(f"{self._digest} {key}".encode()).hexdigest()[:20]
        return IndexDataCacheFile(self._folder, f"{self._name}.{mark}", self._digest)

    def load(self, key: Any) -> Any:
        return self._files(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        files = self._files(key)
        files.flush()  # Its index may be damaged.
        files.save(key, data)


class SourceKeyedCache(FunctionCache):
    """Numba's own cache looks at one file, and so misses a change in a callee elsewhere."""

    _cache_file: Any

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        if not isinstance(self._cache_file, IndexDataCacheFile):
            raise TypeError("this Numba would keep to its own index, which can go stale")
        digest = source_digest(function.__module__)
        self._cache_file = _FileForEachKey(self._cache_path, self._impl.filename_base, digest)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own first imports all that it can compile, which finished code never needs.
        load = self._load_overload if IS_TESTED else super().load_overload
        try:
            return load(sig, target_context)
        except Exception:  # A damaged cache file costs one compilation.
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)
