"""Sixteen floats as one value, so that a kernel works on sixteen cells at a time."""

from numba import types

from sequence_env.core.vectors import makers

LANES = 16
load, splat, where = makers(types.float32, LANES)
