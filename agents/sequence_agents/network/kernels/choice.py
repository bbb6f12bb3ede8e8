"""From a network's logits to an action."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.tokens import Integers
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, State, entry, inlined


@inlined
def is_routine(game: State, decides_draws: bool) -> bool:
    """A network chooses no lock, and no draw or take unless it learnt to."""
    is_asked = game.phase == core.PLAYING or (decides_draws and game.phase != core.LOCKING)
    return game.status != core.RUNNING or not is_asked


@inlined
def best_action(logits: Floats) -> int:
    best = 0
    for action in range(len(logits)):
        best = action if logits[action] > logits[best] else best
    return best


@entry
def read_views(
    table: Bytes,
    views: Bytes,
    decides_draws: bool,
    observations: Bytes,
    masks: Bytes,
    routine: Bytes,
) -> None:
    """`routine` marks the action wherever the network is not asked."""
    rules = core.table_at(table, 0)
    for row in range(len(views)):
        view = core.state_at(views, row)
        core.write_observation(rules, view, view.to_move, observations[row])
        core.write_mask(rules, view, masks[row])
        if is_routine(view, decides_draws):
            routine[row, core.routine_action(rules, view)] = 1


@entry
def sample_actions(
    logits: Floats, uniforms: NDArray[np.float64], actions: Integers, log_probs: Floats
) -> None:
    """Draw from each row's softmax, by inverting its distribution at a uniform number."""
    for row in range(len(logits)):
        scores = logits[row]
        chosen = best_action(scores)
        top, mass = scores[chosen], 0.0
        for score in scores:
            if score > -np.inf:
                mass += np.exp(score - top)
        left = uniforms[row] * mass
        for action in range(len(scores)):
            if scores[action] > -np.inf:
                left -= np.exp(scores[action] - top)
                if left < 0:
                    chosen = action
                    break
        actions[row] = chosen
        log_probs[row] = scores[chosen] - top - np.log(mass)
