"""Telling a person at a terminal that a first run is compiling, so that it does not look hung."""

import contextlib
import sys
import time
from functools import cache
from pathlib import Path

import numba

NOTICE = "sequence-env: compiling kernels, which takes some seconds the first time only."
_QUIET_SECONDS = 60


@cache
def announce_compiling() -> None:
    """Say it once in this process, unless another, such as a fellow worker, just has."""
    with contextlib.suppress(AttributeError, OSError, ValueError):  # stderr may be None or closed
        if sys.stderr.isatty() and _is_first():
            print(f"\r{NOTICE}", file=sys.stderr, flush=True)  # over any progress bar


def _is_first() -> bool:
    stamp = Path(numba.config.CACHE_DIR or Path(__file__).with_name("__pycache__"), "announced")
    with contextlib.suppress(OSError):
        if abs(time.time() - stamp.stat().st_mtime) < _QUIET_SECONDS:
            return False
    with contextlib.suppress(OSError):
        stamp.touch()
    return True
