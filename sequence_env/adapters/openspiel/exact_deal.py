"""Finding a deal that explains the history as an integer programme, where annealing is stuck."""

from collections import Counter

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from sequence_env.adapters.openspiel.annealing import FACE, HOLDER, START, STOP, TIME, Integers


def solve_deal(slots: Integers, demands: Integers, lines: Integers) -> None:
    """Rearrange the faces of `slots` so that all demands are met. The true deal is one answer."""
    groups: list[tuple[Integers, int, int]] = []  # variables, and the least and most of their sum
    choices: list[tuple[int, int]] = []  # a variable says whether this slot has this face
    for start, stop in np.unique(slots[:, [START, STOP]], axis=0).tolist():
        copies = Counter(slots[start:stop, FACE].tolist())
        grid = len(choices) + np.arange((stop - start) * len(copies)).reshape(-1, len(copies))
        choices += [(slot, face) for slot in range(start, stop) for face in copies]
        groups += [(row, 1, 1) for row in grid]
        groups += [(column, n, n) for column, n in zip(grid.T, copies.values(), strict=True)]
    slot_of, face_of = np.array(choices).T
    line_of, time_of = slots[slot_of, HOLDER] + face_of, slots[slot_of, TIME]
    for line in np.flatnonzero(np.diff(lines)):
        in_line = np.flatnonzero(line_of == line)
        for by, least, most, _ in demands[lines[line] : lines[line + 1]].tolist():
            groups.append((in_line[time_of[in_line] < by], least, most))

    variables, lower, upper = zip(*groups, strict=True)
    columns, row_starts = np.concatenate(variables), np.cumsum([0, *map(len, variables)])
    sums = csr_array((np.ones(len(columns)), columns, row_starts), (len(groups), len(choices)))
    result = milp(
        np.zeros(len(choices)),
        integrality=np.ones(len(choices)),
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(sums, lower, upper),
    )
    if not result.success:
        raise RuntimeError(f"found no deal that explains the history: {result.message}")
    chosen = result.x > 0.5
    slots[slot_of[chosen], FACE] = face_of[chosen]
