"""What LLVM does with a kernel's IR.

Numba makes machine code of every function, and again inside each caller. Here a callee stays as IR.
An entry gathers all that it reaches, and is optimised and assembled once.
"""

from collections import Counter
from functools import cached_property
from typing import Any

from llvmlite import ir

from sequence_env.core.compiler.internals import JITCodeLibrary

_OK = ir.IntType(32)(0)  # what a function returns unless it raises
# Vectors of 64 bytes slow a Xeon's whole core by a fifth for a while, Python included, which only a
# network's floats repay. With this, LLVM splits the others in two on such CPUs alone.
_VECTOR_CAP = '"min-legal-vector-width"="256"'


class CalleeLibrary(JITCodeLibrary):
    may_raise = False

    def add_ir_module(self, module: Any) -> None:
        defined = [function for function in module.functions if function.blocks]
        ends = (block.terminator for function in defined for block in function.blocks)
        self.may_raise |= any(type(end) is ir.Ret and end.return_value != _OK for end in ends)
        self._source, self._kernel = module, defined[0]
        if "x float>" not in str(module):
            for function in defined:
                set.add(function.attributes, _VECTOR_CAP)  # Its own `add` takes only bare words.
        super().add_ir_module(module)

    @cached_property
    def as_inlined(self) -> "CalleeLibrary":
        self._kernel.attributes.add("alwaysinline")
        library = CalleeLibrary(self.codegen, self.name)
        library.add_ir_module(self._source)
        return library

    def _optimize_functions(self, module: Any) -> None:
        pass

    def finalize(self) -> None:
        self._finalized = True


class RareLibrary(CalleeLibrary):
    """LLVM would unroll it into each of its callers, which takes seconds and crowds their code."""

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
                function.attributes.add("optsize")
                function.attributes.add("cold")
        super().add_ir_module(module)


class EntryLibrary(CalleeLibrary):
    has_constant = False
    _linking_libraries: list[Any]  # one for each call

    def finalize(self) -> None:
        calls = Counter(self._linking_libraries)
        reached = self._linking_libraries = list(calls)
        for library in reached:
            if type(library) in (CalleeLibrary, RareLibrary):  # Any other holds its callees.
                reached += dict.fromkeys(k for k in library._linking_libraries if k not in calls)
                calls.update(library._linking_libraries)
        # LLVM inlines a kernel with one caller anyway, but optimises it both before and after.
        # That takes half as long again, and pays only where a `Constant` lets loops unroll.
        for index, library in enumerate(reached):
            if calls[library] == 1 and type(library) is CalleeLibrary and not self.has_constant:
                reached[index] = library.as_inlined
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        # Its callees become its own, so that a `Constant` reaches those that are not inlined.
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        made = self._codegen._module_pass_manager()
        passes, *builder = made if isinstance(made, tuple) else [made]  # a pair from Numba 0.62
        passes.run(self._final_module, *builder)
