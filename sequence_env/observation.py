"""The names, shapes and scales of the observation's bytes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.variants.rules import Rules

VERSIONS = (0,)
PHASES = ("play", "draw", "late_draw")


@dataclass(frozen=True, eq=False)
class ObservationLayout:
    """Where each named part lies in the flat observation."""

    shapes: dict[str, tuple[int, ...]]
    slices: dict[str, slice]
    scale: NDArray[np.float32]  # [features]; the environments' floats are bytes * scale

    @property
    def size(self) -> int:
        return len(self.scale)


def check_version(version: int) -> None:
    if isinstance(version, bool) or version not in VERSIONS:
        raise ValueError(f"there is no environment version {version!r}; choose from {VERSIONS}")


@lru_cache(maxsize=64)
def observation_layout(rules: Rules, version: int = 0) -> ObservationLayout:
    check_version(version)
    board = (rules.rows, rules.columns)
    parts: list[tuple[str, tuple[int, ...], Any]] = [  # name, shape, largest value
        ("chips", (rules.teams, *board), 1),
        ("locked", board, 1),
        ("free", board, 1),
        ("playable", board, 1),
        ("hand", (len(rules.board_cards),), rules.copies[:-2]),
        ("wild_held", (), rules.copies[-2]),
        ("remove_held", (), rules.copies[-1]),
        ("unseen", (len(rules.board_cards),), rules.copies[:-2]),
        ("wild_unseen", (), rules.copies[-2]),
        ("remove_unseen", (), rules.copies[-1]),
        ("sequences", (rules.teams,), rules.sequences_to_win),
        ("chips_left", (rules.teams,), max(rules.chip_supply)),
        ("hand_sizes", (rules.players,), rules.hand_size),
        ("to_move", (rules.players,), 1),
        ("phase", (len(PHASES),), 1),
        ("deck_size", (), sum(rules.copies)),
        ("exchanges_left", (), rules.exchanges),
        ("passes", (), rules.players),
        ("draw_pending", (), 1),
    ]
    slices, largest = {}, []  # type: ignore[var-annotated]
    for name, shape, most in parts:
        slices[name] = slice(len(largest), len(largest) + prod(shape))
        largest.extend(np.broadcast_to(most, prod(shape)))
    scale = np.float32(1) / np.maximum(np.array(largest, np.float32), np.float32(1))
    scale.flags.writeable = False
    return ObservationLayout({name: shape for name, shape, _ in parts}, slices, scale)


def split_observation(
    rules: Rules, observation: ArrayLike, version: int = 0
) -> dict[str, NDArray[Any]]:
    """Name the planes and scalars of one flat observation, or of an array of them."""
    layout = observation_layout(rules, version)
    flat = np.asarray(observation)
    if flat.shape[-1:] != (layout.size,):
        raise ValueError(
            f"an observation of {rules!r} has {layout.size} features, but the shape is {flat.shape}"
        )
    return {
        name: flat[..., layout.slices[name]].reshape(flat.shape[:-1] + shape)
        for name, shape in layout.shapes.items()
    }
