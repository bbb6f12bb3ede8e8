"""The names, shapes and scales of the observation's bytes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.core.observe import list_parts
from sequence_env.errors import InputError
from sequence_env.variants.rules import Rules

VERSIONS = (0,)
PHASES = ("play", "draw", "late_draw", "lock", "take")


@dataclass(frozen=True, eq=False)
class ObservationLayout:
    """Where each named part lies in the flat observation.

    Attributes:
        shapes: Each part's shape, in their order.
        slices: Each part's features.
        largest: uint8 [features]; no byte exceeds it.
        scale: float32 [features]; the environments' floats are the bytes times this.
    """

    shapes: dict[str, tuple[int, ...]]
    slices: dict[str, slice]
    largest: NDArray[np.uint8]
    scale: NDArray[np.float32]

    @property
    def size(self) -> int:
        """The number of features."""
        return len(self.scale)


def check_version(version: int) -> None:
    if isinstance(version, bool) or version not in VERSIONS:
        raise InputError(f"there is no environment version {version!r}; choose from {VERSIONS}")


@lru_cache(maxsize=64)
def observation_layout(rules: Rules, version: int = 0) -> ObservationLayout:
    """Describe the flat observation.

    Args:
        rules: From `load_rules`.
        version: The environment version.

    Returns:
        Its `size`, its parts' `shapes` and `slices`, each feature's `largest` value and `scale`.

    Raises:
        InputError: There is no such version.

    Example:
        >>> from sequence_env import load_rules
        >>> layout = observation_layout(load_rules("classic"))
        >>> layout.size, layout.shapes["chips"]
        (615, (2, 10, 10))
    """
    check_version(version)
    parts = list_parts(rules)
    slices: dict[str, slice] = {}
    limits: list[int] = []
    for name, shape, most in parts:
        slices[name] = slice(len(limits), len(limits) + prod(shape))
        limits.extend(np.broadcast_to(most, shape).ravel())
    largest = np.clip(limits, 1, 255).astype(np.uint8)
    scale = np.float32(1) / largest.astype(np.float32)
    largest.flags.writeable = scale.flags.writeable = False
    return ObservationLayout({name: shape for name, shape, _ in parts}, slices, largest, scale)


def split_observation(
    rules: Rules, observation: ArrayLike, version: int = 0
) -> dict[str, NDArray[Any]]:
    """Name the parts of flat observations.

    Args:
        rules: From `load_rules`.
        observation: Bytes or floats, [..., features].
        version: The environment version.

    Returns:
        Each part, [..., *shape], as a view of the same memory.

    Raises:
        InputError: The number of features is not that of these rules.
    """
    layout = observation_layout(rules, version)
    flat = _as_flat(rules, observation, version)
    return {
        name: flat[..., layout.slices[name]].reshape(flat.shape[:-1] + shape)
        for name, shape in layout.shapes.items()
    }


@lru_cache(maxsize=64)
def _plane_sources(rules: Rules, version: int) -> dict[str, NDArray[np.intp]]:
    """For each plane, the feature that each of its cells copies, [rows, columns]."""
    board = (rules.rows, rules.columns)
    parts = split_observation(rules, np.arange(observation_layout(rules, version).size), version)
    has_no_card = np.reshape([face is None for face in rules.cell_faces], board)
    faces = np.reshape([face or 0 for face in rules.cell_faces], board)
    planes = {}
    if rules.draft:
        by_seat = {f"known_{seat}": cards for seat, cards in enumerate(parts.pop("known"))}
        for name, cards in {"draft": parts.pop("draft"), **by_seat}.items():
            parts |= {name: cards[:-2], f"wild_{name}": cards[-2], f"remove_{name}": cards[-1]}
    for name, features in parts.items():
        if name in ("hand", "unseen", "draft") or name.startswith("known_"):
            # A cell with no card is never playable, so that byte supplies its 0.
            planes[name] = np.where(has_no_card, parts["playable"], features[faces])
        elif features.ndim in (0, 2):
            planes[name] = np.broadcast_to(features, board)
        else:
            for index, feature in enumerate(features):
                planes[f"{name}_{index}"] = np.broadcast_to(feature, board)
    return planes


def plane_names(rules: Rules, version: int = 0) -> list[str]:
    """Name the channels of `observation_planes`.

    Args:
        rules: From `load_rules`.
        version: The environment version.

    Returns:
        The names, in order.
    """
    return list(_plane_sources(rules, version))


def observation_planes(
    rules: Rules, observation: ArrayLike, *, channels_last: bool = False, version: int = 0
) -> NDArray[Any]:
    """Lay flat observations out on the board, for a convolutional network.

    A count for each card lies on the cells that show the card; any other number fills a plane.

    Args:
        rules: From `load_rules`.
        observation: Bytes or floats, [..., features].
        channels_last: Put the channels after the rows and columns.
        version: The environment version.

    Returns:
        A new array of the same type, [..., channels, rows, columns].

    Raises:
        InputError: The number of features is not that of these rules.
    """
    flat = _as_flat(rules, observation, version)
    sources = list(_plane_sources(rules, version).values())
    return flat.take(np.stack(sources, axis=-1 if channels_last else 0), axis=-1)


def _as_flat(rules: Rules, observation: ArrayLike, version: int) -> NDArray[Any]:
    flat, size = np.asarray(observation), observation_layout(rules, version).size
    if flat.shape[-1:] != (size,):
        raise InputError(
            f"an observation of {rules!r} has {size} features, but the shape is {flat.shape}"
        )
    return flat
