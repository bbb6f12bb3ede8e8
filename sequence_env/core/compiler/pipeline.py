"""The compilers that Numba is given for kernels: our translation, or else its own passes."""

import ast
import builtins
import linecache
import logging
from functools import cache, cached_property
from types import CodeType
from typing import Any

import numba
from numba import core, types
from numba.extending import models, register_model

from sequence_env.core.compiler.constants import ConstantType
from sequence_env.core.compiler.internals import Compiler
from sequence_env.core.compiler.libraries import CalleeLibrary, EntryLibrary, RareLibrary
from sequence_env.core.compiler.translation import Translator, Value

_log = logging.getLogger(__name__)


@cache
def _definitions(path: str) -> dict[CodeType, ast.FunctionDef]:
    """A file's functions by their bytecode, so that one edited since its import is not found."""
    tree = ast.parse("".join(linecache.getlines(path)))
    statements, codes = list(tree.body), [compile(tree, path, "exec", dont_inherit=True)]
    for statement in statements:
        statements += statement.body if isinstance(statement, ast.FunctionDef) else []
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    functions = (node for node in statements if isinstance(node, ast.FunctionDef))
    by_start = {
        (f.name, min([f.lineno, *(k.lineno for k in f.decorator_list)])): f for f in functions
    }
    return {k: node for k in codes if (node := by_start.get((k.co_name, k.co_firstlineno)))}


def _outer_names(function: Any) -> dict[str, Any]:
    code, cells = function.__code__, (cell.cell_contents for cell in function.__closure__ or ())
    names = vars(builtins) | function.__globals__ | dict(zip(code.co_freevars, cells, strict=True))
    return {name: names[name] for name in names.keys() - code.co_varnames}


class CalleeCompiler(Compiler):
    library = CalleeLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = self.library is not EntryLibrary
        try:
            with core.targetconfig.ConfigStack().enter(self.state.flags):
                return self._translate(function, self._new_library())
        except Exception:  # Numba either knows more of Python, or says what is wrong.
            _log.info("%s needs Numba's own passes", function.__qualname__, exc_info=True)
        self.state.library = self._new_library()
        return super().compile_extra(function)

    def _new_library(self) -> Any:
        library = self.library(self.state.targetctx.codegen(), "kernel")
        library.enable_object_caching()
        return library

    def _translate(self, function: Any, library: Any) -> Any:
        if any(isinstance(kind, types.Omitted) for kind in self.state.args):
            raise NotImplementedError("Python has left out an argument")
        tree = _definitions(function.__code__.co_filename)[function.__code__]
        context, kinds = self.state.targetctx, tuple(self.state.args)
        calls, identity = context.call_conv, core.bytecode.FunctionIdentity.from_function(function)
        described = core.funcdesc.PythonFunctionDescriptor(
            native=True,
            modname=identity.modname,
            qualname=identity.func_qualname,
            unique_name=identity.unique_name,
            uid=identity.unique_id,
            args=identity.arg_names,
            argtypes=kinds,
            restype=types.none,
            inline=self.state.flags.forceinline,
            **dict.fromkeys(("doc", "kws", "typemap", "calltypes")),
        )
        module = library.create_ir_module(identity.unique_name)
        target = context.declare_function(module, described)
        translator = Translator(context, target, _outer_names(function))
        builder = translator.builder
        given = map(Value, kinds, calls.decode_arguments(builder, kinds, target))
        with context.push_code_library(library):
            result = translator.function(tree, dict(zip(identity.arg_names, given, strict=True)))
        # The result goes where the first argument points, and only now is its type known.
        returned = described.restype = types.unliteral(result.type)
        target.ftype = calls.get_function_type(returned, kinds)
        target.type, target.args[0].type = target.ftype.as_pointer(), target.ftype.args[0]
        calls.return_value(builder, context.get_return_value(builder, returned, result.code))
        return core.compiler.compile_result(
            typing_context=self.state.typingctx,
            target_context=context,
            library=library,
            fndesc=described,
            signature=returned(*kinds),
            objectmode=False,
            lifted=(),
            reload_init=[],
            metadata={},
            **self._finish(module, library, described),
        )

    def _finish(self, module: Any, library: Any, described: Any) -> dict[str, Any]:
        library.add_ir_module(module)
        return {}


class RareCompiler(CalleeCompiler):
    library = RareLibrary


class EntryCompiler(CalleeCompiler):
    library = EntryLibrary

    def _finish(self, module: Any, library: Any, described: Any) -> dict[str, Any]:
        """Make machine code that Python can call."""
        context = self.state.targetctx
        environment = core.environment.Environment.from_fndesc(described)
        library.has_constant = any(isinstance(kind, ConstantType) for kind in described.argtypes)
        context.declare_env_global(module, described.env_name)
        context.post_lowering(module, library)
        library.add_ir_module(module)
        with context.push_code_library(library):
            context.create_cpython_wrapper(library, described, environment, None, release_gil=True)
        entry_point = context.get_executable(library, described, environment)
        context.insert_user_function(entry_point, described, [library])
        return {"entry_point": entry_point, "environment": environment}


class Callee(types.Callable, types.Dummy):
    """The type of a kernel that only others call. It is compiled when a call to it is typed."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._signatures: dict[tuple[Any, ...], Any] = {}
        self._is_compiling = False
        super().__init__(f"kernel {function.__qualname__}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Callee, (self._function, self._options)

    @property
    def key(self) -> Any:
        return self._function, self._options["pipeline_class"], self._options.get("forceinline")

    @cached_property
    def _dispatcher(self) -> Any:
        return numba.njit(**self._options)(self._function)

    def get_call_type(self, context: Any, args: Any, keywords: Any) -> Any:
        names, args = self._dispatcher.fold_argument_types(args, keywords)
        # Numba would compile another copy for each constant or default that it is called with.
        args = (numba.typeof(k.value) if isinstance(k, types.Omitted) else k for k in args)
        args = tuple(map(types.unliteral, args))
        if args not in self._signatures:
            self._signatures[args] = self._compile(args).replace(pysig=names)
        return self._signatures[args]

    def _compile(self, args: tuple[Any, ...]) -> Any:
        if self._is_compiling:
            raise numba.TypingError(f"the {self} calls itself, which no kernel may")
        self._is_compiling = True
        try:
            done = self._dispatcher._compiler.compile(args, None)
        finally:
            self._is_compiling = False

        def call(context: Any, builder: Any, sig: Any, values: Any) -> Any:
            context.add_linking_libs([done.library])
            if done.library.may_raise:
                return context.call_internal(builder, done.fndesc, sig, values)
            return context.call_internal_no_propagate(builder, done.fndesc, sig, values)[1]

        self._dispatcher.targetctx.insert_func_defn([(call, (self, args), args)])
        return done.signature

    def get_call_signatures(self) -> Any:
        return list(self._signatures.values()), True

    def get_impl_key(self, sig: Any) -> Any:
        return self, sig.args


register_model(Callee)(models.OpaqueModel)
