"""The decorators that compile kernels."""

import contextlib
import functools
import gc
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

import numba

from sequence_env.core.compiler.internals import (
    ADVICE,
    IS_TESTED,
    Compiler,
    JITCodeLibrary,
)
from sequence_env.core.compiler.notice import announce_compiling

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


class _RareLibrary(_CalleeLibrary):
    """LLVM would unroll it into each of its callers, which takes seconds and crowds their code."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
                function.attributes.add("optsize")
                function.attributes.add("cold")
        super().add_ir_module(module)


class _EntryLibrary(JITCodeLibrary):
    """Its callees become its own, so that a `Constant` reaches those that are not inlined."""

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()


class _CalleeCompiler(Compiler):
    library = _CalleeLibrary

    def define_pipelines(self) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), "callee")
        return super().define_pipelines()


class _RareCompiler(_CalleeCompiler):
    library = _RareLibrary


class _EntryCompiler(Compiler):
    """It runs only for code that is not in the cache."""

    def define_pipelines(self) -> Any:
        if IS_TESTED:
            self.state.library = _EntryLibrary(self.state.targetctx.codegen(), "entry")
            self.state.library.enable_object_caching()
        return super().define_pipelines()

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


def _callee(function: Function, compiler: type, **options: bool) -> Function:
    dispatcher = numba.njit(
        no_cpython_wrapper=True,
        pipeline_class=compiler if IS_TESTED else Compiler,
        **_OPTIONS | options,
    )(function)
    if IS_TESTED and not numba.config.DISABLE_JIT:
        # Numba would compile it again for each constant that it is called with.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, keywords: template(
            tuple(map(numba.types.unliteral, types)), keywords
        )
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _callee(function, _CalleeCompiler)


def inlined(function: Function) -> Function:
    """Compile a small or hot kernel into each of its callers."""
    return _callee(function, _CalleeCompiler, forceinline=True)


def rare(function: Function) -> Function:
    """Compile a kernel that few moves reach, as one small copy outside its callers."""
    return _callee(function, _RareCompiler, forceinline=False)  # or it inherits its caller's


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
