"""The kernels behind `Batch`: loops over games, with no Python in them."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.deal import deal
from sequence_env.core.greedy import greedy_action
from sequence_env.core.hidden import redact, sample
from sequence_env.core.jit import entry, inlined, kernel
from sequence_env.core.layout import (
    NOBODY,
    RUNNING,
    TRUNCATED,
    Bytes,
    State,
    Table,
    state_at,
    table_at,
)
from sequence_env.core.legal import is_legal, random_action
from sequence_env.core.observe import write_mask, write_observation
from sequence_env.core.rng import mix, stream
from sequence_env.core.turn import apply_action, forfeit, reward

Integers = NDArray[np.int64]
Seeds = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]

RANDOM_BOT, GREEDY_BOT = range(2)


@entry
def fill_stream(key: int, index: int, seeds: Seeds) -> None:
    """Give slot `i` a seed that depends on `key`, `index` and `i` alone."""
    round_key = stream(mix(np.uint64(key)), index)
    for slot in range(len(seeds)):
        seeds[slot] = stream(round_key, slot)


@kernel
def _deal_next(rules: Table, game: State, deals: Seeds, slot: int) -> None:
    deals[slot] = stream(deals[slot], 0)
    deal(rules, game, deals[slot])


@entry
def restart(table: Bytes, states: Bytes, deals: Seeds, slots: Integers) -> None:
    rules = table_at(table, 0)
    for slot in slots:
        _deal_next(rules, state_at(states, slot), deals, slot)


@entry
def deal_seeded(table: Bytes, states: Bytes, slots: Integers, seeds: Seeds) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        deal(rules, state_at(states, slot), seeds[index])


@entry
def first_illegal(table: Bytes, states: Bytes, actions: Integers) -> int:
    """The first running game whose action is not legal, or NOBODY."""
    rules = table_at(table, 0)
    for slot in range(len(actions)):
        game = state_at(states, slot)
        if not is_legal(rules, game, actions[slot]) and game.status == RUNNING:
            return slot
    return NOBODY


@entry
def check_actions(
    table: Bytes, states: Bytes, slots: Integers, actions: Integers, legal: Flags
) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        legal[index] = is_legal(rules, state_at(states, slot), actions[index])


@entry
def step_all(
    table: Bytes,
    states: Bytes,
    deals: Seeds,
    actions: Integers,
    autoreset: bool,
    observations: Bytes,
    masks: Bytes,
    to_move: Integers,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
) -> None:
    rules = table_at(table, 0)
    for slot in range(len(actions)):
        game = state_at(states, slot)
        moved = game.status == RUNNING
        if moved:
            apply_action(rules, game, actions[slot])
        for seat in range(rules.players):
            rewards[slot, seat] = reward(rules, game, seat) if moved else 0.0
        terminated[slot] = game.status != RUNNING and game.status != TRUNCATED
        truncated[slot] = game.status == TRUNCATED
        if game.status != RUNNING and autoreset:
            _deal_next(rules, game, deals, slot)
        to_move[slot] = game.to_move
        write_observation(rules, game, game.to_move, observations[slot])
        write_mask(rules, game, masks[slot])


@entry
def advance(table: Bytes, states: Bytes, slots: Integers, actions: Integers) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        game = state_at(states, slot)
        if game.status == RUNNING:
            apply_action(rules, game, actions[index])


@entry
def forfeit_movers(table: Bytes, states: Bytes, slots: Integers) -> None:
    rules = table_at(table, 0)
    for slot in slots:
        game = state_at(states, slot)
        if game.status == RUNNING:
            forfeit(rules, game, game.to_move)


@entry
def observe(
    table: Bytes, states: Bytes, slots: Integers, seats: Integers, observations: Bytes, masks: Bytes
) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        game = state_at(states, slot)
        write_observation(rules, game, seats[index], observations[index])
        write_mask(rules, game, masks[index])
        if seats[index] != game.to_move:
            for action in range(masks.shape[1]):
                masks[index, action] = 0


@entry
def write_rewards(table: Bytes, states: Bytes, rewards: Floats) -> None:
    rules = table_at(table, 0)
    for slot in range(len(rewards)):
        for seat in range(rules.players):
            rewards[slot, seat] = reward(rules, state_at(states, slot), seat)


@entry
def redact_movers(table: Bytes, states: Bytes, slots: Integers, views: Bytes) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        game = state_at(states, slot)
        redact(rules, game, game.to_move, state_at(views, index))


@entry
def sample_into(
    table: Bytes, view: Bytes, seat: int, states: Bytes, slots: Integers, seeds: Seeds
) -> None:
    rules = table_at(table, 0)
    for slot in slots:
        sample(rules, state_at(view, 0), seat, seeds[slot], state_at(states, slot))


@entry
def random_actions(table: Bytes, states: Bytes, key: int, index: int, actions: Integers) -> None:
    rules = table_at(table, 0)
    round_key = stream(mix(np.uint64(key)), index)
    for slot in range(len(actions)):
        actions[slot] = random_action(rules, state_at(states, slot), stream(round_key, slot))


@inlined
def _bot_action(rules: Table, game: State, bot: int, bits: np.uint64) -> int:
    if bot == GREEDY_BOT:
        return greedy_action(rules, game, bits)
    return random_action(rules, game, bits)


@entry
def bot_actions(table: Bytes, views: Bytes, bot: int, seeds: Seeds, actions: Integers) -> None:
    rules = table_at(table, 0)
    for index in range(len(actions)):
        actions[index] = _bot_action(rules, state_at(views, index), bot, mix(seeds[index]))


@entry
def play_out(table: Bytes, states: Bytes, bot: int, seeds: Seeds) -> None:
    rules = table_at(table, 0)
    for slot in range(len(seeds)):
        game = state_at(states, slot)
        moves = 0
        while game.status == RUNNING:
            apply_action(rules, game, _bot_action(rules, game, bot, stream(seeds[slot], moves)))
            moves += 1
