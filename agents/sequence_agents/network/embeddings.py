"""How each token's embedding is put together from learned parts.

A token has a row of its own and shares two with its like, so that rare tokens learn from common
ones. Windows far from complete are scaled down, because a board has dozens of each.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels import vocabulary as v

_Description = tuple[float, Hashable, Hashable]  # a token's scale and its two families


@dataclass(frozen=True, eq=False)
class Embedding:
    """Token `t` embeds as `scale[t] * (own[t] + shared[families[t]].sum(0))`."""

    scale: NDArray[np.float32]  # [tokens, 1]
    families: NDArray[np.int64]  # [tokens, 2]
    plain: int  # how many tokens occur without a draft or a heart. They come first.

    @property
    def family_count(self) -> int:
        return int(self.families.max()) + 1

    @property
    def plain_families(self) -> int:
        return int(self.families[: self.plain].max()) + 1

    def without_house_tokens(self) -> "Embedding":
        return Embedding(self.scale[: self.plain], self.families[: self.plain], self.plain)


def _embedding(plain: list[_Description], house: list[_Description]) -> Embedding:
    tokens = plain + house
    numbers: dict[Hashable, int] = {}
    families = [[numbers.setdefault(key, len(numbers)) for key in keys] for _, *keys in tokens]
    scale = np.array([[scale] for scale, *_ in tokens], np.float32)
    return Embedding(scale, np.array(families, np.int64), len(plain))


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


def _holders(role: Hashable, scales: list[float]) -> list[_Description]:
    tokens: list[_Description] = []
    for owner, cells in product(range(v.USELESS), v.HOLDER_SETS):
        ours, theirs = (
            sum(h in (side, v.BOTH_SIDES) for h in cells) for side in (v.OUR_TEAM, v.RIVALS)
        )
        family, face_up = ("holders", role, owner, len(cells)), cells.count(v.THE_DRAFT)
        tokens.append((scales[len(cells)], (*family, ours, face_up), (*family, theirs)))
    return tokens


def _grid(name: Hashable, scale: float, kinds: int, details: int) -> list[_Description]:
    """Tokens that are alike by their kind, and by their detail."""
    pairs = product(range(kinds), range(details))
    return [(scale, (name, "kind", kind), (name, "detail", detail)) for kind, detail in pairs]


_MOVE_SCALES = [2, 1.2, 0.7, 0.35, 0.2]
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
    ],
    _holders("board", [1, 1, 0.6, 0.25])
    + [
        token
        for side in range(3)
        for token in _grid(("held cell", side), 0.5, v.URGENCIES, v.STATUSES)
    ]
    + [
        (1.0, ("draft count", index, value // 4), ("draft rest", index, value % 4))
        for index, value in product(range(v.DRAFT_COUNTS), range(v.COUNT_VALUES))
    ]
    + _grid("heart", 1.0, v.HEART_STATES, v.HEART_DETAILS),
)
MOVES = _embedding(
    [
        token
        for role in (v.PLACING, v.FORGOING, v.REMOVING)
        for token in _windows(role, v.MOVE_LAST, _MOVE_SCALES)
    ]
    + [
        (1.0, ("kind", index // v.DETAILS), ("detail", index // v.PROSPECTS))
        for index in range(v.PLAIN_MOVE_TOKENS - v.KIND_TOKENS)
    ],
    _windows(v.TAKING, v.MOVE_LAST, _MOVE_SCALES)
    + [token for role in range(v.ROLES) for token in _holders(role, [2, 2, 1.2, 0.5])]
    + _grid("status", 1.0, v.USES, v.STATUSES)
    + [token for role in range(v.ROLES) for token in _grid(("heart", role), 3.0, v.HEART_STATES, 4)]
    + _grid("take", 2.0, 5, v.TAKE_DETAILS),
)
