"""64 floats as one value, so that a layer's sums stay in registers.

Matrices are C-ordered float32 arrays, read as consecutive rows of `WIDTH`.
"""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Vector, inlined

WIDTH = 64
_load_at, splat, _ = core.makers(np.float32, WIDTH)


@inlined
def load(matrix: NDArray[np.float32], row: int) -> Vector:
    return _load_at(matrix, row * WIDTH)


@inlined
def store(matrix: NDArray[np.float32], row: int, vector: Vector) -> None:
    core.store(matrix, row * WIDTH, vector)
