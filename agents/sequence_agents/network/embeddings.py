"""How each token's embedding is put together from learned parts.

A token has a row of its own and shares two with its like, so that rare tokens learn from common
ones. Windows far from complete are scaled down, because a board has dozens of each.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels import vocabulary as v

_Description = tuple[float, Hashable, Hashable]  # a token's scale and its two families


@dataclass(frozen=True, eq=False)
class Embedding:
    """Token `t` embeds as `scale[t] * (own[t] + shared[families[t]].sum(0))`."""

    scale: NDArray[np.float32]  # [tokens, 1]
    families: NDArray[np.int64]  # [tokens, 2]

    @property
    def family_count(self) -> int:
        return int(self.families.max()) + 1


def _embedding(tokens: list[_Description]) -> Embedding:
    numbers: dict[Hashable, int] = {}
    families = [[numbers.setdefault(key, len(numbers)) for key in keys] for _, *keys in tokens]
    scale = np.array([[scale] for scale, *_ in tokens], np.float32)
    return Embedding(scale, np.array(families, np.int64))


def _windows(role: int, last_codes: NDArray[np.int64], scales: list[float]) -> list[_Description]:
    tokens: list[_Description] = []
    for owner, last in enumerate(last_codes[: v.USELESS].tolist()):
        for cells in v.MULTISETS[:last]:
            held = sum(prospect <= v.HELD_CONTESTED for prospect in cells)
            hopeless = v.NONE_UNSEEN in cells
            family = (role, owner, len(cells))
            tokens.append((scales[len(cells)], family, (*family, held, hopeless)))
        tokens.append((scales[-1], (role, owner), (role, owner)))
    return tokens


BOARD = _embedding(
    _windows(0, v.BOARD_LAST, [1, 1, 0.6, 0.25, 0.08, 0.03])
    + [
        (0.5, ("cell", kind), ("side", kind // v.URGENCIES, prospect))
        for kind in range(3 * v.URGENCIES)
        for prospect in range(v.PROSPECTS)
    ]
    + [
        (0.5, ("count", index), ("range", index, value // 3))
        for index in range(v.COUNTS)
        for value in range(v.COUNT_VALUES)
    ]
)
MOVES = _embedding(
    [
        token
        for role in (v.PLACING, v.FORGOING, v.REMOVING)
        for token in _windows(role, v.MOVE_LAST, [2, 1.2, 0.7, 0.35, 0.2])
    ]
    + [
        (1.0, ("kind", index // v.DETAILS), ("detail", index // v.PROSPECTS))
        for index in range(v.MOVE_TOKENS - v.KIND_TOKENS)
    ]
)
