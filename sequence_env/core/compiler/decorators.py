"""The decorators that compile kernels."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from sequence_env.core.compiler.cache import SourceKeyedCache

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
    """Compile a kernel that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    # With no writable folder or no sources, every process compiles for itself.
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = SourceKeyedCache(function)
    return cast(Function, dispatcher)
