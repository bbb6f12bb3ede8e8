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


class SourceKeyedCache(FunctionCache):
    """Numba's own cache looks at one file, and so misses a change in a callee elsewhere."""

    _cache_file: Any

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        if not isinstance(self._cache_file, IndexDataCacheFile):
            raise TypeError("this Numba would keep to its own index, which can go stale")
        digest = source_digest(function.__module__)
        self._cache_file = IndexDataCacheFile(
            cache_path=self._cache_path,
            filename_base=f"{self._impl.filename_base}.{digest}",
            source_stamp=digest,
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own first imports all that it can compile, which finished code never needs.
        load = self._load_overload if IS_TESTED else super().load_overload
        try:
            compiled = load(sig, target_context)
        except Exception:  # A damaged cache file costs one compilation.
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Two processes that compile different signatures at once can swap their files.
        return compiled if compiled and tuple(compiled.signature.args) == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)
