"""Turning users' seeds into the kernels' 64 bits."""

import hashlib
import operator
import secrets

from sequence_env.errors import InputError


def check_seed(seed: int | None) -> int:
    """A seed as a plain integer from 0 up. `None` takes a fresh one from the system."""
    if seed is None:
        return secrets.randbits(63)
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be a whole number or None, not {seed!r}")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    return operator.index(seed)


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 63-bit seed for one purpose, from which neither `seed` nor its other uses follow."""
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little") >> 1


def kernel_seed(seed: int | None) -> int:
    """A checked seed that fits an int64."""
    if type(seed) is not int or seed < 0:
        seed = check_seed(seed)
    return seed if seed < 1 << 63 else derive_seed(seed)
