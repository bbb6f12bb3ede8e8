"""How many deals an interval of a given width takes."""

import math

FIRST_LOOK = 10  # deals


def reach(score: float, limits: tuple[float, float]) -> float:
    """How far the interval extends from the score, on its longer side."""
    return max(score - limits[0], limits[1] - score)


def needed(played: int, reached: float, wanted: float) -> int:
    """How many games or deals in all would bring an interval's reach down to `wanted`."""
    return math.ceil(played * (reached / wanted) ** 2)


def next_look(deals: int, reached: float, wanted: float) -> int:
    """After how many deals to look at the interval again; `deals` itself if it is narrow enough.

    It goes half of the estimated way, so that a poor estimate wastes few games.
    """
    if reached <= wanted:
        return deals
    half = (needed(deals, reached, wanted) - deals) // 2
    return deals + min(max(half, deals // 50, 5), deals)
