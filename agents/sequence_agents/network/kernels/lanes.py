"""A vector of 64 floats as a Numba type, so that a layer's sums stay in registers.

Matrices are C-ordered float32 arrays, read as consecutive rows of `WIDTH`.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sequence_env.core.records import check_index

WIDTH = 64
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_I32, _I64 = ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="lanes")


lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _define(function: Any, build: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: lanes if a == b == lanes else None)
    lower_builtin(function, lanes, lanes)(lambda _, builder, sig, args: build(builder, *args))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)


def _address(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    array = context.make_array(sig.args[0])(context, builder, args[0])
    offset = builder.mul(args[1], _I64(WIDTH))
    check_index(context, builder, offset, array.nitems)
    return builder.bitcast(builder.gep(array.data, [offset]), _VECTOR.as_pointer())


def _pick(builder: Any, vector: Any, indices: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_I32, len(indices)), list(indices))
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def load(typing: Any, matrix: Any, row: Any) -> Any:
    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, sig, args), align=4)

    return lanes(matrix, types.int64), build


@intrinsic
def store(typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, sig, args), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, lanes), build


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return _pick(builder, builder.insert_element(_VECTOR(None), args[0], _I32(0)), [0] * WIDTH)

    return lanes(types.float32), build


@intrinsic
def where_positive(typing: Any, gate: Any, vector: Any) -> Any:
    """`vector` where `gate` is above zero, else zero. With both the same, a ReLU."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        positive = builder.fcmp_ordered(">", args[0], _VECTOR(None))
        return builder.select(positive, args[1], _VECTOR(None))

    return lanes(lanes, lanes), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, in an order that is the same on every CPU."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        sums = args[0]
        while half := sums.type.count // 2:
            lower, upper = (_pick(builder, sums, range(k, k + half)) for k in (0, half))
            sums = builder.fadd(lower, upper)
        return builder.extract_element(sums, _I32(0))

    return types.float32(lanes), build
