"""Searching and counting a short list of bytes, such as a hand, on vectors.

A list is `size` items of an array, from `first`. Its `capacity` is the most that it ever has: the
rules fix that, so a loop over it can be unrolled.
"""

from typing import Any

import numpy as np

from sequence_env.core.compiler.bitboard import Bitboard, lowest
from sequence_env.core.compiler.byte_rows import put
from sequence_env.core.compiler.decorators import inlined, rare
from sequence_env.core.compiler.records import Bytes
from sequence_env.core.compiler.vectors import board_in, makers, matches, store, where_equal

_SEARCHED, _COUNTED = 8, 32  # at a time
_VALUES = np.arange(2 * _COUNTED, dtype=np.uint8)
_load_items = makers(np.uint8, _SEARCHED).load
_load_counts, _splat_counts, _ = makers(np.uint8, _COUNTED)
_load_two_sets, _splat_two_sets, _ = makers(np.uint64, 4)


@inlined
def find(items: Any, first: int, value: int) -> int:
    """The first index from `first` that holds `value`, as one must. It may read 7 bytes further."""
    found = matches(_load_items(items, first), value, 0)
    while not found:  # One at a time, the loop's exit would be mispredicted.
        first += _SEARCHED
        found = matches(_load_items(items, first), value, 0)
    return first + lowest(found)


@inlined
def unions(
    sets: Any, items: Any, first: int, size: int, capacity: int
) -> tuple[Bitboard, Bitboard, Bitboard, Bitboard]:
    """For each `k` of four, the union of `sets[item][k]` over the list."""
    front, back = _splat_two_sets(0), _splat_two_sets(0)
    for index in range(capacity):
        if index < size:
            own = sets[items[first + index]]
            front |= _load_two_sets(own, 0)
            back |= _load_two_sets(own, 4)
    return board_in(front, 0), board_in(front, 1), board_in(back, 0), board_in(back, 1)


@rare
def _count_one_by_one(
    row: Bytes, at: int, totals: Any, values: int, items: Any, first: int, size: int
) -> None:
    for value in range(values):
        copies = 0
        for index in range(first, first + size):
            copies += items[index] == value
        put(row, at + value, copies)
        put(row, at + values + value, totals[value] - copies)


@inlined
def write_counts_and_rest(
    row: Bytes, at: int, totals: Any, values: int, items: Any, first: int, size: int, capacity: int
) -> int:
    """Write how often each of `range(values)` is in the list, then what that leaves of `totals`.

    Like `spread`, it may spill, and returns where it ends.
    """
    rest = at + values
    if values <= 2 * _COUNTED:
        low, high = _splat_counts(0), _splat_counts(0)
        for index in range(capacity):
            if index < size:
                item = items[first + index]
                low += where_equal(_load_counts(_VALUES, 0), item, 1, 0)
                high += where_equal(_load_counts(_VALUES, _COUNTED), item, 1, 0)
        store(row, at, low)
        store(row, at + _COUNTED, high)
        store(row, rest, _load_counts(totals, 0) - low)
        store(row, rest + _COUNTED, _load_counts(totals, _COUNTED) - high)
    else:
        _count_one_by_one(row, at, totals, values, items, first, size)
    return rest + values
