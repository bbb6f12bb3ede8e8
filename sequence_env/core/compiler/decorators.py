"""The decorators that compile kernels."""

import contextlib
import functools
import gc
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba

from sequence_env.core.compiler.internals import ADVICE, IS_TESTED, Compiler
from sequence_env.core.compiler.notice import announce_compiling
from sequence_env.core.compiler.pipeline import Callee, CalleeCompiler, EntryCompiler, RareCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they run without Numba's reference counting, at twice the speed.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _EntryCompiler(EntryCompiler if IS_TESTED else Compiler):  # type: ignore[misc]
    """It runs only for code that is not in the cache."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        announce_compiling()
        collects = gc.isenabled()
        gc.disable()  # Its passes over Numba's many objects would take a fifth of the time.
        try:
            return super().compile_extra(function)
        except Exception as error:
            if not IS_TESTED:
                error.add_note(ADVICE)
            raise
        finally:
            if collects:
                gc.enable()


def _callee(function: Function, compiler: type, **options: Any) -> Function:
    options |= _OPTIONS | {"no_cpython_wrapper": True}
    if not IS_TESTED:
        return cast(Function, numba.njit(**options)(function))

    @functools.wraps(function)
    def stand_in(*arguments: Any) -> NoReturn:
        raise TypeError(f"only a kernel can call {function.__name__}; Python calls an @entry")

    vars(stand_in)["_numba_type_"] = Callee(function, options | {"pipeline_class": compiler})
    return cast(Function, stand_in)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _callee(function, CalleeCompiler)


def inlined(function: Function) -> Function:
    """Compile a small or hot kernel into each of its callers."""
    return _callee(function, CalleeCompiler, forceinline=True)


def rare(function: Function) -> Function:
    """Compile a kernel that few moves reach, as one small copy outside its callers."""
    return _callee(function, RareCompiler, forceinline=False)  # or it inherits its caller's


def entry(function: Function) -> Function:
    """Compile a kernel that Python calls. It releases the GIL and is cached on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, functools.wraps(function)(lambda *_: _refuse_to_interpret()))
    dispatcher = numba.njit(nogil=True, pipeline_class=_EntryCompiler, **_OPTIONS)(function)
    # With no writable folder, no sources or a cache of another make, each process compiles.
    with contextlib.suppress(RuntimeError, OSError, ImportError, AttributeError, TypeError):
        from sequence_env.core.compiler.cache import SourceKeyedCache

        dispatcher._cache = SourceKeyedCache(function)
    return cast(Function, dispatcher)


def _refuse_to_interpret() -> NoReturn:
    # At the top, it would make an edit to any error message recompile every kernel.
    from sequence_env.errors import InputError

    raise InputError(
        "NUMBA_DISABLE_JIT is set, but the kernels of sequence-env only run compiled. Unset it; "
        "to look for a bad index, set NUMBA_BOUNDSCHECK=1"
    )
