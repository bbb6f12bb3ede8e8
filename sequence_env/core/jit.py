"""The two decorators that compile kernels, and a disk cache that cannot go stale."""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they run without Numba's reference counting, at twice the speed.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small or hot kernel into each of its callers."""
    compile_inline = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compile_inline(function))


def entry(function: Function) -> Function:
    """Compile a kernel that Python calls. It releases the GIL and is cached on disk.

    It may use only the core and its own folder, whose sources are the cache's key.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    # With no writable folder or no sources, every process compiles for itself.
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(Function, dispatcher)


@cache
def source_digest(folder: Path) -> str:
    """A hash of all that decides what a kernel in `folder` compiles to."""
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for path in sorted({*Path(__file__).parent.glob("*.py"), *folder.glob("*.py")}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _SourceKeyedCache(FunctionCache):
    """Numba's own cache looks at one file, and so misses a change in a callee elsewhere."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        digest = source_digest(Path(inspect.getfile(function)).parent)
        self._cache_file = IndexDataCacheFile(
            cache_path=self._cache_path,
            filename_base=f"{self._impl.filename_base}.{digest}",
            source_stamp=digest,
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(sig, target_context)
        except Exception:  # A damaged cache file costs one compilation.
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Two processes that compile different signatures at once can swap their files.
        return compiled if compiled and tuple(compiled.signature.args) == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)
