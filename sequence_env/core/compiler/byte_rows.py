"""Writing rows of bytes, a vector at a time.

A row is written from left to right, and a write may spill up to SPILL bytes beyond its own.
`with_room` allows for that; so does `rows_from`, if the rows are written in rising order.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from sequence_env.core.compiler.bitboard import I64, Bitboard
from sequence_env.core.compiler.decorators import inlined
from sequence_env.core.compiler.internals import cgutils, populate_array
from sequence_env.core.compiler.records import Bytes, check_index
from sequence_env.core.compiler.vectors import VectorType, makers, store

Floats = NDArray[np.float32]

SPILL, LONGEST_ROW = 64, 2944
_FLOATS = 16  # at a time
_load_bytes, _load_floats = (makers(kind, _FLOATS).load for kind in (np.uint8, np.float32))
_where = makers(np.uint8, SPILL).where


@intrinsic
def rows_from(typing: Any, rows: Any, first: Any) -> Any:
    """A C-ordered matrix of bytes or bools from row `first` to its end, as flat bytes."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        matrix = context.make_array(rows)(context, builder, args[0])
        skipped = builder.mul(args[1], builder.extract_value(matrix.shape, 1))
        flat = context.make_array(sig.return_type)(context, builder)
        data, size = (
            builder.gep(matrix.data, [skipped]),
            builder.sub(matrix.nitems, skipped),
        )
        populate_array(flat, data, [size], [I64(1)], I64(1), meminfo=None)
        return flat._getvalue()

    return rows.copy(dtype=types.uint8, ndim=1)(rows, types.int64), build


def _hidden(builder: Any, pointer: Any) -> Any:
    """The same pointer, by way of no instructions, so that LLVM forgets where it came from."""
    same = builder.asm(ir.FunctionType(pointer.type, [pointer.type]), "", "=r,0", [pointer], False)
    same.attributes.add("readnone")
    same.attributes.add("nounwind")
    return same


@inlined
def put(row: Bytes, at: int, value: int) -> None:
    """`row[at] = value`, without the instructions that allow for a negative index."""
    row[np.uint64(at)] = value


@intrinsic
def with_room(typing: Any, row: Any, size: Any) -> Any:
    """Where to write a row's `size` bytes: there, or on the stack if that could spill over."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        with builder.goto_entry_block():
            spare = builder.alloca(ir.IntType(8), LONGEST_ROW + SPILL)
        given, room = (context.make_array(row)(context, builder, *v) for v in ([args[0]], []))
        needed = builder.add(args[1], I64(SPILL))
        fits = builder.icmp_signed(">=", given.nitems, needed)
        # Or LLVM would choose between the two again for every write.
        data = _hidden(builder, builder.select(fits, given.data, spare))
        populate_array(room, data, [needed], [I64(1)], I64(1), meminfo=None)
        return room._getvalue()

    return row(row, types.int64), build


@intrinsic
def finish(typing: Any, row: Any, room: Any) -> Any:
    """Copy what was written in `with_room`'s place, if that was not the row itself."""

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        given, written = (context.make_array(row)(context, builder, value) for value in args)
        with builder.if_then(builder.icmp_signed("<", given.nitems, written.nitems), likely=False):
            size = builder.sub(written.nitems, I64(SPILL))
            check_index(context, builder, builder.sub(size, I64(1)), given.nitems)
            cgutils.raw_memcpy(builder, given.data, written.data, size, 1)
        return context.get_dummy_value()

    return types.none(row, row), build


@intrinsic
def _as_floats(typing: Any, chunk: Any) -> Any:
    kind = VectorType(types.float32, chunk.lanes)

    def build(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.uitofp(args[0], context.get_value_type(kind))

    return kind(chunk), build


@inlined
def _scale_some(row: Bytes, scale: Floats, at: int, floats: Floats) -> None:
    store(floats, at, _as_floats(_load_bytes(row, at)) * _load_floats(scale, at))


@inlined
def write_scaled(row: Bytes, scale: Floats, size: int, floats: Floats) -> None:
    """`floats[:size] = row[:size] * scale`, for a size of 16 or more."""
    # A write that straddles two vectors' places takes twice as long, so only the ends may.
    first = -np.int64(floats.ctypes.data) // 4 % _FLOATS
    _scale_some(row, scale, 0, floats)
    for at in range(first, size - _FLOATS, _FLOATS):
        _scale_some(row, scale, at, floats)
    _scale_some(row, scale, size - _FLOATS, floats)


@inlined
def spread(row: Bytes, at: int, board: Bitboard, size: int) -> int:
    """Write a set within `range(size)` to `row[at:at + size]`, and return where it ends."""
    store(row, at, _where(board, 0, 1, 0))
    if size > SPILL:
        store(row, at + SPILL, _where(board, SPILL, 1, 0))
    return at + size
