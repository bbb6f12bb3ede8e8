"""The search: successive halving among the heuristic's best plays, all on the same deals."""

import math

import numpy as np

from sequence_agents.bots.kernels.belief import imagine_deal, read_last_plays
from sequence_agents.bots.kernels.mind import MAX_CANDIDATES, QUOTAS, Mind, Model, Weights
from sequence_agents.bots.kernels.policy import WINNING, best_play, forced_action, score_plays
from sequence_agents.bots.kernels.rollout import roll_out
from sequence_env.core import api as core
from sequence_env.core.api import State, Table, inlined, kernel

_FEWEST_DEALS = 8  # a small budget buys fewer candidates, not noisier ones
_HANDICAP = 1.3  # in rollouts won, times the root of a play's gap to the heuristic's best score
_WIDEST_GAP = 0.3  # beyond it, the gap says little more
_HOPELESS = 0.4  # times the root of the deals: about four standard errors of a difference


@inlined
def _rounds(candidates: int) -> int:
    rounds = 1
    while 1 << rounds < candidates:
        rounds += 1
    return rounds


@inlined
def _pick_candidates(rules: Table, mind: Mind, best: float, simulations: int) -> int:
    """Move the best of the listed plays into `mind.candidates`, and return how many."""
    wanted = MAX_CANDIDATES
    while wanted > 2 and wanted * _rounds(wanted) * _FEWEST_DEALS > simulations:
        wanted -= 1
    size, picked = 0, mind.picked
    core.clear(picked)
    for _ in range(mind.plays):
        top = 0
        for index in range(mind.plays):
            top = index if mind.scores[index] > mind.scores[top] else top
        kind = core.split_action(rules, mind.actions[top])[0]
        if picked[kind] < QUOTAS[kind]:
            candidate = mind.candidates[size]
            candidate.action, candidate.total, candidate.regret = mind.actions[top], 0.0, 0.0
            candidate.handicap = _HANDICAP * math.sqrt(min(best - mind.scores[top], _WIDEST_GAP))
            mind.ranking[size] = size
            picked[kind] += 1
            size += 1
        if size == wanted:
            break
        mind.scores[top] = -np.inf
    return size


@inlined
def _standing(mind: Mind, rank: int) -> float:
    candidate = mind.candidates[mind.ranking[rank]]
    return candidate.total - candidate.handicap


@inlined
def _keep_better_half(mind: Mind, running: int, deals: int) -> int:
    """Sort the running candidates, best first, and return how many go on."""
    for sorted_size in range(1, running):
        rank = sorted_size
        while rank > 0 and _standing(mind, rank) > _standing(mind, rank - 1):
            mind.ranking[rank], mind.ranking[rank - 1] = mind.ranking[rank - 1], mind.ranking[rank]
            rank -= 1
    hopeful = 0
    for rank in range(running):
        behind = _standing(mind, 0) - _standing(mind, rank)
        mind.candidates[mind.ranking[rank]].regret = behind / deals
        hopeful += behind < _HOPELESS * math.sqrt(deals)
    return min(hopeful, (running + 1) // 2)


@kernel
def search(
    rules: Table,
    view: State,
    weights: Weights,
    model: Model,
    mind: Mind,
    best: float,
    simulations: int,
    key: np.uint64,
) -> float:
    """Rank the plays, once `score_plays` has returned `best`. Returns the first's chance to win."""
    running = mind.candidate_count = _pick_candidates(rules, mind, best, simulations)
    read_last_plays(rules, view, weights, mind)
    deals, rounds = 0, _rounds(running)
    for rounds_left in range(rounds, 0, -1):
        for _ in range(max(simulations // (rounds_left * running), 1)):
            imagine_deal(rules, view, mind, core.stream(key, deals))
            for rank in range(running):
                candidate = mind.candidates[mind.ranking[rank]]
                candidate.total += roll_out(rules, weights, model, mind, candidate.action)
            deals += 1
            simulations -= running
        running = _keep_better_half(mind, running, deals)
        if running == 1:
            break
    return mind.candidates[mind.ranking[0]].total / deals


@inlined
def search_action(
    rules: Table,
    view: State,
    weights: Weights,
    model: Model,
    mind: Mind,
    simulations: int,
    key: np.uint64,
) -> int:
    best = score_plays(rules, view, weights, mind)
    forced = forced_action(rules, view, mind, best)
    if forced >= 0:
        return forced
    if best >= WINNING or min(mind.plays, simulations) == 1:
        return best_play(mind, best, key)
    search(rules, view, weights, model, mind, best, simulations, key)
    return mind.candidates[mind.ranking[0]].action
