"""A Markov chain over the hidden draws, which swaps cards until they explain every move."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import entry, inlined

Integers = NDArray[np.int64]

# Columns of `slots`. A slot is a card that another seat drew, or one still in the deck. It can
# swap with the slots from START to STOP, which came from the same shuffle.
FACE, HOLDER, TIME, START, STOP = range(5)
# Columns of `demands`: before BY, a seat drew from LEAST to MOST cards of one face. Those of one
# seat and face are the rows from `lines[HOLDER + FACE]` to the next entry of `lines`.
BY, LEAST, MOST, HAS = range(4)

_HOTTEST, _COLDEST = 0.25, 0.001  # the chance to accept one more unmet demand
_SCALE = 1 << 30


@inlined
def _shortfall(demands: Integers, row: int) -> int:
    has = demands[row, HAS]
    return max(demands[row, LEAST] - has, has - demands[row, MOST], 0)


@inlined
def _count(slots: Integers, demands: Integers, lines: Integers, slot: int, change: int) -> int:
    """Count a slot's card in or out, and return the change in unmet demands."""
    line = slots[slot, HOLDER] + slots[slot, FACE]
    worse = 0
    for row in range(lines[line], lines[line + 1]):
        if slots[slot, TIME] < demands[row, BY]:
            worse -= _shortfall(demands, row)
            demands[row, HAS] += change
            worse += _shortfall(demands, row)
    return worse


@inlined
def _swap(slots: Integers, demands: Integers, lines: Integers, first: int, second: int) -> int:
    worse = _count(slots, demands, lines, first, -1) + _count(slots, demands, lines, second, -1)
    slots[first, FACE], slots[second, FACE] = slots[second, FACE], slots[first, FACE]
    worse += _count(slots, demands, lines, first, 1)
    return worse + _count(slots, demands, lines, second, 1)


@entry
def anneal(
    slots: Integers,
    drawn: int,
    demands: Integers,
    lines: Integers,
    heated: int,
    steps: int,
    seed: int,
) -> bool:
    """Cool for `heated` of the `steps`, and take the rest at zero. Says if all demands are met.

    The first `drawn` slots are the draws. Swaps are proposed symmetrically, so at zero the
    chain tends to the uniform distribution over the deals that it can reach.
    """
    unmet = 0
    for row in range(len(demands)):
        demands[row, HAS] = 0
        unmet += _shortfall(demands, row)
    for slot in range(drawn):
        unmet += _count(slots, demands, lines, slot, 1)
    key = core.mix(np.uint64(seed))
    tolerance, cooling = _HOTTEST, (_COLDEST / _HOTTEST) ** (1 / max(heated, 1))
    for step in range(steps):
        tolerance = tolerance * cooling if step < heated else 0.0
        bits = core.stream(key, 2 * step)
        first = core.below(bits, drawn)
        start = slots[first, START]
        second = start + core.below(bits << np.uint64(32), slots[first, STOP] - start)
        if slots[first, FACE] == slots[second, FACE]:
            continue
        worse = _swap(slots, demands, lines, first, second)
        if (
            worse > 0
            and core.below(core.stream(key, 2 * step + 1), _SCALE) >= _SCALE * tolerance**worse
        ):
            _swap(slots, demands, lines, first, second)
        else:
            unmet += worse
    return unmet == 0
