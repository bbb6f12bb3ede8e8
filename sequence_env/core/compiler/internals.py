"""The parts of Numba that it does not promise to keep, and the releases that they were tried on.

With any other release, kernels are compiled and loaded without our short cuts, and a failure
names the releases that work.
"""

import re

import numba

OLDEST, NEWEST = (0, 60), (0, 68)
IS_TESTED = OLDEST <= tuple(map(int, re.findall(r"\d+", numba.__version__)[:2])) <= NEWEST
ADVICE = (
    f"sequence-env extends Numba, and this is Numba {numba.__version__}. Install one that it is "
    f'tested with: pip install "numba>={OLDEST[0]}.{OLDEST[1]},<{NEWEST[0]}.{NEWEST[1] + 1}"'
)

try:
    from numba.core import cgutils
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler
    from numba.core.imputils import lower_constant
    from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
    from numba.np.arrayobj import populate_array
except ImportError as error:
    raise ImportError(ADVICE) from error

__all__ = [
    "AbstractTemplate",
    "AttributeTemplate",
    "Compiler",
    "JITCodeLibrary",
    "cgutils",
    "infer_global",
    "lower_constant",
    "populate_array",
]
