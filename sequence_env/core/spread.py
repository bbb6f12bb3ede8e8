"""Turning bits into bytes, 32 at a time where the CPU has vectors that wide."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sequence_env.core.bitboard import I64, I128, Bitboard, bitboard, has
from sequence_env.core.jit import inlined
from sequence_env.core.layout import Bytes
from sequence_env.core.records import check_index


def _spreader(width: int) -> Any:
    """Make a store of `width` bits as bytes. LLVM picks the instructions for the CPU at hand."""

    @intrinsic
    def store(typing: Any, row: Any, at: Any, board: Any, first: Any) -> Any:
        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            array = context.make_array(sig.args[0])(context, builder, args[0])
            check_index(context, builder, builder.add(args[1], I64(width - 1)), array.nitems)
            bits = builder.lshr(args[2], builder.zext(args[3], I128))
            flags = builder.bitcast(
                builder.trunc(bits, ir.IntType(width)), ir.VectorType(ir.IntType(1), width)
            )
            spread = builder.zext(flags, ir.VectorType(ir.IntType(8), width))
            address = builder.gep(array.data, [args[1]])
            builder.store(spread, builder.bitcast(address, spread.type.as_pointer()), align=1)
            return context.get_dummy_value()

        return types.none(row, types.int64, bitboard, types.int64), build

    return store


_store_32, _store_8 = _spreader(32), _spreader(8)


@inlined
def spread(row: Bytes, at: int, board: Bitboard, size: int) -> int:
    """Write the first `size` bits to `row[at:at + size]`, and return where they end.

    The last store overlaps the one before it, so nothing beyond the end is touched.
    """
    if size >= 32:
        _store_32(row, at, board, 0)
        if size > 64:
            _store_32(row, at + 32, board, 32)
        if size > 96:
            _store_32(row, at + 64, board, 64)
        _store_32(row, at + size - 32, board, size - 32)
    elif size >= 8:
        _store_8(row, at, board, 0)
        if size > 16:
            _store_8(row, at + 8, board, 8)
        if size > 24:
            _store_8(row, at + 16, board, 16)
        _store_8(row, at + size - 8, board, size - 8)
    else:
        for cell in range(size):
            row[at + cell] = has(board, cell)
    return at + size
