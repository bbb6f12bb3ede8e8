"""Pools of bots: reading `opponent=`, and drawing a member for each game."""

import math
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.api import Integers
from sequence_env.errors import InputError, brief

ROLES = ("opponent", "partner")


def read_pool(opponent: Any) -> tuple[list[Any], NDArray[np.float64]]:
    """The members of a pool, and how often each is drawn. No bot is loaded.

    Args:
        opponent: One bot, a list or tuple of bots, or a dict from bots to their weights.

    Returns:
        The members in the order given, and their chances, float64 [members], which sum to 1.

    Raises:
        InputError: The pool is empty or has no order, or a weight is no finite number from 0 up,
            or all weights are 0.

    Example:
        >>> read_pool({"greedy": 1, "ppo": 3})
        (['greedy', 'ppo'], array([0.25, 0.75]))
    """
    if isinstance(opponent, Set):
        raise InputError("a pool of opponents needs an order: give a list or a dict, not a set")
    members = list(opponent) if isinstance(opponent, Mapping | list | tuple) else [opponent]
    weights = list(opponent.values()) if isinstance(opponent, Mapping) else [1] * len(members)
    for member, weight in zip(members, weights, strict=True):
        is_number = isinstance(weight, Real) and not isinstance(weight, bool)
        if not (is_number and 0 <= weight < math.inf):
            raise InputError(
                f"a pool maps each opponent to its weight, a finite number from 0 up, "
                f"but {brief(member)} has {brief(weight)}"
            )
    if not any(weights):
        raise InputError("a pool of opponents needs a member whose weight is above 0")
    chances = np.array(weights, np.float64) / max(weights)  # so that the sum cannot overflow
    return members, chances / chances.sum()


class Pools:
    """For each of `ROLES`, a pool for each slot.

    Attributes:
        given: By role, each slot's pool as the user wrote it.
        numbers: [roles, size, members], the numbers by which the caller knows the bots.
        bounds: [roles, size, members], the running sums of their chances, of which the last is 1.
        has_had_pool: Whether any slot's opponent was ever a list or a dict, and not one bot.
    """

    def __init__(self, size: int) -> None:
        self.given: dict[str, list[Any]] = {role: [None] * size for role in ROLES}
        self.numbers, self.bounds = np.zeros((2, size, 1), np.int64), np.ones((2, size, 1))
        self.has_had_pool = False

    def assign(
        self, role: str, slots: Integers, given: Any, numbers: list[int], chances: Any
    ) -> None:
        """Give those slots a pool. A shorter one than the longest repeats its last member."""
        self.has_had_pool |= role == "opponent" and isinstance(given, Mapping | list | tuple)
        bounds, width = np.cumsum(chances), max(len(numbers), self.numbers.shape[-1])
        self.numbers, self.bounds = _widen(self.numbers, width), _widen(self.bounds, width)
        self.numbers[ROLES.index(role), slots] = _widen(np.array(numbers), width)
        self.bounds[ROLES.index(role), slots] = _widen(bounds / bounds[-1], width)
        for slot in slots.tolist():
            self.given[role][slot] = given


def _widen(rows: NDArray[Any], width: int) -> NDArray[Any]:
    return rows.take(range(width), axis=-1, mode="clip")
