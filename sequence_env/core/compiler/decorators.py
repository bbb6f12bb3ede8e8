"""The decorators that compile kernels."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba

from sequence_env.core.compiler.internals import ADVICE, IS_TESTED, Compiler, JITCodeLibrary
from sequence_env.core.compiler.notice import announce_compiling
from sequence_env.errors import InputError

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


class _EntryCompiler(Compiler):
    """It runs only for code that is not in the cache."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        announce_compiling()
        try:
            return super().compile_extra(function)
        except Exception as error:
            if not IS_TESTED:
                error.add_note(ADVICE)
            raise


_CALLEE = _OPTIONS | {
    "no_cpython_wrapper": True,
    "pipeline_class": _CalleeCompiler if IS_TESTED else Compiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(**_CALLEE)(function))


def inlined(function: Function) -> Function:
    """Compile a small or hot kernel into each of its callers."""
    return cast(Function, numba.njit(forceinline=True, **_CALLEE)(function))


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
    raise InputError(
        "NUMBA_DISABLE_JIT is set, but the kernels of sequence-env only run compiled. Unset it; "
        "to look for a bad index, set NUMBA_BOUNDSCHECK=1"
    )
