"""Writing rows of bytes, 32 at a time where the CPU has vectors that wide.

A row is written from left to right, and a write may spill up to 63 bytes beyond its own, though
never beyond the array that it is given. `rows_from` gives room for that, if the rows
are written in rising order.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sequence_env.core.compiler.bitboard import I64, Bitboard, bitboard, lowest, without_lowest
from sequence_env.core.compiler.decorators import inlined, kernel
from sequence_env.core.compiler.internals import populate_array
from sequence_env.core.compiler.records import Bytes
from sequence_env.core.compiler.vectors import call_llvm, makers, pick, store

CHUNK = 32
load_chunk, fill_chunk, _ = makers(np.uint8, CHUNK)


@intrinsic
def rows_from(typing: Any, rows: Any, first: Any) -> Any:
    """A C-ordered matrix of bytes or bools from row `first` to its end, as flat bytes."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        matrix = context.make_array(rows)(context, builder, args[0])
        skipped = builder.mul(args[1], builder.extract_value(matrix.shape, 1))
        flat = context.make_array(sig.return_type)(context, builder)
        data, size = builder.gep(matrix.data, [skipped]), builder.sub(matrix.nitems, skipped)
        populate_array(flat, data, [size], [I64(1)], I64(1), meminfo=None)
        return flat._getvalue()

    return rows.copy(dtype=types.uint8, ndim=1)(rows, types.int64), build


def _bits_as_bytes(first: int) -> Any:
    """Make a function that gives a set's cells from `first` as a chunk of 0s and 1s."""

    @intrinsic
    def convert(typing: Any, board: Any, ones: Any) -> Any:
        def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            packed = builder.bitcast(args[0], ir.VectorType(ir.IntType(8), 16))
            repeated = pick(builder, packed, [(first + lane) // 8 for lane in range(CHUNK)])
            own_bit = builder.and_(repeated, repeated.type([1 << k % 8 for k in range(CHUNK)]))
            return call_llvm(builder, "umin", own_bit, args[1])

        return ones(bitboard, ones), build

    return convert


_from_0, _from_32, _from_64, _from_96 = map(_bits_as_bytes, range(0, 128, CHUNK))


@inlined
def put(row: Bytes, at: int, value: int) -> None:
    """`row[at] = value`, without the instructions that allow for a negative index."""
    row[np.uint64(at)] = value


@inlined
def has_room(row: Bytes, at: int, size: int) -> bool:
    """Whether `size` bytes from `at` may be written as whole chunks."""
    return at + size + CHUNK <= len(row)


@kernel
def _spread_exactly(row: Bytes, at: int, board: Bitboard, size: int) -> None:
    for cell in range(size):
        put(row, at + cell, 0)
    while board:
        put(row, at + lowest(board), 1)
        board = without_lowest(board)


@inlined
def spread(one_bytes: Any, row: Bytes, at: int, board: Bitboard, size: int) -> int:
    """Write a set within `range(size)` to `row[at:at + size]`, and return where it ends."""
    if not has_room(row, at, size):
        _spread_exactly(row, at, board, size)
        return at + size
    ones = load_chunk(one_bytes, 0)  # From a constant, LLVM would make two instructions of one.
    store(row, at, _from_0(board, ones))
    if size > 32:
        store(row, at + 32, _from_32(board, ones))
        if size > 64:
            store(row, at + 64, _from_64(board, ones))
            if size > 96:
                store(row, at + 96, _from_96(board, ones))
    return at + size
