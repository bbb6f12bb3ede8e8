"""Whole games between weightings of the heuristic, for scripts/tune_bots.py."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.search.heuristic.mind import TERMS, mind_at, weights_at
from sequence_agents.search.heuristic.policy import WINNING, heuristic_action, score_plays
from sequence_agents.search.heuristic.value import describe, stage_of
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, entry

GREEDY = -1  # in a line-up, in place of a row of weights


@entry
def play_games(
    table: Bytes,
    weights: Bytes,
    mind: Bytes,
    states: Bytes,
    seeds: NDArray[np.uint64],
    line_ups: NDArray[np.int64],
    turns: NDArray[np.int64],
) -> None:
    """Deal the games not yet begun, and play each up to its `turns`.

    `line_ups` is [games, teams].
    """
    rules, room = core.table_at(table, 0), mind_at(mind, 0)
    for row in range(len(seeds)):
        game = core.state_at(states, row)
        if game.turns == 0:
            core.deal(rules, game, seeds[row])
        while game.status == core.RUNNING and game.turns < turns[row]:
            player = line_ups[row, rules.team_of[game.to_move]]
            bits = core.stream(core.mix(~seeds[row]), game.turns)
            if player == GREEDY:
                action = core.greedy_action(rules, game, bits)
            else:
                action = heuristic_action(rules, game, weights_at(weights, player), room, bits)
            core.apply_action(rules, game, action)


@entry
def list_terms(
    table: Bytes, weights: Bytes, mind: Bytes, states: Bytes, terms: NDArray[np.float32]
) -> None:
    """Write [games, teams, stages, terms], leaving zeros where the mover can win at once."""
    rules, room = core.table_at(table, 0), mind_at(mind, 0)
    for row in range(len(terms)):
        game = core.state_at(states, row)
        if score_plays(rules, game, weights_at(weights, 0), room) < WINNING:
            for team in range(rules.teams):
                describe(rules, game, room, team)
                for term in range(TERMS):
                    terms[row, team, stage_of(rules, game, team), term] = room.terms[term]
