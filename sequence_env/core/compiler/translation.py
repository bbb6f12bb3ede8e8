"""From a kernel's source to LLVM's IR, in one pass over its syntax tree.

Numba gets there from bytecode in some thirty passes, which would be most of a cold start. The
types, and the code for each operation, still come from Numba, so the result is the same. This knows
only what kernels use: on anything else it raises, and Numba's own passes take over.
"""

import ast
import operator
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

from llvmlite import ir
from numba import types

_OPERATORS: dict[type, Any] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul},
    **{ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod},
    **{ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor},
    **{ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.Pow: operator.pow},
    **{ast.USub: operator.neg, ast.Invert: operator.invert, ast.Not: operator.not_},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge},
}
_PREFERS = {min: operator.lt, max: operator.gt}
_RESULT = "<result>"  # as a variable, so that branches merge it like any other


class Value(NamedTuple):
    type: Any  # Numba's
    code: Any  # LLVM's


class Path(NamedTuple):
    """A way through the function so far: a block that is still open, and the variables there."""

    block: Any
    variables: dict[str, Value]


Fork: TypeAlias = tuple[list[Path], list[Path]]  # those on which a condition holds, and the others


@cache
def _signature(typing: Any, function: Any, *arguments: Any) -> Any:
    """Numba tries every overload of an operator, each time that it is asked."""
    return typing.resolve_function_type(function, arguments, {})


class Translator:
    """Fills `target`, an empty LLVM function, with the code of a Python function."""

    def __init__(self, context: Any, target: Any, outer_names: dict[str, Any]) -> None:
        self._context, self._typing, self._outer = context, context.typing_context, outer_names
        self.builder = ir.IRBuilder(target.append_basic_block())
        self._variables: dict[str, Value] = {}
        self._returns: list[Path] = []
        self._breaks: list[Path] = []
        self._continues: list[Path] = []

    def function(self, tree: ast.FunctionDef, arguments: dict[str, Value]) -> Value:
        """Returns the function's result, with `builder` at its end."""
        start = self.builder.append_basic_block()  # The first is for the stack's variables.
        self.builder.branch(start)
        self._block([*tree.body, ast.Return(None)], [Path(start, arguments)])
        self._merge(self._returns)
        return self._variables[_RESULT]

    # Paths

    def _here(self) -> Path:
        return Path(self.builder.block, self._variables.copy())

    def _with_result(self, value: Value) -> Path:
        return Path(self.builder.block, self._variables | {_RESULT: value})

    def _merge(self, paths: list[Path]) -> None:
        """Go on from where the paths meet. A variable that some lack, or cannot agree on, ends."""
        block, variables = paths[0].block, paths[0].variables.copy()
        if len(paths) > 1:
            block, variables = self.builder.append_basic_block(), {}
            for name in paths[0].variables:
                values = [path.variables[name] for path in paths if name in path.variables]
                if len(values) < len(paths):
                    continue
                if all(value is values[0] for value in values):
                    variables[name] = values[0]
                elif kind := self._typing.unify_types(*(value.type for value in values)):
                    variables[name] = self._phi(block, kind)
            self._lead_to(block, variables, paths)
        self.builder.position_at_end(block)
        self._variables = variables

    def _phi(self, block: Any, kind: Any) -> Value:
        return Value(kind, ir.IRBuilder(block).phi(self._context.get_value_type(kind)))

    def _lead_to(self, block: Any, variables: dict[str, Value], paths: list[Path]) -> None:
        phis = {name: v for name, v in variables.items() if getattr(v.code, "parent", 0) is block}
        for path in paths:
            self.builder.position_at_end(path.block)
            codes = [self._cast(path.variables[name], phi.type) for name, phi in phis.items()]
            for phi, code in zip(phis.values(), codes, strict=True):
                phi.code.add_incoming(code, self.builder.block)
            self.builder.branch(block)

    def _fork(self, condition: Value) -> Fork:
        if condition.type != types.boolean:
            condition = self._apply(bool, condition)
        if_so, if_not = (self.builder.append_basic_block() for _ in range(2))
        self.builder.cbranch(condition.code, if_so, if_not)
        return [Path(if_so, self._variables)], [Path(if_not, self._variables)]

    def _test(self, node: ast.expr) -> Fork:
        match node:
            case ast.BoolOp(op, [first, *rest]) if rest:
                if_so, if_not = self._test(first)
                self._merge(if_not if type(op) is ast.Or else if_so)
                later_so, later_not = self._test(ast.BoolOp(op, rest))
                if type(op) is ast.Or:
                    return if_so + later_so, later_not
                return later_so, if_not + later_not
            case ast.Constant(True):
                return [self._here()], []
            case ast.BoolOp(_, [only]):
                return self._test(only)
        return self._fork(self._value(node))

    # Statements

    def _block(self, statements: list[ast.stmt], paths: list[Path]) -> list[Path]:
        for statement in statements:
            if paths:
                self._merge(paths)
                paths = self._statement(statement)
        return paths

    def _statement(self, node: ast.stmt) -> list[Path]:
        """Returns the paths that reach the next statement."""
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self._value(value)
            case ast.Assign(targets, value):
                assigned = self._value(value)
                for target in targets:
                    self._assign(target, assigned)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.AugAssign(target, op, value):
                read, write = self._place(target)
                if (old := read()).type.mutable:
                    raise NotImplementedError("an array changed in place")
                write(self._apply(_OPERATORS[type(op)], old, self._value(value)))
            case ast.If(test, body, orelse):
                if_so, if_not = self._test(test)
                return self._block(body, if_so) + self._block(orelse, if_not)
            case ast.While(test, orelse=[]):
                return self._loop(node, lambda: self._test(test))
            case ast.For(orelse=[]):
                return self._for(node)
            case ast.Break() | ast.Continue():
                (self._breaks if type(node) is ast.Break else self._continues).append(self._here())
                return []
            case ast.Return(value):
                result = self._value(value or ast.Constant(None))
                self._returns.append(Path(self.builder.block, {_RESULT: result}))
                return []
            case _:
                raise NotImplementedError(ast.unparse(node))
        return [self._here()]

    def _for(self, node: ast.For) -> list[Path]:
        match node.iter:
            case ast.Call(ast.Name(name), arguments, []) if self._outer.get(name) is range:
                bounds = self._values(arguments)
                start = bounds[0] if len(bounds) > 1 else self._constant(0)
                step = bounds[2] if len(bounds) > 2 else self._constant(1)
                is_signed = all(bound.type != types.uint64 for bound in bounds)
                if is_signed and getattr(step.type, "literal_value", 0) > 0:
                    return self._count(node, start, bounds[len(bounds) > 1], step)
                items = self._apply(range, *bounds)
            case _:
                items = self._value(node.iter)
        iterator = self._call("getiter", items)

        def begin_round() -> Fork:
            kind, pair = self._call("iternext", iterator)
            item = Value(kind.first_type, self._context.pair_first(self.builder, pair, kind))
            return self._take(node, item, self._context.pair_second(self.builder, pair, kind))

        return self._loop(node, begin_round)

    def _count(self, node: ast.For, *bounds: Value) -> list[Path]:
        """LLVM would need a second round of passes to unroll Numba's own loop over a range."""
        start, stop, step = (self._cast(bound, types.int64) for bound in bounds)
        counter = f"<counter {node.lineno}>"
        self._variables[counter] = Value(types.int64, start)

        def begin_round() -> Fork:
            index = self._variables[counter]
            return self._take(node, index, self.builder.icmp_signed("<", index.code, stop))

        def end_round() -> None:
            following = self.builder.add(self._variables[counter].code, step, flags=["nsw"])
            self._variables[counter] = Value(types.int64, following)

        return self._loop(node, begin_round, end_round, counter)

    def _take(self, node: ast.For, item: Value, is_item: Any) -> Fork:
        going_on, done = self._fork(Value(types.boolean, is_item))
        self._merge(going_on)
        self._assign(node.target, item)
        return [self._here()], done

    def _loop(
        self,
        node: ast.While | ast.For,
        begin_round: Callable[[], Fork],
        end_round: Callable[[], None] = lambda: None,
        *counters: str,
    ) -> list[Path]:
        entering, head, variables = self._here(), self.builder.append_basic_block(), self._variables
        changed = [name for name in (*counters, *_names_assigned(node)) if name in variables]
        variables |= {k: self._phi(head, types.unliteral(variables[k].type)) for k in changed}
        self._lead_to(head, variables, [entering])
        self._merge([Path(head, variables)])
        outer, self._breaks, self._continues = (self._breaks, self._continues), [], []
        going_on, done = begin_round()
        if again := self._block(node.body, going_on) + self._continues:
            self._merge(again)  # LLVM would take two ways back for two loops.
            end_round()
            for name in changed:
                kind = variables[name].type
                if self._typing.unify_types(kind, self._variables[name].type) != kind:
                    raise NotImplementedError(f"{name} changes its type in a loop")
            self._lead_to(head, variables, [self._here()])
            _unroll_only_if_fixed(self.builder.block.terminator)
        done, (self._breaks, self._continues) = done + self._breaks, outer
        return done

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Tuple):
            for part, item in zip(target.elts, self._items(value), strict=True):
                self._assign(part, item)
        else:
            self._place(target)[1](value)

    def _place(self, node: ast.expr) -> tuple[Callable[[], Value], Callable[[Value], Any]]:
        """How to read and to write a variable, an item or a field."""
        match node:
            case ast.Name(name):
                return lambda: self._variables[name], lambda v: self._variables.update({name: v})
            case ast.Subscript(whole, index):
                place = self._value(whole), self._value(index)
                return (
                    lambda: self._item(*place),
                    lambda value: self._apply(operator.setitem, *place, value),
                )
            case ast.Attribute(whole, name):
                record = self._value(whole)
                return lambda: self._field(record, name), lambda v: self._set_field(record, name, v)
        raise NotImplementedError(ast.unparse(node))

    # Expressions

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(constant):
                return self._constant(constant)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return self._constant(-number)
            case ast.Name(name) if name in self._outer:
                return self._constant(self._outer[name])
            case ast.Attribute(ast.Name(home), name) if type(self._outer.get(home)) is ModuleType:
                return self._constant(getattr(self._outer[home], name))
            case ast.UnaryOp(op, operand):
                return self._apply(_OPERATORS[type(op)], self._value(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._apply(_OPERATORS[type(op)], self._value(left), self._value(right))
            case ast.Compare(low, [above, below], [middle, high]) if not _has_call(middle):
                halves = ast.Compare(low, [above], [middle]), ast.Compare(middle, [below], [high])
                return self._value(ast.BoolOp(ast.And(), list(halves)))
            case ast.BoolOp(op, [*firsts, last]):
                ends = []
                for operand in firsts:
                    value = self._value(operand)
                    fork = self._fork(value)
                    [decided], undecided = fork if type(op) is ast.Or else fork[::-1]
                    ends.append(Path(decided.block, self._variables | {_RESULT: value}))
                    self._merge(undecided)
                self._merge([*ends, self._with_result(self._value(last))])
                return self._variables.pop(_RESULT)
            case ast.IfExp(test, body, orelse):
                ends = []
                for paths, arm in zip(self._test(test), (body, orelse), strict=True):
                    self._merge(paths)
                    ends.append(self._with_result(self._value(arm)))
                self._merge(ends)
                return self._variables.pop(_RESULT)
            case ast.Call(ast.Name(name), [_, _, *_], []) if self._outer.get(name) in (min, max):
                return self._extreme(_PREFERS[self._outer[name]], self._values(node.args))
            case ast.Call(function, arguments, keywords=[]):
                return self._call(self._value(function).type, *self._values(arguments))
            case ast.Tuple(items):
                return self._tuple(self._values(items))
            case ast.Slice(start, stop, step=None):
                bounds = [bound or ast.Constant(None) for bound in (start, stop)]
                return self._apply(slice, *self._values(bounds))
        return self._place(node)[0]()

    def _values(self, nodes: list[ast.expr]) -> list[Value]:
        values = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self._items(self._value(node.value))
            else:
                values.append(self._value(node))
        return values

    def _extreme(self, prefers: Any, numbers: list[Value]) -> Value:
        """Numba's `min` and `max` are functions, each compiled by all its passes."""
        kind = self._typing.unify_types(*(types.unliteral(number.type) for number in numbers))
        best, *others = (Value(kind, self._cast(number, kind)) for number in numbers)
        for other in others:
            is_better = self._apply(prefers, other, best).code
            best = Value(kind, self.builder.select(is_better, other.code, best.code))
        return best

    def _constant(self, constant: Any) -> Value:
        kind = self._typing.resolve_value_type(constant)
        if isinstance(kind, types.Array):
            kind = kind.copy(readonly=True)
        if type(constant) is int and kind == types.int64:
            kind = types.literal(constant)
        return Value(kind, self._context.get_constant_generic(self.builder, kind, constant))

    def _tuple(self, items: list[Value]) -> Value:
        kind = types.BaseTuple.from_types([types.unliteral(item.type) for item in items])
        return Value(kind, self._context.make_tuple(self.builder, kind, [v.code for v in items]))

    def _items(self, whole: Value) -> list[Value]:
        kinds = enumerate(whole.type.types)
        return [Value(kind, self.builder.extract_value(whole.code, k)) for k, kind in kinds]

    def _field(self, record: Value, name: str) -> Value:
        kind = self._typing.resolve_getattr(record.type, name)
        if kind is None or isinstance(kind, types.Callable):
            raise NotImplementedError(f"{name} is no field")
        get = self._context.get_getattr(record.type, name)
        return Value(kind, get(self._context, self.builder, *record, name))

    def _set_field(self, record: Value, name: str, value: Value) -> None:
        sig = self._typing.resolve_setattr(record.type, name, value.type)
        operands = record.code, self._cast(value, sig.args[1])
        self._context.get_setattr(name, sig)(self.builder, operands)

    def _item(self, whole: Value, index: Value) -> Value:
        if isinstance(whole.type, types.BaseTuple) and isinstance(index.type, types.Literal):
            return self._items(whole)[index.type.literal_value]
        return self._apply(operator.getitem, whole, index)

    def _apply(self, function: Any, *arguments: Value) -> Value:
        return self._call(self._typing.resolve_value_type(function), *arguments)

    def _call(self, function_type: Any, *arguments: Value) -> Value:
        sig = _signature(self._typing, function_type, *(argument.type for argument in arguments))
        if sig.pysig:
            omitted = list(sig.pysig.parameters.values())[len(arguments) :]
            arguments += tuple(self._constant(parameter.default) for parameter in omitted)
        codes = [self._cast(*pair) for pair in zip(arguments, sig.args, strict=True)]
        code = self._context.get_function(function_type, sig)(self.builder, codes)
        return Value(sig.return_type, self._context.get_dummy_value() if code is None else code)

    def _cast(self, value: Value, kind: Any) -> Any:
        return self._context.cast(self.builder, value.code, value.type, kind)


def _unroll_only_if_fixed(way_back: Any) -> None:
    """Our loops are short, so unrolling one of unknown length only makes it larger and slower."""
    module = way_back.module
    hint = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
    loop = ir.MDValue(module, [], str(len(module.metadata)))
    loop.operands = loop, hint
    way_back.set_metadata("llvm.loop", loop)


def _has_call(tree: ast.AST) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(tree))


def _names_assigned(tree: ast.AST) -> list[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))
