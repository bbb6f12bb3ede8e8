"""The decorators that compile kernels, and a disk cache that cannot go stale."""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they run without Numba's reference counting, at twice the speed.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _CalleeLibrary(JITCodeLibrary):
    """Code that is only ever linked into its callers, which optimise and assemble it anyway.

    Numba would do both for each callee too, and take half as long again over a cold start.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for module, linkage in (
            (self._shared_module, "linkonce_odr"),
            (self._final_module, "available_externally"),  # which emits no machine code
        ):
            for function in module.functions:
                if not function.is_declaration and function.linkage.name != "internal":
                    function.linkage = linkage
        super()._finalize_final_module()


class _CalleeCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _CalleeLibrary(self.state.targetctx.codegen(), "callee")
        return super().define_pipelines()


_CALLEE = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(**_CALLEE)(function))


def inlined(function: Function) -> Function:
    """Compile a small or hot kernel into each of its callers."""
    return cast(Function, numba.njit(forceinline=True, **_CALLEE)(function))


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
            # Numba's own first imports all that it can compile, which finished code never needs.
            compiled = self._load_overload(sig, target_context)
        except Exception:  # A damaged cache file costs one compilation.
            with contextlib.suppress(OSError):
                self.flush()
            return None
        # Two processes that compile different signatures at once can swap their files.
        return compiled if compiled and tuple(compiled.signature.args) == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)
