"""From a network's logits to an action."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.tokens import Integers
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, State, Table, entry, inlined, kernel


@inlined
def best_action(logits: Floats) -> int:
    best = 0
    for action in range(len(logits)):
        best = action if logits[action] > logits[best] else best
    return best


@kernel
def winning_action(rules: Table, game: State, trial: State) -> int:
    """A legal action that wins at once, or NOBODY. `trial` is overwritten."""
    team = rules.team_of[game.to_move]
    own = game.chips[team] | rules.free
    cells = game.legal[core.CARD] | game.legal[core.WILD]
    while cells:
        cell = core.lowest(cells)
        cells = core.without_lowest(cells)
        longest = 0
        for direction in range(core.DIRECTIONS):
            longest = max(longest, core.count(own & rules.rays[cell][direction]))
        if longest >= rules.line - 1:
            core.copy_record(trial, game)
            trial.chips[team] |= core.bit(cell)
            core.claim_sequences(rules, trial, team, cell)
            if trial.sequence_counts[team] >= rules.sequences_to_win:
                return core.action_number(
                    rules, core.CARD if core.has(game.legal[core.CARD], cell) else core.WILD, cell
                )
    return core.NOBODY


@entry
def read_views(
    table: Bytes, views: Bytes, trial: Bytes, observations: Bytes, masks: Bytes, wins: Integers
) -> None:
    rules = core.table_at(table, 0)
    for row in range(len(views)):
        view = core.state_at(views, row)
        core.write_observation(rules, view, view.to_move, observations[row])
        core.write_mask(rules, view, masks[row])
        wins[row] = winning_action(rules, view, core.state_at(trial, 0))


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
