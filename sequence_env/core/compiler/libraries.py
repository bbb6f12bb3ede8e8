"""What LLVM does with a kernel's IR.

Numba makes machine code of every function, and again inside each caller. Here a callee stays as IR.
An entry gathers all that it reaches, and is optimised and assembled once.
"""

from collections import Counter
from typing import Any

from llvmlite import ir

from sequence_env.core.compiler.internals import JITCodeLibrary

_OK = ir.IntType(32)(0)  # what a function returns unless it raises


class CalleeLibrary(JITCodeLibrary):
    may_raise, kernel = False, ""

    def add_ir_module(self, module: Any) -> None:
        ends = (block.terminator for function in module.functions for block in function.blocks)
        self.kernel = next(function.name for function in module.functions if function.blocks)
        self.may_raise |= any(type(end) is ir.Ret and end.return_value != _OK for end in ends)
        super().add_ir_module(module)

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
    def finalize(self) -> None:
        calls = Counter(self._linking_libraries)
        for library in (reached := list(calls)):
            if isinstance(library, CalleeLibrary):
                reached += dict.fromkeys(k for k in library._linking_libraries if k not in calls)
                calls.update(library._linking_libraries)
        self._linking_libraries = reached
        self._called_once = {k.kernel for k in reached if type(k) is CalleeLibrary and calls[k] == 1}
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        # Its callees become its own, so that a `Constant` reaches those that are not inlined.
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
            if function.name in self._called_once:
                # LLVM would inline it anyway, but optimise it both before and after.
                function.add_function_attribute("alwaysinline")
        made = self._codegen._module_pass_manager()
        passes, *builder = made if isinstance(made, tuple) else [made]  # a pair from Numba 0.62
        passes.run(self._final_module, *builder)
