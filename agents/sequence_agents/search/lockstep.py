"""Playing many games on side by side, so that any network decides all their moves in one call.

The games go as in `network_play.play_on`, but the network's logits choose a lock too.
"""

import numpy as np

from sequence_agents.network.inference import FloatNetwork
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.network_play import begins_turn, make_move
from sequence_agents.search.wins import Scores, placing_on, playable_wins
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Integers, State, Table, entry, inlined, kernel
from sequence_env.history import History

# A game's progress: whose reward is wanted, the turn at which it is judged, the estimate so far,
# and the share of the estimate that is still to come.
_LINE = np.dtype([("seat", "<i8"), ("until", "<i8"), ("reward", "<f8"), ("weight", "<f8")])
_line_at = core.accessor("Line", _LINE)


def try_actions(
    network: FloatNetwork,
    deals: Bytes,
    history: History,
    actions: Integers,
    scores: Scores,
    turns: int,
    decay: float,
) -> None:
    """Write the expected scores of each deal's actions, but for those that are NOBODY."""
    rules, is_tried = network.rules, actions != core.NOBODY
    rows, moves = is_tried.nonzero()[0], actions[is_tried]
    games, history = deals[rows], history[rows]
    lines, live = np.zeros(len(games), _LINE), np.arange(len(games))
    lines["seat"], lines["weight"] = core.fields(games)["to_move"], 1.0
    lines["until"] = core.fields(games)["turns"] + turns
    row = np.empty(max(network.features, rules.action_count), np.uint8)
    playing = rules.table, games, lines[:, None].view(np.uint8)
    observations = np.empty((min(len(games), network.rows_at_once), network.features), np.float32)
    while len(live):  # Those that wait take the places of those that end.
        now, waiting = live[: len(observations)], live[len(observations) :]
        size = _move(*playing, history, now, moves, row, network.scale, observations)
        if size:
            logits, values = network.forward(observations[:size], history[now[:size]])
            size = _answer(*playing, now[:size], moves, row, logits, values, decay)
        live = np.concatenate([now[:size], waiting])
    scores[is_tried] = (lines["reward"] * (rules.teams - 1) + 1) / rules.teams


@kernel
def _forced_action(rules: Table, game: State) -> int:
    """A draw or a win, or else NOBODY."""
    if game.phase != core.PLAYING:
        is_asked = game.phase == core.LOCKING or game.phase == core.TAKING
        return core.NOBODY if is_asked else core.routine_action(rules, game)
    wins = playable_wins(rules, game, rules.spaces)
    return placing_on(rules, game, core.lowest(wins)) if wins else core.NOBODY


@inlined
def _remember(rules: Table, history: History, row: int, action: int, shift: int) -> None:
    """Add the move of seat 0, and count the seats from the next mover, `shift` seats before it."""
    last = history.shape[1] - 1
    for place in range(last + 1):
        seat = history[row, place + 1, 0] if place < last else 0
        history[row, place, 0] = seat if seat == core.NOBODY else (seat + shift) % rules.players
        history[row, place, 1] = history[row, place + 1, 1] if place < last else action


@entry
def _move(
    table: Bytes,
    games: Bytes,
    lines: Bytes,
    history: History,
    live: Integers,
    moves: Integers,
    observation: Bytes,
    scale: Floats,
    observations: Floats,
) -> int:
    """Play until the network is needed. Keep those games in `live`, and return their number."""
    rules, size = core.table_at(table, 0), 0
    for index in range(len(live)):
        game, line = core.state_at(games, live[index]), _line_at(lines, live[index])
        action = moves[live[index]]
        while action != core.NOBODY and game.status == core.RUNNING:
            seat = game.to_move
            make_move(rules, game, action)
            _remember(rules, history, live[index], action, seat - game.to_move)
            action = _forced_action(rules, game)
        if game.status != core.RUNNING:
            line.reward += line.weight * core.reward(rules, game, line.seat)
            continue
        core.write_observation(rules, game, game.to_move, observation)
        core.write_scaled(observation, scale, rules.features, observations[size])
        live[size] = live[index]
        size += 1
    return size


@inlined
def _best_legal(rules: Table, mask: Bytes, logits: Floats) -> int:
    best, top = core.NOBODY, np.float32(0)
    for action in range(rules.actions):
        if mask[action] and (best == core.NOBODY or logits[action] > top):
            best, top = action, logits[action]
    return best


@entry
def _answer(
    table: Bytes,
    games: Bytes,
    lines: Bytes,
    live: Integers,
    moves: Integers,
    mask: Bytes,
    logits: Floats,
    values: Floats,
    decay: float,
) -> int:
    """Take the network's values and moves. Keep the games that go on, and return their number."""
    rules, size = core.table_at(table, 0), 0
    for index in range(len(live)):
        game, line = core.state_at(games, live[index]), _line_at(lines, live[index])
        if game.to_move == line.seat and begins_turn(game):
            if game.turns >= line.until:
                line.reward += line.weight * values[index]
                continue
            line.reward += line.weight * (1 - decay) * values[index]
            line.weight *= decay
        core.write_mask(rules, game, mask)
        moves[live[index]] = _best_legal(rules, mask, logits[index])
        live[size] = live[index]
        size += 1
    return size
