"""The kernels that the bots call. `table`, `weights`, `model` and `mind` are arrays of one row."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.kernels.belief import imagine_deal, read_last_plays
from sequence_agents.bots.kernels.halving import search, search_action
from sequence_agents.bots.kernels.mind import mind_at, model_at, weights_at
from sequence_agents.bots.kernels.policy import (
    heuristic_action,
    jack_price,
    score_play,
    score_plays,
)
from sequence_agents.bots.kernels.rollout import roll_out
from sequence_agents.bots.kernels.value import win_chance
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, entry

_ANALYSIS_KEY = np.uint64(0xC2B2AE3D27D4EB4F)  # fixed, so that a view always gets the same analysis


@entry
def heuristic_actions(
    table: Bytes,
    weights: Bytes,
    mind: Bytes,
    views: Bytes,
    seeds: NDArray[np.uint64],
    actions: NDArray[np.int64],
) -> None:
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(actions)):
        actions[row] = heuristic_action(
            rules, core.state_at(views, row), tuned, room, core.mix(seeds[row])
        )


@entry
def heuristic_values(
    table: Bytes,
    weights: Bytes,
    model: Bytes,
    mind: Bytes,
    views: Bytes,
    scores: NDArray[np.float64],
    chances: NDArray[np.float64],
) -> None:
    """Write the score of each legal play, [views, actions], and each chance to win."""
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(chances)):
        view = core.state_at(views, row)
        best = score_plays(rules, view, tuned, room)
        chances[row] = win_chance(rules, view, model_at(model, 0), room, best)
        price = jack_price(rules, view, tuned)
        for kind in range(core.REMOVE + 1):
            cells = view.legal[kind]
            while cells:
                cell = core.lowest(cells)
                cells = core.without_lowest(cells)
                score = score_play(rules, view, tuned, room, kind, cell, price)
                scores[row, core.action_number(rules, kind, cell)] = score


@entry
def chance_after(
    table: Bytes, weights: Bytes, model: Bytes, mind: Bytes, view: Bytes, action: int, deals: int
) -> float:
    """The mover's chance to win after a legal action, as the mean of some rollouts."""
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    read_last_plays(rules, core.state_at(view, 0), tuned, room)
    total = 0.0
    for deal in range(deals):
        imagine_deal(rules, core.state_at(view, 0), room, core.stream(_ANALYSIS_KEY, deal))
        total += roll_out(rules, tuned, model_at(model, 0), room, action)
    return total / deals


@entry
def imagine_deals(
    table: Bytes, weights: Bytes, mind: Bytes, view: Bytes, seed: int, first: int, deals: Bytes
) -> None:
    """Fill `deals` with the seed's games from number `first`, which fit the view and last plays."""
    rules, room = core.table_at(table, 0), mind_at(mind, 0)
    read_last_plays(rules, core.state_at(view, 0), weights_at(weights, 0), room)
    for deal in range(len(deals)):
        imagine_deal(
            rules,
            core.state_at(view, 0),
            room,
            core.stream(core.mix(np.uint64(seed)), first + deal),
        )
        core.copy_record(core.state_at(deals, deal), room.deal)


@entry
def search_actions(
    table: Bytes,
    weights: Bytes,
    model: Bytes,
    mind: Bytes,
    simulations: int,
    views: Bytes,
    seeds: NDArray[np.uint64],
    actions: NDArray[np.int64],
) -> None:
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(actions)):
        view, key = core.state_at(views, row), core.mix(seeds[row])
        actions[row] = search_action(rules, view, tuned, model_at(model, 0), room, simulations, key)


@entry
def search_regrets(
    table: Bytes,
    weights: Bytes,
    model: Bytes,
    mind: Bytes,
    simulations: int,
    view: Bytes,
    regrets: NDArray[np.float64],
) -> float:
    """Write how far each candidate fell behind the best, and return the best's chance to win.

    The mover must have a play.
    """
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    game = core.state_at(view, 0)
    best = score_plays(rules, game, tuned, room)
    chance = search(rules, game, tuned, model_at(model, 0), room, best, simulations, _ANALYSIS_KEY)
    for index in range(room.candidate_count):
        regrets[room.candidates[index].action] = room.candidates[index].regret
    return chance
