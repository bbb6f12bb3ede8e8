"""Working on four bitboards at once, with no branch to mispredict."""

from typing import Any

import numpy as np

from sequence_env.core.compiler.bitboard import Bitboard, count, either, has, nth
from sequence_env.core.compiler.decorators import inlined
from sequence_env.core.compiler.vectors import lanes_in_use, makers, shift_pair, word_of

RUN_ROUNDS = 3
_load_words = makers(np.uint64, 4).load


@inlined
def which_has(sets: Any, cell: int) -> int:
    """Which of the sets has the cell. Exactly one must."""
    return has(sets[1], cell) + 2 * has(sets[2], cell) + 3 * has(sets[3], cell)


@inlined
def nth_among(sets: Any, rank: int) -> tuple[int, int]:
    """Counting on from one set into the next: which has the cell of that rank, and the cell."""
    in_one = count(sets[0])
    in_two = in_one + count(sets[1])
    in_three = in_two + count(sets[2])
    which = (rank >= in_one) + (rank >= in_two) + (rank >= in_three)
    late, early = either(rank >= in_three, in_three, in_two), either(rank >= in_one, in_one, 0)
    return which, nth(sets[which], rank - either(rank >= in_two, late, early))


@inlined
def rays_with_run(own: Bitboard, ray_words: Any, run_shifts: Any) -> int:
    """A bit for each of four rays along which enough of `own` lie in a row.

    `ray_words` is the rays' low words, then their high ones. A lane for each ray keeps the cells
    that begin a run, whose length grows with each of the RUN_ROUNDS rows of `run_shifts`.
    """
    low = _load_words(ray_words, 0) & word_of(own, 0)
    high = _load_words(ray_words, 4) & word_of(own, 1)
    for index in range(RUN_ROUNDS):
        shifts = _load_words(run_shifts[index], 0)
        low, high = low & shift_pair(high, low, shifts), high & high >> shifts
    return lanes_in_use(low | high)
