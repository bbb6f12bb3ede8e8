"""A state of the global `random` and `numpy.random` generators for each of many games at once.

A bot that uses these then draws the same numbers whichever games are played beside its own.
Swapping both states through `getstate` and `setstate` costs some 100 µs a move, several times
the rest of the arena's work, so their bytes are copied instead. They hold no pointers.
"""

import contextlib
import ctypes
import itertools
import math
import random
import struct
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

_TWISTER_BYTES = 625 * 4  # its words, and its place among them
_SIZES = (8, 16, _TWISTER_BYTES, _TWISTER_BYTES)  # each one's spare normal deviate, then its state
GAME_BYTES = sum(_SIZES)
_PYTHONS: Any = random.seed.__self__  # type: ignore[attr-defined]
_NUMPYS: Any = np.random.normal.__self__  # type: ignore[attr-defined]


class Generators:
    """Keeps the states in `memory`, which has `GAME_BYTES` for each slot and may be shared."""

    def __init__(self, memory: Any) -> None:
        self._saved = memoryview(memory).cast("B")
        self._spares = self._saved.cast("d")[:: GAME_BYTES // 8]
        # Kept alive while we point into it.
        self._numpys_bits = np.random.get_bit_generator()  # type: ignore[attr-defined]
        ends = list(itertools.accumulate(_SIZES))
        parts = zip(_live_states(self._numpys_bits), ends, ends[1:], strict=False)
        self._parts = [(live, start, end) for live, start, end in parts if live]

    def seed(self, slot: int, seed: int) -> None:
        """Give a slot the states that this seed gives the global generators."""
        random.seed(seed)
        np.random.seed(seed)
        self.save(slot)

    def restore(self, slot: int) -> None:
        """Make a slot's states the global ones."""
        saved, first, spare = self._saved, slot * GAME_BYTES, self._spares[slot]
        for live, start, end in self._parts:
            live[:] = saved[first + start : first + end]
        _PYTHONS.gauss_next = None if math.isnan(spare) else spare

    def save(self, slot: int) -> None:
        """Make the global states a slot's."""
        saved, first, spare = self._saved, slot * GAME_BYTES, _PYTHONS.gauss_next
        for live, start, end in self._parts:
            saved[first + start : first + end] = live
        self._spares[slot] = math.nan if spare is None else spare


@contextlib.contextmanager
def borrowed() -> Iterator[None]:
    """Leave the global generators as they were."""
    pythons, numpys = random.getstate(), np.random.get_state(legacy=False)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def _live_states(numpys_bits: Any) -> list[memoryview | None]:
    """The memory of all but the first of `_SIZES`. Samples with known states show where it is."""
    pythons, numpys = random.Random(0), np.random.RandomState(0)
    *words, place = pythons.getstate()[1]
    numpys.standard_normal()  # which leaves a spare
    state: Any = numpys.get_state(legacy=False)
    is_twister = isinstance(numpys_bits, np.random.MT19937)
    return [
        _find(_NUMPYS, numpys, struct.pack("id", 1, state["gauss"])),
        _find(_PYTHONS, pythons, struct.pack("i624I", place, *words)),
        _memory(numpys_bits.ctypes.state_address, _TWISTER_BYTES) if is_twister else None,
    ]


def _find(generator: Any, sample: Any, state: bytes) -> memoryview | None:
    offset = ctypes.string_at(id(sample), type(sample).__basicsize__).find(state)
    if offset < 0 or type(generator) is not type(sample):
        warnings.warn(
            f"this {type(sample).__module__} keeps its state in a way that the arena does not "
            "know, so bots that use its global generator will not play repeatably",
            stacklevel=1,
        )
        return None
    return _memory(id(generator) + offset, len(state))


def _memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")
