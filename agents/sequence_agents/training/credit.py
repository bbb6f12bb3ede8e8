"""Giving each seat the credit for its own decisions."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.errors import InputError
from sequence_env.support.arguments import as_indices


def seat_advantages(
    games: ArrayLike,
    seats: ArrayLike,
    values: ArrayLike,
    rewards: ArrayLike,
    gae_lambda: float = 1.0,
    gamma: float = 1.0,
) -> NDArray[np.float32]:
    """Estimate advantages (GAE) along each seat's own decisions, ending in its own reward.

    Flipping the sign at each step, as for chess, is wrong in Sequence: a seat moves twice running
    when it turns in a dead card, and there may be partners or a third team. Here no sign is
    flipped. What follows a decision is the same seat's next decision in that game.

    Args:
        games: Integers [n]: each decision's game, as a row of `rewards`. The decisions of one game
            come in the order in which they were made. Games may be interleaved, and the decisions
            of seats that do not learn may be left out.
        seats: Integers [n]: the seat that decided.
        values: Floats [n]: the reward that this seat expected then. Detach a tensor first.
        rewards: Floats [games, players]: each game's final rewards, as in `Batch.rewards`. For a
            game that was cut short, give each seat's value at that point.
        gae_lambda: From 0, which trusts the next value alone, to 1, the final reward alone.
        gamma: The discount from one of a seat's decisions to its next, from 0 to 1.

    Returns:
        float32 [n]. Adding `values` gives the targets for the value function.

    Raises:
        InputError: The shapes disagree, or a game, a seat or a factor is out of range.
        TypeError: `games` or `seats` are not integers.

    Example:
        Seat 0 moves twice running, and then seat 1 wins.

        >>> seat_advantages([0, 0, 0], [0, 0, 1], [0.25, 0.5, 0.0], [[-1, 1]]).tolist()
        [-1.25, -1.5, 1.0]
    """
    estimates, final = np.asarray(values, np.float32), np.asarray(rewards, np.float32)
    if final.ndim != 2 or not np.shape(games) == np.shape(seats) == estimates.shape != ():
        shapes = ", ".join(str(list(np.shape(array))) for array in (games, seats, values, rewards))
        raise InputError(
            f"games, seats and values must each be [n], and rewards [games, players], not {shapes}"
        )
    if not (0 <= gae_lambda <= 1 and 0 <= gamma <= 1):
        raise InputError(f"gae_lambda and gamma must be from 0 to 1, not {gae_lambda} and {gamma}")
    size, players = final.shape
    owners = as_indices("games", games, size) * players + as_indices("seats", seats, players)
    by_owner, counts = np.argsort(owners, kind="stable"), np.bincount(owners)
    ends, targets = counts.cumsum(), final.flatten()
    advantages = np.empty_like(estimates)
    for back in range(1, counts.max(initial=0) + 1):  # all last decisions, then those before, ...
        active = np.flatnonzero(counts >= back)
        rows = by_owner[ends[active] - back]
        advantages[rows] = targets[active] - estimates[rows]
        targets[active] = gamma * (estimates[rows] + gae_lambda * advantages[rows])
    return advantages
