"""Short vectors as Numba values, so that a kernel works on many cells or units at a time.

They lower to LLVM's portable vectors: any CPU runs them, and floats round as single ones do.
Memory is a C-ordered array, or an array in a record, indexed by element.
"""

import operator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from sequence_env.core.compiler.bitboard import I64, I128, as_board, bitboard
from sequence_env.core.compiler.internals import cgutils
from sequence_env.core.compiler.records import Reference, check_index

Vector: TypeAlias = Any

_I32 = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, element: Any, lanes: int) -> None:
        self.element, self.lanes = element, lanes
        super().__init__(name=f"{element}x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))

    # It is passed as one integer, as a caller and a callee may differ in their widest registers.

    def get_argument_type(self) -> Any:
        return ir.IntType(self.fe_type.lanes * self.fe_type.element.bitwidth)

    def as_argument(self, builder: Any, value: Any) -> Any:
        return builder.bitcast(value, self.get_argument_type())

    def from_argument(self, builder: Any, value: Any) -> Any:
        return builder.bitcast(value, self.get_value_type())


def pick(builder: Any, vector: Any, lanes: Any) -> Any:
    """An LLVM vector of the listed lanes of another."""
    order = ir.Constant(ir.VectorType(_I32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def address(context: Any, builder: Any, sig: Any, args: Any, kind: VectorType) -> Any:
    """Of a vector in the memory `args[0]`, from its element `args[1]`."""
    (start, first), memory = args[:2], sig.args[0]
    if isinstance(memory, Reference):
        length = I64(memory.layout.itemsize * 8 // kind.element.bitwidth)
    else:
        array = context.make_array(memory)(context, builder, start)
        start, length = array.data, array.nitems
    check_index(context, builder, first, length)
    check_index(context, builder, builder.add(first, I64(kind.lanes - 1)), length)
    vector = context.get_value_type(kind)
    elements = builder.bitcast(start, vector.element.as_pointer())
    return builder.bitcast(builder.gep(elements, [first]), vector.as_pointer())


def _widen(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    if given == kind:
        return value
    single = context.cast(builder, value, given, kind.element)
    first = builder.insert_element(context.get_value_type(kind)(None), single, _I32(0))
    return pick(builder, first, [0] * kind.lanes)


def _kind_of(*operands: Any) -> VectorType | None:
    return next((operand for operand in operands if isinstance(operand, VectorType)), None)


def _define_operator(function: Any, instruction: str) -> None:
    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind, pairs = sig.return_type, zip(args, sig.args, strict=True)
        prefix = "f" if isinstance(kind.element, types.Float) else ""
        operands = (_widen(context, builder, *pair, kind) for pair in pairs)
        return getattr(builder, prefix + instruction)(*operands)

    type_callable(function)(lambda _: lambda a, b: _kind_of(a, b))
    for operands in (
        (VectorType,) * 2,
        (VectorType, types.Number),
        (types.Number, VectorType),
    ):
        lower_builtin(function, *operands)(build)


_INSTRUCTIONS = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "div",
    "or": "or_",
}
_INSTRUCTIONS |= {"and": "and_", "rshift": "lshr"}
for _name, _instruction in _INSTRUCTIONS.items():
    _define_operator(getattr(operator, f"__{_name}__"), _instruction)
    _define_operator(getattr(operator, f"__i{_name}__"), _instruction)


class Makers(NamedTuple):
    """The three ways for a kernel to come by a vector of one kind."""

    load: Any  # (memory, first)
    splat: Any  # (number): it in every lane
    where: Any  # (board, first, inside, outside): by its cells from a multiple of the lanes


def makers(element: Any, lanes: int) -> Makers:
    """In Python: make the kernels that give vectors of so many lanes of a NumPy type."""
    kind = VectorType(from_dtype(np.dtype(element)), lanes)

    @intrinsic
    def load(typing: Any, memory: Any, first: Any) -> Any:
        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            return builder.load(address(context, builder, sig, args, kind), align=1)

        return kind(memory, types.int64), build

    @intrinsic
    def splat(typing: Any, number: Any) -> Any:
        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            return _widen(context, builder, args[0], sig.args[0], kind)

        return kind(number), build

    @intrinsic
    def where(typing: Any, board: Any, first: Any, inside: Any, outside: Any) -> Any:
        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            groups = builder.bitcast(args[0], ir.VectorType(ir.IntType(lanes), 128 // lanes))
            bits = builder.extract_element(groups, builder.udiv(args[1], I64(lanes)))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), lanes))
            choices = (_widen(context, builder, args[k], sig.args[k], kind) for k in (2, 3))
            return builder.select(flags, *choices)

        return kind(bitboard, types.int64, inside, outside), build

    return Makers(load, splat, where)


@intrinsic
def store(typing: Any, memory: Any, first: Any, vector: Any) -> Any:
    """Write a vector from element `first` of an array."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], address(context, builder, sig, args, vector), align=1)
        return context.get_dummy_value()

    return types.none(memory, types.int64, vector), build


@intrinsic(prefer_literal=True)
def board_in(typing: Any, words: Any, index: Any) -> Any:
    """One of the bitboards that lie side by side in a vector of 64-bit words, by a constant."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return pick(builder, args[0], [2 * index.literal_value, 2 * index.literal_value + 1])

    return bitboard(words, index), build


@intrinsic
def matches(typing: Any, vector: Any, number: Any, first: Any) -> Any:
    """The set of the lanes that equal a whole number, with lane 0 as cell `first`."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned(
            "==", args[0], _widen(context, builder, args[1], number, vector)
        )
        bits = builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), I128)
        return as_board(builder, builder.shl(bits, builder.zext(args[2], I128)))

    return bitboard(vector, number, types.int64), build


@intrinsic
def where_equal(typing: Any, vector: Any, number: Any, inside: Any, outside: Any) -> Any:
    """`inside` in the lanes that equal a whole number, and `outside` in the others."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        a, b, *choices = (
            _widen(context, builder, *p, vector) for p in zip(args, sig.args, strict=True)
        )
        return builder.select(builder.icmp_unsigned("==", a, b), *choices)

    return vector(vector, number, inside, outside), build


@intrinsic
def where_positive(typing: Any, gate: Any, vector: Any) -> Any:
    """`vector` where the floats of `gate` are above zero, else zero. With both the same, a ReLU."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        zeros = args[0].type(None)
        return builder.select(builder.fcmp_ordered(">", args[0], zeros), args[1], zeros)

    return vector(gate, vector), build


def call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    """One of LLVM's own lane-wise functions."""
    kind = vectors[0].type
    element = "f32" if isinstance(kind.element, ir.FloatType) else str(kind.element)
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{kind.count}{element}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, full_name), vectors
    )


def _lane_wise(name: str) -> Any:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, sig, args: call_llvm(builder, name, *args)

    return apply


# For unsigned integers.
maximum, saturating_add = _lane_wise("umax"), _lane_wise("uadd.sat")


@intrinsic
def shift_pair(typing: Any, high: Any, low: Any, bits: Any) -> Any:
    """The low words of pairs of words, each shifted right by fewer bits than a word has."""
    return low(low, low, low), lambda context, builder, sig, args: call_llvm(builder, "fshr", *args)


@intrinsic
def word_of(typing: Any, board: Any, index: Any) -> Any:
    """A bitboard's low word, 0, or its high one, 1."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.extract_element(args[0], args[1])

    return types.uint64(bitboard, types.int64), build


@intrinsic
def lanes_in_use(typing: Any, vector: Any) -> Any:
    """An integer with a bit for each lane of whole numbers that is not zero."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        flags = builder.icmp_unsigned("!=", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), I64)

    return types.int64(vector), build


@intrinsic
def root(typing: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return vector(vector), lambda context, builder, sig, args: call_llvm(builder, "sqrt", *args)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of floats, in an order that is the same on every CPU."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        left = args[0]
        while half := left.type.count // 2:
            left = builder.fadd(*(pick(builder, left, range(k, k + half)) for k in (0, half)))
        return builder.extract_element(left, _I32(0))

    return vector.element(vector), build


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The greatest of unsigned integers."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind = args[0].type
        name = f"llvm.vector.reduce.umax.v{kind.count}{kind.element}"
        signature = ir.FunctionType(kind.element, [kind])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)

    return vector.element(vector), build
