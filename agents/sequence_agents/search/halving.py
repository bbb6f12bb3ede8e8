"""The search: successive halving among a guide's best moves, all judged on the same deals."""

import numpy as np

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.guide import Guide, Roots, as_rewards
from sequence_agents.search.wins import Scores
from sequence_env.core import api as core
from sequence_env.core.api import NOBODY, Integers
from sequence_env.errors import InputError
from sequence_env.moves import notation
from sequence_env.support.arguments import check_count

MAX_SIMULATIONS = 10_000_000  # minutes a move
_FEWEST_DEALS = 8  # a small budget buys fewer candidates, not noisier ones
_FIRST_LOOK = 6  # deals, which show how tense a position is
_HOPELESS = 0.4  # times the root of the deals: about four standard errors of a difference
_LEAST_REGRET = 1e-6  # of any move but the one chosen


def check_simulations(simulations: int, most: int = MAX_SIMULATIONS) -> int:
    if check_count("simulations", simulations) > most:
        raise InputError(f"simulations must be {most:,} at most, not {simulations}")
    return int(simulations)


def search(guide: Guide, roots: Roots, simulations: int) -> tuple[Floats, Floats]:
    """Search the movers' views together. Each row depends on its own view and seed alone.

    Returns:
        The guide's logits as the simulations corrected them, which are 0 for the move to play and
        less for any other, and the expected rewards after that move.
    """
    rules, states = guide.rules, core.fields(roots.views)
    regrets = np.full((len(roots.views), rules.action_count), np.inf)
    running = states["status"] == core.RUNNING
    regrets[~running, notation(rules).read("pass").action] = 0
    ending = (states[name].astype(np.int64) for name in ("to_move", "winner", "forfeiter"))
    scores = core.points(rules.teams, next(ending) % rules.teams, *ending) / core.WIN
    if running.any():
        found = _halve(guide, Roots(*(rows[running] for rows in roots)), simulations)
        regrets[running], scores[running] = found
    logits = (regrets / -guide.temperature).astype(np.float32)
    return logits, as_rewards(rules, scores)


def _halve(guide: Guide, roots: Roots, simulations: int) -> tuple[Scores, Scores]:
    """The score that each action loses, which is 0 for the best alone, and the best's score."""
    shortlists, gaps = guide.opinion(roots)
    shortlists = shortlists[:, : _most_candidates(shortlists.shape[1], simulations)]
    rows, places = np.arange(len(roots.views))[:, None], np.arange(shortlists.shape[1])
    actions, sizes = shortlists, (shortlists != NOBODY).sum(axis=1)
    totals, deals, budgets = _first_look(guide, roots, actions, simulations)
    regrets, rounds = gaps.copy(), _rounds(sizes)
    while (sizes > 1).any():
        more = np.maximum(budgets // (rounds.clip(1) * sizes), 1) * (sizes > 1)
        totals += guide.simulate(roots, actions, deals, more)[0]
        deals, budgets, rounds = deals + more, budgets - more * sizes, rounds - 1
        is_in = actions != NOBODY
        standing = np.where(is_in, totals - guide.trust * gaps[rows, actions], -np.inf)
        behind = standing.max(axis=1, keepdims=True) - standing
        weighed = behind / (deals[:, None] + guide.trust)
        regrets[is_in.nonzero()[0], actions[is_in]] = weighed[is_in]
        is_close = behind < _HOPELESS * np.sqrt(deals[:, None])
        sizes = np.minimum((sizes + 1) // 2, is_close.sum(axis=1))
        order = behind.argsort(axis=1, kind="stable")
        actions = np.where(places < sizes[:, None], actions[rows, order], NOBODY)
        totals = totals[rows, order]
    # A move that was not tried keeps its gap from the average of those that were.
    is_tried = shortlists != NOBODY
    tried, listed = (is_tried.nonzero()[0], shortlists[is_tried]), is_tried.sum(axis=1)
    shifts = np.bincount(tried[0], regrets[tried] - gaps[tried]) / listed
    completed = gaps + shifts[:, None]
    completed[tried] = regrets[tried]
    completed = completed.clip(_LEAST_REGRET)
    completed[rows, actions[:, :1]] = 0
    return completed, totals[:, 0] / deals


def _first_look(
    guide: Guide, roots: Roots, actions: Integers, simulations: int
) -> tuple[Scores, Integers, Integers]:
    """Play a few deals to see how much more each view is worth: the totals, deals and budgets.

    A move with no rival gets those few alone, for its value.
    """
    sizes = (actions != NOBODY).sum(axis=1)
    looks = (sizes == 1) | ((guide.tense > 0) & (simulations >= 2 * sizes * _FIRST_LOOK))
    deals = looks * min(_FIRST_LOOK, simulations)
    totals, squares = guide.simulate(roots, actions, np.zeros_like(deals), deals)
    variances = squares / _FIRST_LOOK - ((totals - totals[:, :1]) / _FIRST_LOOK) ** 2
    spreads = np.sqrt(variances.clip(0)).sum(axis=1, where=actions != NOBODY) / (sizes - 1).clip(1)
    shares = np.where(looks, np.minimum(spreads / (guide.tense or 1), 1) ** 2, 1)
    return totals, deals, ((simulations - deals * sizes) * shares).astype(np.int64)


def _most_candidates(size: int, simulations: int) -> int:
    size = min(size, simulations)
    while size > 2 and size * _rounds(np.array(size)) * _FEWEST_DEALS > simulations:
        size -= 1
    return size


def _rounds(candidates: Integers) -> Integers:
    return np.ceil(np.log2(candidates)).astype(np.int64)
