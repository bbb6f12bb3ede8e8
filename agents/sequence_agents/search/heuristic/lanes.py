"""Sixteen floats as one value, so that a kernel works on sixteen cells at a time."""

import numpy as np

from sequence_env.core import api as core

LANES = 16
load, splat, where = core.makers(np.float32, LANES)
