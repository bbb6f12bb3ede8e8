"""Checking users' numbers and arrays before they reach a kernel, which checks nothing."""

import operator
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.errors import ActionTypeError, InputError

_INT64 = np.dtype(np.int64)


def for_kernel(array: NDArray[Any], dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    """The array, or a copy that is C-ordered and writable, since each form compiles anew."""
    if array.flags.carray and (dtype is None or array.dtype is dtype):
        return array
    return np.array(array, dtype, order="C")


def check_index(what: str, value: Any, limit: int) -> int:
    """`value` as a plain integer in `range(limit)`, for a seat, a team or a slot."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be a whole number, not {value!r}")
    if not 0 <= value < limit:
        raise InputError(f"{what} must be from 0 to {limit - 1}, not {value}")
    return operator.index(value)


def check_count(what: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be a whole number, not {value!r}")
    if value < 1:
        raise InputError(f"{what} must be 1 or more, not {value}")
    return int(value)


def as_actions(actions: ArrayLike, size: int) -> NDArray[np.int64]:
    """Contiguous int64 [size]. Whether they are legal is for a kernel to say."""
    array = np.asarray(actions)
    if array.shape != (size,):
        raise InputError(f"actions must have shape ({size},), not {array.shape}")
    if array.dtype.kind not in "iu" and size:
        raise ActionTypeError(f"actions must be integers, not {array.dtype}")
    return for_kernel(array, _INT64)


def as_indices(what: str, values: ArrayLike, limit: int) -> NDArray[np.int64]:
    """Contiguous int64 [any], each in `range(limit)`."""
    array = np.atleast_1d(values)
    if array.ndim != 1 or (array.dtype.kind not in "iu" and array.size):
        raise TypeError(f"{what} must be a list of integers, not {array.dtype} {array.shape}")
    indices = for_kernel(array, _INT64)
    if indices.view(np.uint64).max(initial=0) >= limit:  # as a negative one is, too
        wrong = array[(array < 0) | (array >= limit)][0]
        raise InputError(f"{what} must be from 0 to {limit - 1}, not {wrong}")
    return indices


def as_seeds(seeds: ArrayLike, size: int) -> NDArray[np.uint64]:
    array = np.asarray(seeds)
    if array.shape != (size,) or (array.dtype.kind not in "iu" and size):
        raise InputError(f"seeds must be {size} integers, not {array.dtype} {array.shape}")
    if array.dtype.kind == "i" and (array < 0).any():
        raise InputError(f"seeds must be 0 or more, not {array.min()}")
    return for_kernel(array, np.dtype(np.uint64))


def check_output(name: str, array: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"out.{name} must be a NumPy array, not {type(array).__name__}")
    if array.shape != shape or array.dtype != dtype:
        raise InputError(f"out.{name} must be {dtype} {shape}, not {array.dtype} {array.shape}")
    if not array.flags.carray:
        raise InputError(f"out.{name} must be writable, aligned and C-contiguous")


def check_apart(outputs: Mapping[str, NDArray[Any]]) -> None:
    for first, second in combinations(outputs, 2):
        if np.may_share_memory(outputs[first], outputs[second]):  # exact, as both are contiguous
            raise InputError(f"out.{first} and out.{second} overlap; each needs its own memory")
