"""The window network playing from a game's state, each seat from its own view."""

from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels import forward
from sequence_agents.network.kernels.choice import is_routine
from sequence_agents.network.kernels.forward import Workspace, move_logit, prepare_moves, read_board
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.survey import survey_at
from sequence_agents.network.kernels.tokens import MOST_TOKENS, Integers, move_tokens, take_survey
from sequence_agents.search.locks import after_lock
from sequence_agents.search.wins import Scores, placing_on, playable_wins
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, State, Table, entry, inlined, kernel
from sequence_env.observation import observation_layout
from sequence_env.variants.rules import Rules

REWARD_PER_LOGIT = 0.005  # what the paired learner makes a move's lead over another mean
_ROLLOUT, _LOCKED = range(2)
EVERY_TEAM = -1


class Room(NamedTuple):
    """Memory for one game at a time."""

    work: Workspace
    states: Bytes
    observation: Bytes
    actions: Integers  # those that `score_actions` scored
    logits: Floats
    token_ends: Integers


class Players(NamedTuple):
    """Who plays a game."""

    weights: Floats
    team: int  # that plays with `weights`, or EVERY_TEAM
    others: Floats  # the other teams' weights
    decides_draws: bool  # or takes; otherwise every seat does as `greedy` would


def new_room(rules: Rules, weights: Floats) -> Room:
    return Room(
        forward.new_workspace(weights, rules.action_count),
        core.new_states(2),
        np.empty(observation_layout(rules).size, np.uint8),
        np.empty(rules.action_count, np.int64),
        np.empty(rules.action_count, np.float32),
        np.empty(rules.action_count, np.int64),
    )


@inlined
def plays_own_weights(rules: Table, players: Players, game: State) -> bool:
    return players.team == EVERY_TEAM or players.team == rules.team_of[game.to_move]


@kernel
def look(rules: Table, game: State, room: Room, decides_draws: bool) -> int:
    """The action that needs no network: a win, a draw or a lock. Else NOBODY, and a survey."""
    if is_routine(game, decides_draws):
        return core.routine_action(rules, game)
    survey = survey_at(room.work.survey, 0)
    core.write_observation(rules, game, game.to_move, room.observation)
    take_survey(rules, room.observation, survey)
    # The survey overlooks a window across two sequences, which only a third can use.
    cells = survey.completing if rules.sequences_to_win <= 2 else rules.spaces
    wins = playable_wins(rules, game, cells) if cells else cells
    return placing_on(rules, game, core.lowest(wins)) if wins else core.NOBODY


@kernel
def best_lock(rules: Table, weights: Floats, game: State, room: Room) -> int:
    """The lock that leaves a win in hand, and otherwise the position of the highest value."""
    starts, locked = core.lock_choices(rules, game), core.state_at(room.states, _LOCKED)
    best, top = core.lowest(starts), -np.inf
    while starts:
        after_lock(rules, game, core.lowest(starts), locked)
        can_win = look(rules, locked, room, False) != core.NOBODY
        value = read_board(rules, weights, room.observation, room.work) + 2.0 * can_win
        if value > top:
            best, top = core.lowest(starts), value
        starts = core.without_lowest(starts)
    return core.lock_action(rules, best)


@kernel
def unscored_action(rules: Table, players: Players, game: State, room: Room) -> int:
    """As `look`, but the mover's network judges a lock."""
    if game.phase != core.LOCKING:
        return look(rules, game, room, players.decides_draws)
    weights = players.weights if plays_own_weights(rules, players, game) else players.others
    return best_lock(rules, weights, game, room)


@kernel
def score_actions(
    rules: Table, weights: Floats, game: State, room: Room, jack_cells: core.Bitboard, size: int
) -> int:
    """List and score the legal actions, after `size` others, and return how many there are now.

    Wild and remove cards are tried on `jack_cells` alone, and other actions only if `size` is 0.
    """
    first = size
    for kind in range(core.DEAD + 1):
        is_jack = kind == core.WILD or kind == core.REMOVE
        targets = game.legal[kind] & jack_cells if is_jack else game.legal[kind]
        while targets and (is_jack or first == 0):
            room.actions[size] = core.action_number(rules, kind, core.lowest(targets))
            targets = core.without_lowest(targets)
            size += 1
    for beyond in range(3 * (first == 0)):
        if game.legal_other >> beyond & 1:
            room.actions[size] = core.pass_action(rules) + beyond
            size += 1
    places = core.draft_choices(game) if game.phase == core.TAKING and first == 0 else core.EMPTY
    while places:
        room.actions[size] = core.take_action(rules, game.draft[core.lowest(places)])
        places = core.without_lowest(places)
        size += 1
    # Two loops, so that the CPU knows each sum's length long before it gets there.
    survey, tokens, at = survey_at(room.work.survey, 0), room.work.tokens, MOST_TOKENS
    for index in range(first, size):
        at = move_tokens(rules, room.observation, survey, room.actions[index], tokens, at)
        room.token_ends[index] = at
    for index in range(first, size):
        start = room.token_ends[index - 1] if index > first else MOST_TOKENS
        room.logits[index] = move_logit(weights, room.work, start, room.token_ends[index])
    return size


@inlined
def best_index(room: Room, size: int) -> int:
    best = 0
    for index in range(size):
        best = index if room.logits[index] > room.logits[best] else best
    return best


@inlined
def score_likely_actions(rules: Table, weights: Floats, game: State, room: Room) -> int:
    """After `read_board`. It leaves out jacks that are far from any nearly full window."""
    prepare_moves(weights, room.work)
    size = score_actions(rules, weights, game, room, survey_at(room.work.survey, 0).contested, 0)
    return size if size else score_actions(rules, weights, game, room, rules.spaces, 0)


@kernel
def make_move(rules: Table, game: State, action: int) -> None:
    """An exchange draws the bottom card, so that two lines of play go on drawing the same cards."""
    if core.DEAD * rules.cells <= action < core.pass_action(rules):
        for index in range(game.deck_size - 1):
            game.pile[index], game.pile[index + 1] = game.pile[index + 1], game.pile[index]
    core.apply_action(rules, game, action)


@inlined
def begins_turn(game: State) -> bool:
    return game.phase == core.PLAYING and not game.exchanged


@kernel
def play_on(
    rules: Table, players: Players, room: Room, deal: State, action: int, turns: int, decay: float
) -> float:
    """The mover's expected reward for `action` in one deal, judged `turns` later or just after.

    The mover's values on the way take a share of `1 - decay` each. Other seats' values take none,
    since those cannot know which cards the mover has kept.
    """
    game = core.state_at(room.states, _ROLLOUT)
    core.copy_record(game, deal)
    seat, estimate, weight = game.to_move, 0.0, 1.0
    while True:
        make_move(rules, game, action)
        if game.status != core.RUNNING:
            return estimate + weight * core.reward(rules, game, seat)
        action = unscored_action(rules, players, game, room)
        if action != core.NOBODY:
            continue
        weights = players.weights if plays_own_weights(rules, players, game) else players.others
        value = read_board(rules, weights, room.observation, room.work)
        if game.to_move == seat and begins_turn(game):
            if game.turns >= deal.turns + turns:
                return estimate + weight * value
            estimate += weight * (1 - decay) * value
            weight *= decay
        action = room.actions[best_index(room, score_likely_actions(rules, weights, game, room))]


@entry
def try_actions(
    table: Bytes,
    weights: Floats,
    room: Room,
    decides_takes: bool,
    deals: Bytes,
    actions: Integers,
    scores: Scores,
    turns: int,
    decay: float,
) -> None:
    """Write the expected scores of each deal's actions, but for those that are NOBODY."""
    rules, players = core.table_at(table, 0), Players(weights, EVERY_TEAM, weights, decides_takes)
    for row in range(len(deals)):
        deal = core.state_at(deals, row)
        for index, action in enumerate(actions[row]):
            if action != core.NOBODY:
                reward = play_on(rules, players, room, deal, action, turns, decay)
                scores[row, index] = (reward * (rules.teams - 1) + 1) / rules.teams


@entry
def best_actions(
    table: Bytes,
    weights: Floats,
    room: Room,
    decides_draws: bool,
    judges_locks: bool,
    views: Bytes,
    actions: Integers,
) -> None:
    """For each view a win, or else the legal action with the highest logit."""
    rules = core.table_at(table, 0)
    for row in range(len(views)):
        view = core.state_at(views, row)
        action = look(rules, view, room, decides_draws)
        if judges_locks and core.lock_choices(rules, view):
            action = best_lock(rules, weights, view, room)
        elif action == core.NOBODY:
            read_board(rules, weights, room.observation, room.work)
            prepare_moves(weights, room.work)
            size = score_actions(rules, weights, view, room, rules.spaces, 0)
            action = room.actions[best_index(room, size)]
        actions[row] = action
