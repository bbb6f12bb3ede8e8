"""Reading `opponent=`, which is one bot or a pool of them."""

import math
from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
        if isinstance(weight, bool) or not isinstance(weight, Real) or not 0 <= weight < math.inf:
            raise InputError(
                f"a pool maps each opponent to its weight, a finite number from 0 up, "
                f"but {brief(member)} has {brief(weight)}"
            )
    if not any(weights):
        raise InputError("a pool of opponents needs a member whose weight is above 0")
    chances = np.array(weights, np.float64) / max(weights)  # so that the sum cannot overflow
    return members, chances / chances.sum()
