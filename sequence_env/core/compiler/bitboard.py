"""A 128-bit set of cells as a Numba type, so that kernels can write `chips & ~locked`.

Bit `i` is cell `i` in reading order. A set is a vector of two words, so that it takes one register.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
)

from sequence_env.core.compiler.internals import cgutils, lower_constant

Bitboard: TypeAlias = int
BITBOARD = np.dtype([("low", "<u8"), ("high", "<u8")])

I64, I128 = ir.IntType(64), ir.IntType(128)
WORDS = ir.VectorType(I64, 2)


def as_number(builder: Any, board: Any) -> Any:
    return builder.bitcast(board, I128)


def as_board(builder: Any, number: Any) -> Any:
    return builder.bitcast(number, WORDS)


class BitboardType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="bitboard")


bitboard = BitboardType()


@register_model(BitboardType)
class _BitboardModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, WORDS)


class _Constant(int):
    """A zero that kernels see as a bitboard."""


typeof_impl.register(_Constant)(lambda value, context: bitboard)
lower_constant(BitboardType)(lambda context, builder, kind, value: WORDS(None))

EMPTY: Bitboard = _Constant(0)


def _define_unary(function: Any, result: Any, build: Callable[[Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda board: result if board == bitboard else None)
    lower_builtin(function, bitboard)(lambda context, builder, sig, args: build(builder, *args))


def _define_binary(function: Any, result: Any, build: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: result if a == b == bitboard else None)
    lower_builtin(function, bitboard, bitboard)(lambda _, builder, sig, args: build(builder, *args))


for _function, _build in {
    operator.and_: ir.IRBuilder.and_,
    operator.iand: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.ior: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.ixor: ir.IRBuilder.xor,
}.items():
    _define_binary(_function, bitboard, _build)


def _compare(sign: str) -> Callable[..., Any]:
    """Of two sets, or of one with the empty set."""

    def build(builder: Any, *boards: Any) -> Any:
        first, second, *_ = (as_number(builder, board) for board in (*boards, WORDS(None)))
        return builder.icmp_unsigned(sign, first, second)

    return build


_define_binary(operator.eq, types.boolean, _compare("=="))
_define_binary(operator.ne, types.boolean, _compare("!="))
_define_unary(operator.not_, types.boolean, _compare("=="))
_define_unary(bool, types.boolean, _compare("!="))
_define_unary(operator.invert, bitboard, ir.IRBuilder.not_)


def _words(builder: Any, board: Any) -> list[Any]:
    return [builder.extract_element(board, I64(index)) for index in range(2)]


@intrinsic
def bit(typing: Any, cell: Any) -> Any:
    """The set of one cell."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return as_board(builder, builder.shl(I128(1), builder.zext(args[0], I128)))

    return bitboard(types.int64), build


@intrinsic
def has(typing: Any, board: Any, cell: Any) -> Any:
    """Whether `cell` is in the set."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        word = builder.extract_element(args[0], builder.and_(builder.lshr(args[1], I64(6)), I64(1)))
        return builder.trunc(builder.lshr(word, builder.and_(args[1], I64(63))), ir.IntType(1))

    return types.boolean(bitboard, types.int64), build


@intrinsic
def count(typing: Any, board: Any) -> Any:
    """How many cells are in the set."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.add(*map(builder.ctpop, _words(builder, args[0])))

    return types.int64(bitboard), build


@intrinsic
def lowest(typing: Any, board: Any) -> Any:
    """The first cell of a set that is not empty."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.trunc(builder.cttz(as_number(builder, args[0]), ir.IntType(1)(1)), I64)

    return types.int64(bitboard), build


@intrinsic
def without_lowest(typing: Any, board: Any) -> Any:
    """The set less its first cell."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        number = as_number(builder, args[0])
        return as_board(builder, builder.and_(number, builder.sub(number, I128(1))))

    return bitboard(bitboard), build


def _select(builder: Any, *operands: Any) -> Any:
    choice = builder.select(*operands)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@intrinsic
def either(typing: Any, condition: Any, if_so: Any, if_not: Any) -> Any:
    """One of two integers, without a branch to mispredict."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return _select(builder, *args)

    return types.int64(types.boolean, types.int64, types.int64), build


@intrinsic
def only_if(typing: Any, condition: Any, board: Any) -> Any:
    """The set, or the empty set, without a branch to mispredict."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        mask = builder.insert_element(WORDS(None), builder.sext(args[0], I64), I64(0))
        lanes = ir.VectorType(ir.IntType(32), 2)(None)
        return builder.and_(builder.shuffle_vector(mask, mask, lanes), args[1])

    return bitboard(types.boolean, bitboard), build


def _every_byte(byte: int) -> Any:
    return I64(int.from_bytes([byte] * 8, "little"))


# For each byte, the place of its first set bit, of its second, and so on.
_PLACES = bytes(
    place for byte in range(256) for place in sorted(range(8), key=lambda k: not byte >> k & 1)
)


def _place_by_bytes(context: Any, builder: Any, word: Any, rank: Any) -> Any:
    def masked(bits: Any, shift: int, byte: int) -> Any:
        return builder.and_(builder.lshr(bits, I64(shift)), _every_byte(byte))

    pairs = builder.sub(word, masked(word, 1, 0x55))
    nibbles = builder.add(masked(pairs, 0, 0x33), masked(pairs, 2, 0x33))
    counts = masked(builder.add(nibbles, builder.lshr(nibbles, I64(4))), 0, 0x0F)
    totals = builder.mul(counts, _every_byte(1))  # each byte: the cells up to its end
    marked = builder.or_(builder.mul(rank, _every_byte(1)), _every_byte(0x80))
    shift = builder.shl(builder.ctpop(masked(builder.sub(marked, totals), 0, 0x80)), I64(3))
    before, byte = (
        builder.and_(builder.lshr(bits, shift), I64(0xFF))
        for bits in (builder.shl(totals, I64(8)), word)
    )
    index = builder.add(builder.shl(byte, I64(3)), builder.sub(rank, before))
    places = context.insert_const_bytes(builder.module, _PLACES, "bit_places")
    return builder.add(shift, builder.zext(builder.load(builder.gep(places, [index])), I64))


def _place_by_deposit(context: Any, builder: Any, word: Any, rank: Any) -> Any:
    kind = ir.FunctionType(I64, [I64, I64])
    deposit = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
    return builder.cttz(builder.call(deposit, [builder.shl(I64(1), rank), word]), ir.IntType(1)(1))


def _deposits_quickly(context: Any) -> bool:
    """Arm has no such instruction, and AMD's took hundreds of cycles before Zen 3."""
    _, cpu, features = context.codegen().magic_tuple()
    return "+bmi2" in features and cpu not in ("bdver4", "znver1", "znver2")


@intrinsic
def nth(typing: Any, board: Any, rank: Any) -> Any:
    """The cell of the set that has `rank` cells before it."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        low, high = _words(builder, args[0])
        in_high = builder.icmp_unsigned(">=", args[1], builder.ctpop(low))
        word = _select(builder, in_high, high, low)
        left = builder.sub(args[1], _select(builder, in_high, builder.ctpop(low), I64(0)))
        place = _place_by_deposit if _deposits_quickly(context) else _place_by_bytes
        first = builder.shl(builder.zext(in_high, I64), I64(6))
        return builder.add(first, place(context, builder, word, left))

    return types.int64(bitboard, types.int64), build
