"""Trying moves in sampled deals, where the network plays each seat from that seat's own view."""

from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels.choice import best_action
from sequence_agents.network.kernels.forward import Workspace, read_board, score_moves
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.tokens import Integers
from sequence_agents.search.halving import Scores
from sequence_agents.search.wins import placing_on, winning_cells
from sequence_env import Rules, observation_layout
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, State, Table, entry, kernel

_GAME, _TRIAL = range(2)

# A simulation's result blends the values on its way, which err less the later they come. Another
# seat's counts for less, since it cannot know which cards the mover has kept.
_FIRST_TURN, TURNS = 3, 6
_OWN_SHARE, _OTHERS_SHARE = 0.4, 0.15


class Scratch(NamedTuple):
    states: Bytes  # two
    observation: Bytes
    mask: Bytes
    logits: Floats


def new_scratch(rules: Rules) -> Scratch:
    rows = (
        np.empty(observation_layout(rules).size, np.uint8),
        np.empty(rules.action_count, np.uint8),
    )
    return Scratch(core.new_states(2), *rows, np.empty(rules.action_count, np.float32))


@kernel
def _simulate(
    rules: Table, weights: Floats, work: Workspace, scratch: Scratch, deal: State, action: int
) -> float:
    """The mover's expected reward for `action` in one deal."""
    game = core.state_at(scratch.states, _GAME)
    core.copy_record(game, deal)
    seat, estimate, weight = game.to_move, 0.0, 1.0
    while True:
        core.apply_action(rules, game, action)
        if game.status != core.RUNNING:
            return estimate + weight * core.reward(rules, game, seat)
        if game.phase != core.PLAYING:
            action = core.routine_action(rules, game)
            continue
        wins = winning_cells(rules, game, core.state_at(scratch.states, _TRIAL), rules.spaces)
        if wins:
            action = placing_on(rules, game, core.lowest(wins))
            continue
        core.write_observation(rules, game, game.to_move, scratch.observation)
        value = read_board(rules, weights, scratch.observation, work)
        turns = game.turns - deal.turns
        if turns >= _FIRST_TURN and not game.exchanged:
            if game.to_move == seat and turns >= TURNS:
                return estimate + weight * value
            share = _OWN_SHARE
            if game.to_move != seat:  # With more teams, a rival's value says little of ours.
                share = _OTHERS_SHARE / (rules.players - 1) * (rules.teams == 2)
                value *= 1 if rules.team_of[game.to_move] == rules.team_of[seat] else -1
            estimate += weight * share * value
            weight *= 1 - share
        core.write_mask(rules, game, scratch.mask)
        score_moves(rules, weights, scratch.observation, scratch.mask, work, scratch.logits)
        action = best_action(scratch.logits)


@entry
def try_actions(
    table: Bytes,
    weights: Floats,
    work: Workspace,
    scratch: Scratch,
    deals: Bytes,
    actions: Integers,
    totals: Scores,
) -> None:
    """Add each legal action's expected scores in the deals."""
    rules = core.table_at(table, 0)
    for deal in range(len(deals)):
        game = core.state_at(deals, deal)
        for index, action in enumerate(actions):
            reward = _simulate(rules, weights, work, scratch, game, action)
            totals[index] += (reward * (rules.teams - 1) + 1) / rules.teams
