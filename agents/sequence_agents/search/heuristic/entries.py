"""The kernels that the bots call. `table`, `weights`, `model` and `mind` are arrays of one row."""

import numpy as np

from sequence_agents.search.heuristic.mind import (
    Mind,
    Model,
    Weights,
    mind_at,
    model_at,
    weights_at,
)
from sequence_agents.search.heuristic.policy import (
    WINNING,
    heuristic_action,
    jack_price,
    score_play,
    score_plays,
)
from sequence_agents.search.heuristic.value import win_chance
from sequence_agents.search.locks import after_lock
from sequence_agents.search.wins import Scores
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Integers, Seeds, State, Table, entry, kernel


@kernel
def _lock_points(
    rules: Table, game: State, weights: Weights, model: Model, mind: Mind, start: int
) -> float:
    """The chance to win after the lock, and one more if it leaves a win in hand."""
    after_lock(rules, game, start, mind.locked)
    can_win = score_plays(rules, mind.locked, weights, mind) >= WINNING
    return win_chance(rules, mind.locked, model, mind, 0.0) + can_win


@kernel
def _choose(
    rules: Table, game: State, weights: Weights, model: Model, mind: Mind, bits: np.uint64
) -> int:
    starts = core.lock_choices(rules, game)
    if not starts:
        return heuristic_action(rules, game, weights, mind, bits)
    best, top = core.lowest(starts), -np.inf
    while starts:
        points = _lock_points(rules, game, weights, model, mind, core.lowest(starts))
        if points > top:
            best, top = core.lowest(starts), points
        starts = core.without_lowest(starts)
    return core.lock_action(rules, best)


@entry
def heuristic_actions(
    table: Bytes,
    weights: Bytes,
    model: Bytes,
    mind: Bytes,
    views: Bytes,
    seeds: Seeds,
    actions: Integers,
) -> None:
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(actions)):
        view, bits = core.state_at(views, row), core.mix(seeds[row])
        actions[row] = _choose(rules, view, tuned, model_at(model, 0), room, bits)


@entry
def heuristic_values(
    table: Bytes,
    weights: Bytes,
    model: Bytes,
    mind: Bytes,
    views: Bytes,
    points: Scores,
    chances: Scores,
) -> None:
    """Write the points of each legal play, take or lock, and the chance to win before a play."""
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(views)):
        view, fit = core.state_at(views, row), model_at(model, 0)
        best, price = score_plays(rules, view, tuned, room), jack_price(rules, view, tuned)
        for kind in range(core.REMOVE + 1):
            cells = view.legal[kind]
            while cells:
                cell = core.lowest(cells)
                cells = core.without_lowest(cells)
                score = score_play(rules, view, tuned, room, kind, cell, price)
                points[row, core.action_number(rules, kind, cell)] = score
        for index in range(room.plays if view.phase == core.TAKING else 0):
            points[row, room.actions[index]] = room.scores[index]
        chances[row] = win_chance(rules, view, fit, room, best)
        starts = core.lock_choices(rules, view)
        while starts:
            start = core.lowest(starts)
            starts = core.without_lowest(starts)
            score = _lock_points(rules, view, tuned, fit, room, start)
            points[row, core.lock_action(rules, start)] = score


@kernel
def _play_on(
    rules: Table, weights: Weights, model: Model, mind: Mind, deal: State, action: int, turns: int
) -> float:
    game, seat = mind.rollout, deal.to_move
    core.copy_record(game, deal)
    core.apply_action(rules, game, action)
    while game.status == core.RUNNING:
        # Stop only on the seat's own turn, where the value can count the cards it has kept.
        is_due = game.turns >= deal.turns + turns and game.to_move == seat
        # Once the deck is gone for good, the end is near enough to play for.
        if is_due and game.phase == core.PLAYING and game.deck_size + rules.reshuffle > 0:
            return win_chance(rules, game, model, mind, score_plays(rules, game, weights, mind))
        core.apply_action(rules, game, _choose(rules, game, weights, model, mind, game.rng))
    return core.score(rules, game, rules.team_of[seat])


@entry
def roll_out(
    table: Bytes,
    weights: Bytes,
    model: Bytes,
    mind: Bytes,
    deals: Bytes,
    actions: Integers,
    scores: Scores,
    turns: int,
) -> None:
    """The expected scores of each deal's actions, as each seat plays on from its own hand."""
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(deals)):
        deal, fit = core.state_at(deals, row), model_at(model, 0)
        for index, action in enumerate(actions[row]):
            if action != core.NOBODY:
                scores[row, index] = _play_on(rules, tuned, fit, room, deal, action, turns)
