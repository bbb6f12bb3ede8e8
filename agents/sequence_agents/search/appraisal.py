"""Moves' chances to win, measured by playing on after them.

The guide's guess at a move only orders those that the games cannot tell apart. A network that never
plays some kind of move has not learnt what it costs, nor what the positions after it are worth.
"""

import numpy as np

from sequence_agents.search.guide import Guide, Roots
from sequence_agents.search.wins import Scores, find_wins
from sequence_env.core.api import DEAD, Integers
from sequence_env.moves import notation

ERRORS_OF_A_DIFFERENCE = 3  # Within so many standard errors, two moves may be equal.
_TO_THE_END = 200  # turns, which only a game that is stuck outlasts
# By then the values have recovered from a strange move, and later cards add only noise.
_TURNS_OF_A_COMPARISON = 16
_FIRST_DEALS = 32
_UNSEARCHED = 1 << 40  # the first deal's number: the search's own deals flatter its choice
_SPREAD = 0.3  # of a difference over deals, in a tense position
_RARE_SWING = 0.4  # a difference that is counted once, since a few deals can all miss a rare one
_ERROR_OF_A_POOR_MOVE = 0.027  # of one that loses three times as much, as most wild cards do
_SHORT_OF_A_WIN = 0.99
_LEAST_LOSS = 1e-4


def appraise(guide: Guide, root: Roots, actions: Integers, deals: int) -> tuple[Scores, Scores]:
    """Play the first action out, and compare each of the others with it on the same deals.

    Args:
        guide: Plays every seat.
        root: One position.
        actions: Legal ones, beginning with the bot's choice. The others don't affect each other.
        deals: The most for a comparison. Twice as many games are played out.

    Returns:
        The chances, and the standard errors of their differences from the first. That one is the
        highest, unless another is clearly better.
    """
    games = np.array([_UNSEARCHED]), np.array([2 * deals])
    total = guide.measuring(_TO_THE_END).simulate(root, actions[None, :1], *games)[0].item()
    leads, errors = _compare(guide.measuring(_TURNS_OF_A_COMPARISON), root, actions, deals)
    wins = find_wins(guide.rules, root.views)[0, actions]
    best = 1.0 if wins[0] else min(max(total / (2 * deals), _LEAST_LOSS), _SHORT_OF_A_WIN)
    guesses = guide.opinion(root).gaps[0, actions]
    losses = np.maximum(-leads, np.minimum(guesses, errors)).clip(_LEAST_LOSS)
    is_better = leads > ERRORS_OF_A_DIFFERENCE * errors
    chances = (best + np.where(is_better, leads, -losses)).clip(0, _SHORT_OF_A_WIN)
    chances[0] = best
    if wins[0]:  # which is still there after a dead card is turned in
        cells = len(guide.rules.cells)
        is_dead = (actions >= DEAD * cells) & (actions < notation(guide.rules).read("pass").action)
        chances[wins | is_dead] = 1.0
    return chances, errors


def _compare(guide: Guide, root: Roots, actions: Integers, most: int) -> tuple[Scores, Scores]:
    """Each action's mean lead over the first, and its error. A calm or poor one needs few deals."""
    leads, squares, errors = np.zeros((3, len(actions)))
    deals, unsure, played = np.ones(len(actions)), np.arange(1, len(actions)), 0
    while len(unsure) and played < most:
        more = min(max(played // 2, _FIRST_DEALS), most - played)
        tried, numbers = actions[None, np.append(0, unsure)], np.array([_UNSEARCHED + played])
        (sums,), (squared,) = guide.simulate(root, tried, numbers, np.array([more]))
        played += more
        leads[unsure] += sums[1:] - sums[0]
        squares[unsure] += squared[1:]
        deals[unsure] = played
        errors[unsure] = np.sqrt(squares - leads**2 / deals + _RARE_SWING**2)[unsure] / played
        enough = np.minimum(-leads / deals / 3, _ERROR_OF_A_POOR_MOVE).clip(_SPREAD / most**0.5)
        unsure = unsure[(errors > enough)[unsure]]
    return leads / deals, errors
