"""Sixteen floats as one Numba value, so that a kernel works on sixteen cells at a time.

They lower to LLVM's portable vectors, and round as single floats do on any CPU.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sequence_env.core.bitboard import I64, I128, bitboard
from sequence_env.core.records import check_index

LANES = 16
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_I32 = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any) -> Any:
    if given == lanes:
        return value
    single = context.cast(builder, value, given, types.float32)
    first = builder.insert_element(_VECTOR(None), single, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, LANES)(None))


def _define_arithmetic(function: Any, instruction: str) -> None:
    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        operands = (_as_lanes(context, builder, *pair) for pair in zip(args, sig.args, strict=True))
        return getattr(builder, instruction)(*operands)

    type_callable(function)(lambda _: lambda a, b: lanes if lanes in (a, b) else None)
    for operands in ((lanes, lanes), (lanes, types.Number), (types.Number, lanes)):
        lower_builtin(function, *operands)(build)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_arithmetic(getattr(operator, _name), _instruction)
    _define_arithmetic(getattr(operator, f"i{_name}"), _instruction)


def _address(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    check_index(context, builder, args[1], I64(sig.args[0].layout.shape[0] - LANES + 1))
    address = builder.gep(args[0], [builder.mul(args[1], I64(4))], inbounds=True)
    return builder.bitcast(address, _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, first: Any) -> Any:
    """The floats of a record's array from index `first`."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, sig, args), align=1)

    return lanes(array, types.int64), build


@intrinsic
def store(typing: Any, array: Any, first: Any, values: Any) -> Any:
    """Write lanes into a record's array from index `first`."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, sig, args), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, lanes), build


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[0], sig.args[0])

    return lanes(number), build


@intrinsic
def where(typing: Any, board: Any, first: Any, inside: Any, outside: Any) -> Any:
    """For the cells from `first`: `inside` on those of the set, `outside` on the others."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        bits = builder.trunc(builder.lshr(args[0], builder.zext(args[1], I128)), ir.IntType(LANES))
        flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        choices = (_as_lanes(context, builder, args[index], sig.args[index]) for index in (2, 3))
        return builder.select(flags, *choices)

    return lanes(bitboard, types.int64, inside, outside), build


@intrinsic
def root(typing: Any, values: Any) -> Any:
    """The square root of each lane."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        sqrt = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32")
        return builder.call(sqrt, args)

    return lanes(lanes), build
