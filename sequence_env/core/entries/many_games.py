"""The kernels behind most of `Batch`: loops over games, with no Python in them."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.byte_rows import Floats, rows_from
from sequence_env.core.compiler.decorators import entry, inlined, kernel
from sequence_env.core.compiler.records import Bytes, scratch
from sequence_env.core.compiler.threads import lead, mailbox_at, shareable
from sequence_env.core.deal import deal
from sequence_env.core.greedy.choice import greedy_action
from sequence_env.core.hidden import redact, sample, sealed_seat
from sequence_env.core.layout import NOBODY, RUNNING, State, Table, state_at, table_at
from sequence_env.core.legal import is_legal, random_action, refresh_legal
from sequence_env.core.observe import write_mask, write_observation
from sequence_env.core.rng import mix, stream
from sequence_env.core.score import reward
from sequence_env.core.turn import apply_action, forfeit, make_move

Integers = NDArray[np.int64]
Seeds = NDArray[np.uint64]
Flags = NDArray[np.bool_]

RANDOM_BOT, GREEDY_BOT = range(2)
_GROUP = 32  # games that fit in the first cache together
_new_group = scratch("Group", np.dtype([("slots", "<i8", _GROUP), ("actions", "<i8", _GROUP)]))


@entry
def fill_stream(key: int, index: int, seeds: Seeds) -> None:
    """Give slot `i` a seed that depends on `key`, `index` and `i` alone."""
    round_key = stream(mix(np.uint64(key)), index)
    for slot in range(len(seeds)):
        seeds[slot] = stream(round_key, slot)


@kernel
def deal_next(rules: Table, game: State, deals: Seeds, slot: int) -> None:
    deals[slot] = stream(deals[slot], 0)
    deal(rules, game, deals[slot])


@entry
def next_seeds(deals: Seeds, slots: Integers) -> None:
    """Move those slots on to their next deals, as `deal_next` does."""
    for slot in slots:
        deals[slot] = stream(deals[slot], 0)


@entry
def deal_seeded(table: Bytes, states: Bytes, slots: Integers, seeds: Seeds) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        deal(rules, state_at(states, slot), seeds[index])


@entry
def check_actions(
    table: Bytes, states: Bytes, slots: Integers, actions: Integers, legal: Flags
) -> None:
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        legal[index] = is_legal(rules, state_at(states, slot), actions[index])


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
        write_observation(rules, game, seats[index], rows_from(observations, index))
        write_mask(rules, game, rows_from(masks, index))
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
        redact(rules, game, game.to_move, views, index)


@entry
def count_fit_views(table: Bytes, views: Bytes) -> int:
    """How many rows, from the first, are views of these rules that a bot can be asked about."""
    rules = table_at(table, 0)
    for row in range(len(views)):
        seat, view = sealed_seat(rules, views, row), state_at(views, row)
        if seat == NOBODY or (seat != view.to_move and view.status == RUNNING):
            return row
    return len(views)


@entry
def sample_into(
    table: Bytes, view: Bytes, seat: int, states: Bytes, slots: Integers, seeds: Seeds
) -> None:
    rules = table_at(table, 0)
    for slot in slots:
        sample(rules, state_at(view, 0), seat, seeds[slot], state_at(states, slot))


@inlined
def bot_action(rules: Table, game: State, bot: int, bits: np.uint64) -> int:
    """The move of `random` or `greedy`, by its class's `number`."""
    if bot == GREEDY_BOT:
        return greedy_action(rules, game, bits)
    return random_action(rules, game, bits)


@entry
def bot_actions(table: Bytes, views: Bytes, bot: int, seeds: Seeds, actions: Integers) -> None:
    rules = table_at(table, 0)
    for index in range(len(actions)):
        actions[index] = bot_action(rules, state_at(views, index), bot, mix(seeds[index]))


@shareable
def _post_play_out(
    start: int, stop: int, table: Bytes, states: Bytes, bot: int, seeds: Seeds
) -> int:
    rules = table_at(table, 0)
    # Each part of a move waits on the last, so a group takes each in turn, and its games overlap.
    group = _new_group()
    for first in range(start, stop, _GROUP):
        running, moves = 0, 0
        for slot in range(first, min(first + _GROUP, stop)):
            group.slots[running] = slot
            running += state_at(states, slot).status == RUNNING
        while running:
            for index in range(running):
                slot = group.slots[index]
                bits = stream(seeds[np.uint64(slot)], moves)
                group.actions[index] = bot_action(rules, state_at(states, slot), bot, bits)
            for index in range(running):
                make_move(rules, state_at(states, group.slots[index]), group.actions[index])
            moved, running, moves = running, 0, moves + 1
            for index in range(moved):
                slot = group.slots[running] = group.slots[index]
                refresh_legal(rules, state_at(states, slot))
                running += state_at(states, slot).status == RUNNING
    return 0


@entry
def play_out(mailboxes: Bytes, table: Bytes, states: Bytes, bot: int, seeds: Seeds) -> None:
    _post_play_out(mailbox_at(mailboxes, 0), (table, states, bot, seeds))
    lead(mailbox_at(mailboxes, 0), len(seeds))
