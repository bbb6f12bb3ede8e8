"""The kernels that the bots call. `table`, `weights`, `model` and `mind` are arrays of one row."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.kernels.mind import mind_at, model_at, weights_at
from sequence_agents.bots.kernels.policy import (
    heuristic_action,
    jack_price,
    score_play,
    score_plays,
)
from sequence_agents.bots.kernels.value import win_chance
from sequence_env.core.bitboard import lowest, without_lowest
from sequence_env.core.jit import entry
from sequence_env.core.layout import REMOVE, Bytes, state_at, table_at
from sequence_env.core.legal import action_number
from sequence_env.core.rng import mix


@entry
def heuristic_actions(
    table: Bytes,
    weights: Bytes,
    mind: Bytes,
    views: Bytes,
    seeds: NDArray[np.uint64],
    actions: NDArray[np.int64],
) -> None:
    rules, tuned, room = table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(actions)):
        actions[row] = heuristic_action(rules, state_at(views, row), tuned, room, mix(seeds[row]))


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
    rules, tuned, room = table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(chances)):
        view = state_at(views, row)
        best = score_plays(rules, view, tuned, room)
        chances[row] = win_chance(rules, view, model_at(model, 0), room, best)
        price = jack_price(rules, view, tuned)
        for kind in range(REMOVE + 1):
            cells = view.legal[kind]
            while cells:
                cell = lowest(cells)
                cells = without_lowest(cells)
                score = score_play(rules, view, tuned, room, kind, cell, price)
                scores[row, action_number(rules, kind, cell)] = score
