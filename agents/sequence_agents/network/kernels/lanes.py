"""64 floats as one value, so that a layer's sums stay in registers.

Matrices are C-ordered float32 arrays, read as consecutive rows of `WIDTH`.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from sequence_env.core.jit import inlined
from sequence_env.core.vectors import Vector, makers
from sequence_env.core.vectors import store as store_at

WIDTH = 64
_load_at, splat, _ = makers(types.float32, WIDTH)


@inlined
def load(matrix: NDArray[np.float32], row: int) -> Vector:
    return _load_at(matrix, row * WIDTH)


@inlined
def store(matrix: NDArray[np.float32], row: int, vector: Vector) -> None:
    store_at(matrix, row * WIDTH, vector)
