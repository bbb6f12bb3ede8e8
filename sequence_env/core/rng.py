"""SplitMix64. Each game carries its own generator, so no global one is ever touched."""

import numpy as np

from sequence_env.core.compiler.decorators import inlined
from sequence_env.core.layout import State

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inlined
def mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits, one to one."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inlined
def stream(key: np.uint64, index: int) -> np.uint64:
    """Number `index` of the random stream named by a well-mixed `key`."""
    return mix(key + np.uint64(index + 1) * _GAMMA)


@inlined
def next_bits(game: State) -> np.uint64:
    """Advance the game's own generator."""
    game.rng += _GAMMA
    return mix(game.rng)


@inlined
def below(bits: np.uint64, limit: int) -> int:
    """A number in `range(limit)` from the upper 32 bits, with a bias under `limit / 2**32`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]
