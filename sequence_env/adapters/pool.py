"""Pools of bots: reading `opponent=`, and drawing a member for each game."""

import math
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.api import Integers
from sequence_env.errors import InputError, brief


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
    """A pool for each slot.

    Attributes:
        given: Each slot's pool as the user wrote it.
        numbers: [size, members], the numbers by which the caller knows the bots.
        bounds: [size, members], the running sums of their chances, of which the last is 1.
        has_had_pool: Whether any slot was ever given a list or a dict, and not one bot.
    """

    def __init__(self, size: int) -> None:
        self.given: list[Any] = [None] * size
        self.numbers = np.zeros((size, 1), np.int64)
        self.has_had_pool = False
        self.bounds = np.ones((size, 1))

    def assign(self, slots: Integers, given: Any, numbers: list[int], chances: Any) -> None:
        """Give those slots a pool. A shorter one than the longest repeats its last member."""
        self.has_had_pool |= isinstance(given, Mapping | list | tuple)
        bounds = np.cumsum(chances)
        width = max(len(numbers), self.numbers.shape[1])
        self.numbers, self.bounds = _widen(self.numbers, width), _widen(self.bounds, width)
        self.numbers[slots] = _widen(np.array([numbers]), width)
        self.bounds[slots] = _widen(bounds[None] / bounds[-1], width)
        for slot in slots.tolist():
            self.given[slot] = given


def _widen(rows: NDArray[Any], width: int) -> NDArray[Any]:
    return rows.take(range(width), axis=1, mode="clip")
