"""The rows of the all-hands value's one matrix of weights. Stored values depend on their order.

As in the window network, a window's token says whose chips are in it and how its open cells can
be filled. Here that includes what the other teams hold.
"""

from collections.abc import Hashable
from itertools import combinations_with_replacement

import numpy as np

from sequence_agents.network.kernels.vocabulary import HEART_STATES, MAX_NEED, USELESS
from sequence_env.core.api import MAX_TEAMS

WIDTH = 32

# An open cell, by whether the mover's team and its rivals hold the card, and how many are hidden.
STATUS = np.array([[[0, 1, 2], [3, 4, 4]], [[5, 6, 6], [7, 7, 7]]], np.uint8)
# With a draft, the last index is 1 if any copy is hidden, and 2 if one lies face up.
DRAFT_STATUS = np.array([[[0, 1, 2], [3, 3, 4]], [[5, 5, 6], [7, 7, 7]]], np.uint8)
_OURS, _THEIRS, _OUT_OF_OUR_REACH, _OUT_OF_THEIRS = {5, 6, 7}, {3, 4, 7}, {0, 3}, {0, 5}
STATUSES = 8
# Any other cell. A chip's token counts on by its team, from the mover's, and then if locked.
FREE, CHIP = STATUSES, STATUSES + 1

# No two choices of five or fewer of these have the same sum, so a sum names a multiset.
DIGIT = np.array([1, 6, 31, 108, 366, 926, 2286, 5733])
_MULTISETS = [
    cells
    for need in range(MAX_NEED + 1)
    for cells in combinations_with_replacement(range(STATUSES), need)
]
CODE_OF_DIGITS = np.zeros(MAX_NEED * DIGIT[-1] + 1, np.int16)
CODE_OF_DIGITS[[DIGIT[list(cells)].sum() for cells in _MULTISETS]] = range(len(_MULTISETS))
FAR = len(_MULTISETS)

# Each owner's first row, and its last code, which windows with more open cells share.
LAST = np.array([sum(len(cells) <= most for cells in _MULTISETS) for most in (5, 4, 4, 4, 3, 3)])
FIRST = np.cumsum(LAST + 1) - (LAST + 1)
NO_TOKEN = -1

COUNTS, CELL_COUNTS, COUNT_VALUES = 18, 8, 16  # the first few also reach every cell
CELL_ROWS = int(FIRST[-1] + LAST[-1] + 1)
CONTEXT_ROWS = CELL_ROWS + CHIP + 2 * MAX_TEAMS
COUNT_ROWS = CONTEXT_ROWS + CELL_COUNTS * COUNT_VALUES
FIRST_LAYER_ROWS = COUNT_ROWS + COUNTS * COUNT_VALUES  # a row for each input
SECOND_LAYER_ROWS = FIRST_LAYER_ROWS + WIDTH  # the same, then its bias
TEAM_ROWS = SECOND_LAYER_ROWS + WIDTH + 1
# For each state of the heart: how many of its open cells we hold, they hold, and lie face up.
HEART_ROWS, HEART_COUNTS = TEAM_ROWS + MAX_TEAMS, 3  # Values from before the heart end here.
ROWS = HEART_ROWS + HEART_STATES * HEART_COUNTS * 4


def window_families() -> list[tuple[float, tuple[Hashable, ...]]]:
    """Each window token's scale, and the groups of like tokens that it learns together with."""
    rows: list[tuple[float, tuple[Hashable, ...]]] = []
    scales = (1, 1, 0.6, 0.3, 0.15, 0.08)
    for owner in range(USELESS):
        for cells in _MULTISETS[: LAST[owner]]:
            kinds = (_OURS, _THEIRS, _OUT_OF_OUR_REACH, _OUT_OF_THEIRS)
            ours, theirs, *lost = (sum(status in kind for status in cells) for kind in kinds)
            group = owner, len(cells)
            families = group, (*group, ours, theirs), (*group, "lost", *map(bool, lost))
            rows.append((scales[len(cells)], families))
        rows.append((scales[-1], ()))
    return rows
