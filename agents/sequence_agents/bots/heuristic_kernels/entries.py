"""The kernels that the bots call. `table`, `weights`, `model` and `mind` are arrays of one row."""

import numpy as np

from sequence_agents.bots.heuristic_kernels.belief import imagine_deal, read_last_plays
from sequence_agents.bots.heuristic_kernels.mind import (
    Mind,
    Model,
    Weights,
    mind_at,
    model_at,
    weights_at,
)
from sequence_agents.bots.heuristic_kernels.policy import (
    heuristic_action,
    jack_price,
    score_play,
    score_plays,
)
from sequence_agents.bots.heuristic_kernels.value import win_chance
from sequence_agents.search.halving import Scores
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Integers, Seeds, State, Table, entry, kernel

_TURNS = 6  # of a rollout. Fewer lean too hard on the fitted value, and more add mostly noise.


@entry
def heuristic_actions(
    table: Bytes, weights: Bytes, mind: Bytes, views: Bytes, seeds: Seeds, actions: Integers
) -> None:
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(actions)):
        view = core.state_at(views, row)
        actions[row] = heuristic_action(rules, view, tuned, room, core.mix(seeds[row]))


@entry
def heuristic_values(
    table: Bytes, weights: Bytes, model: Bytes, mind: Bytes, views: Bytes, scores: Scores
) -> float:
    """Write the score of each legal play of one view, and return its chance to win."""
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    view = core.state_at(views, 0)
    best, price = score_plays(rules, view, tuned, room), jack_price(rules, view, tuned)
    for kind in range(core.REMOVE + 1):
        cells = view.legal[kind]
        while cells:
            cell = core.lowest(cells)
            cells = core.without_lowest(cells)
            score = score_play(rules, view, tuned, room, kind, cell, price)
            scores[core.action_number(rules, kind, cell)] = score
    return win_chance(rules, view, model_at(model, 0), room, best)


@entry
def imagine_deals(
    table: Bytes,
    weights: Bytes,
    mind: Bytes,
    views: Bytes,
    seed: np.uint64,
    first: int,
    deals: Bytes,
) -> None:
    """Fill `deals` with the seed's games from number `first`, which fit the view and last plays."""
    rules, view, room = core.table_at(table, 0), core.state_at(views, 0), mind_at(mind, 0)
    read_last_plays(rules, view, weights_at(weights, 0), room)
    for deal in range(len(deals)):
        key = core.stream(core.mix(seed), first + deal)
        imagine_deal(rules, view, room, key, core.state_at(deals, deal))


@kernel
def _play_on(
    rules: Table, weights: Weights, model: Model, mind: Mind, deal: State, action: int
) -> float:
    game, seat = mind.rollout, deal.to_move
    core.copy_record(game, deal)
    core.apply_action(rules, game, action)
    while game.status == core.RUNNING:
        # Stop only on the seat's own turn, where the value can count the cards it has kept.
        is_due = game.turns >= deal.turns + _TURNS and game.to_move == seat
        # Once the deck is gone for good, the end is near enough to play for.
        if is_due and game.phase == core.PLAYING and game.deck_size + rules.reshuffle > 0:
            return win_chance(rules, game, model, mind, score_plays(rules, game, weights, mind))
        core.apply_action(rules, game, heuristic_action(rules, game, weights, mind, game.rng))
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
) -> None:
    """Expected scores [deals, actions], as the heuristic plays on from each seat's own hand."""
    rules, tuned, room = core.table_at(table, 0), weights_at(weights, 0), mind_at(mind, 0)
    for row in range(len(deals)):
        deal = core.state_at(deals, row)
        for index, action in enumerate(actions):
            scores[row, index] = _play_on(rules, tuned, model_at(model, 0), room, deal, action)
