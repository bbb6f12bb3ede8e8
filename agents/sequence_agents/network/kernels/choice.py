"""From a network's logits to an action."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.tokens import Integers
from sequence_env.core.bitboard import bit, count, has, lowest, without_lowest
from sequence_env.core.jit import entry, inlined, kernel
from sequence_env.core.layout import (
    CARD,
    DIRECTIONS,
    NOBODY,
    WILD,
    Bytes,
    State,
    Table,
    state_at,
    table_at,
)
from sequence_env.core.legal import action_number
from sequence_env.core.lines import claim_sequences
from sequence_env.core.observe import write_mask, write_observation
from sequence_env.core.records import copy_record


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
    cells = game.legal[CARD] | game.legal[WILD]
    while cells:
        cell = lowest(cells)
        cells = without_lowest(cells)
        longest = 0
        for direction in range(DIRECTIONS):
            longest = max(longest, count(own & rules.rays[cell][direction]))
        if longest >= rules.line - 1:
            copy_record(trial, game)
            trial.chips[team] |= bit(cell)
            claim_sequences(rules, trial, team, cell)
            if trial.sequence_counts[team] >= rules.sequences_to_win:
                return action_number(rules, CARD if has(game.legal[CARD], cell) else WILD, cell)
    return NOBODY


@entry
def read_views(
    table: Bytes, views: Bytes, trial: Bytes, observations: Bytes, masks: Bytes, wins: Integers
) -> None:
    rules = table_at(table, 0)
    for row in range(len(views)):
        view = state_at(views, row)
        write_observation(rules, view, view.to_move, observations[row])
        write_mask(rules, view, masks[row])
        wins[row] = winning_action(rules, view, state_at(trial, 0))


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
