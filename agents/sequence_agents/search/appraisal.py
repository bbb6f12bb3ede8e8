"""Every legal move's chance to win, measured by playing on after it."""

import numpy as np

from sequence_agents.search.guide import Guide
from sequence_agents.search.wins import Scores, find_wins
from sequence_env.core.api import DEAD, Bytes, Integers

_FIRST_DEALS = 32
_UNSEARCHED = 1 << 40  # the first deal's number: the search's own deals flatter its choice
_SPREAD = 0.25  # of a difference over deals, in a tense position
_SURPRISE = 0.3  # a difference that is counted once, since a few deals can all miss a rare one
_SHORT_OF_A_WIN = 0.99
_LEAST_REGRET = 1e-4


def appraise(
    guide: Guide, view: Bytes, seed: int, actions: Integers, most_deals: int
) -> tuple[Scores, Scores]:
    """Play each action on the same deals as the first, until their difference is known.

    No guess of the guide's about a move goes into its chance, since a network that never plays
    some kind of move has never learnt what it costs.

    Args:
        guide: Plays every seat.
        view: One packed row.
        seed: Decides the deals.
        actions: All the legal ones, beginning with the bot's choice.
        most_deals: For any action. The first gets them all, and the others as many as it takes
            to know their difference as well as so many would know a typical one.

    Returns:
        The chances, of which the first is the highest, and the standard errors of their
        differences from it.
    """
    seeds, size = np.array([seed], np.uint64), len(actions)
    leads, squares, deals = np.zeros((3, size))
    total, errors, played = 0.0, np.full(size, np.inf), 0
    while played < most_deals:
        more = min(max(played // 2, _FIRST_DEALS), most_deals - played)
        unsure = np.union1d(0, np.flatnonzero(errors > _SPREAD / most_deals**0.5))
        numbers = np.array([_UNSEARCHED + played]), np.array([more])
        sums, squared = (
            row[0] for row in guide.simulate(view, seeds, actions[None, unsure], *numbers)
        )
        total, played = total + sums[0], played + more
        leads[unsure] += sums - sums[0]
        squares[unsure] += squared
        deals[unsure] = played
        errors = np.sqrt(squares - leads**2 / deals + _SURPRISE**2) / deals
    chances = _first_on_top(total / played + leads / deals)
    wins = find_wins(guide.rules, view)[0, actions]
    if wins.any():  # which is still there after a dead card is turned in
        is_dead = actions >= DEAD * len(guide.rules.cells)
        return np.where(wins | is_dead, 1.0, chances), errors
    return chances, errors


def _first_on_top(chances: Scores) -> Scores:
    """The nearest chances, by least squares, among which the first is the highest."""
    ordered = np.append(chances[0], -np.sort(-chances[1:]))
    top = (ordered.cumsum() / np.arange(1, len(chances) + 1)).max()
    top = min(max(top, _LEAST_REGRET), _SHORT_OF_A_WIN)
    return np.append(top, chances[1:].clip(0, top - _LEAST_REGRET))
