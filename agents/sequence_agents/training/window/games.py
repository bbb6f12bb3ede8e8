"""Playing games to learn from.

The network always plays its best move. Where another comes close, that one is played on too, in
the same deal. Most of the cards' luck is the same in both lines, and drops out of the difference.
"""

import math
from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels.forward import read_board
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.survey import survey_at
from sequence_agents.network.kernels.tokens import move_tokens
from sequence_agents.search import network_play as play
from sequence_agents.search.network_play import Players, Room
from sequence_agents.training.window.gradients import add_gradient
from sequence_agents.training.window.notes import Notes, decision_at
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, State, Table, entry, inlined, kernel

_TEMPERATURE = 3.0  # in logits, of the choice of a rival move
_OUT_OF_REACH = -8.0  # times the temperature

SUMS = ("games", "moves", "value_errors", "targets", "target_squares", "pairs", "pair_errors")
_statistics_at = core.accessor("Statistics", np.dtype([(name, "<f8") for name in SUMS]))


class Recipe(NamedTuple):
    lookahead: int
    decay: float
    value_weight: float
    league_share: float
    moves: int  # after which no new game begins


@inlined
def _uniform(bits: np.uint64) -> float:
    return core.below(bits, 1 << 24) / (1 << 24)


@kernel
def _pick_rival(room: Room, size: int, best: int, bits: np.uint64) -> int:
    """The index of another action, drawn by its logit, or NOBODY if `best` is far enough ahead."""
    mass, top = 0.0, room.logits[best]
    for index in range(size):
        lead = min((room.logits[index] - top) / _TEMPERATURE, 10.0)
        if lead > _OUT_OF_REACH and index != best:
            mass += math.exp(lead)
    left = _uniform(bits) * max(mass, 1.0)
    for index in range(size if left < mass else 0):
        lead = min((room.logits[index] - top) / _TEMPERATURE, 10.0)
        if lead > _OUT_OF_REACH and index != best:
            left -= math.exp(lead)
            if left < 0:
                return index
    return core.NOBODY


@kernel
def _decide(
    rules: Table,
    players: Players,
    recipe: Recipe,
    room: Room,
    notes: Notes,
    row: int,
    game: State,
    bits: np.uint64,
) -> int:
    """Note a decision of the learner, try a rival move, and return the best one."""
    weights, survey = players.weights, survey_at(room.work.survey, 0)
    note = decision_at(notes.decisions, row)
    note.seat, note.turns, note.begins_turn = game.to_move, game.turns, play.begins_turn(game)
    note.value = read_board(rules, weights, room.observation, room.work)
    size = play.score_likely_actions(rules, weights, game, room)
    best = play.best_index(room, size)
    action, note.sizes[0] = room.actions[best], survey.token_count
    for index in range(survey.token_count):
        notes.tokens[row, index] = room.work.tokens[index]
    for index in range(room.work.activations.size):
        notes.activations[row].flat[index] = room.work.activations.flat[index]
    size = play.score_actions(rules, weights, game, room, rules.spaces & ~survey.contested, size)
    rival = _pick_rival(room, size, best, bits)
    note.is_paired = rival != core.NOBODY
    if note.is_paired:
        other, note.lead = room.actions[rival], room.logits[best] - room.logits[rival]
        tokens = notes.tokens[row]
        note.sizes[1] = move_tokens(rules, room.observation, survey, action, tokens, note.sizes[0])
        note.sizes[2] = move_tokens(rules, room.observation, survey, other, tokens, note.sizes[1])
        note.rival = play.play_on(rules, players, room, game, other, recipe.lookahead, recipe.decay)
    return action


@kernel
def _outcome(notes: Notes, row: int, rows: int, turns: int, decay: float, reward: float) -> float:
    """What `play_on` would give for the move that was made."""
    first, estimate, weight = decision_at(notes.decisions, row), 0.0, 1.0
    for later in range(row + 1, rows):
        note = decision_at(notes.decisions, later)
        if note.seat == first.seat and note.begins_turn:
            if note.turns >= first.turns + turns:
                return estimate + weight * note.value
            estimate += weight * (1 - decay) * note.value
            weight *= decay
    return estimate + weight * reward


@kernel
def _play(
    rules: Table,
    players: Players,
    recipe: Recipe,
    room: Room,
    notes: Notes,
    game: State,
    key: np.uint64,
) -> int:
    """Play to the end, or until the notes are full, and return how many decisions they hold."""
    rows = 0
    while game.status == core.RUNNING and rows < len(notes.decisions):
        action = play.look(rules, game, room, True)
        if action == core.NOBODY and play.plays_own_weights(rules, players, game):
            action = _decide(
                rules, players, recipe, room, notes, rows, game, core.stream(key, rows)
            )
            rows += 1
        elif action == core.NOBODY:
            read_board(rules, players.others, room.observation, room.work)
            size = play.score_likely_actions(rules, players.others, game, room)
            action = room.actions[play.best_index(room, size)]
        play.make_move(rules, game, action)
    return rows


@entry
def learn_from_games(
    table: Bytes,
    weights: Floats,
    past: Floats,
    recipe: Recipe,
    room: Room,
    notes: Notes,
    seed: np.uint64,
    games: int,
    gradient: Floats,
    statistics: Bytes,
) -> None:
    """Play up to `games` whole games, and add to `gradient` and `statistics`."""
    rules, game = core.table_at(table, 0), core.state_at(notes.game, 0)
    sums = _statistics_at(statistics, 0)
    while sums.games < games and sums.moves < recipe.moves:
        key = core.stream(core.mix(seed), int(sums.games))
        core.deal(rules, game, key)
        is_league = _uniform(core.stream(key, -1)) < recipe.league_share
        team = core.below(core.stream(key, -2), rules.teams) if is_league else play.EVERY_TEAM
        players = Players(weights, team, past, True)
        rows = _play(rules, players, recipe, room, notes, game, core.mix(~key))
        for row in range(rows):
            note = decision_at(notes.decisions, row)
            reward = core.reward(rules, game, note.seat)
            target = _outcome(notes, row, rows, rules.max_turns, recipe.decay, reward)
            error, surprise = note.value - target, 0.0
            if note.is_paired:
                outcome = _outcome(notes, row, rows, recipe.lookahead, recipe.decay, reward)
                surprise = play.REWARD_PER_LOGIT * note.lead - (outcome - note.rival)
            d_value = 2 * recipe.value_weight * error
            add_gradient(weights, room.work, notes, row, d_value, surprise, gradient)
            sums.value_errors += error * error
            sums.targets += target
            sums.target_squares += target * target
            sums.pairs += note.is_paired
            sums.pair_errors += surprise * surprise
        sums.games += 1
        sums.moves += rows
