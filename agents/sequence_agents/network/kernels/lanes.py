"""64 floats as one value, so that a layer's sums stay in registers.

Matrices are C-ordered float32 arrays whose rows are a whole number of these.
"""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Vector, inlined

LANES = 64
_load_at, splat, _ = core.makers(np.float32, LANES)


@inlined
def load(matrix: NDArray[np.float32], row: int, lane: int) -> Vector:
    return _load_at(matrix, row * matrix.shape[1] + lane)


@inlined
def store(matrix: NDArray[np.float32], row: int, lane: int, vector: Vector) -> None:
    core.store(matrix, row * matrix.shape[1] + lane, vector)


@inlined
def add(matrix: NDArray[np.float32], row: int, lane: int, change: Vector) -> None:
    store(matrix, row, lane, load(matrix, row, lane) + change)


@inlined
def relu(vector: Vector) -> Vector:
    return core.where_positive(vector, vector)


def whole_lanes(width: int) -> int:
    """Narrower layers are padded with zeros, which change nothing and learn nothing."""
    return -(-width // LANES) * LANES
