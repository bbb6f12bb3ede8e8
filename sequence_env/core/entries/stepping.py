"""The kernels behind `Batch.step` and `Batch.random_actions`, which threads share."""

import numpy as np

from sequence_env.core.compiler.byte_rows import Floats, rows_from
from sequence_env.core.compiler.decorators import entry
from sequence_env.core.compiler.records import Bytes
from sequence_env.core.compiler.threads import lead, mailbox_at, shareable
from sequence_env.core.entries.history import Moves, forget, remember
from sequence_env.core.entries.many_games import Flags, Integers, Seeds, deal_next
from sequence_env.core.fetching import fetch_legal, fetch_piles, fetch_position
from sequence_env.core.layout import RUNNING, TRUNCATED, state_at, table_at
from sequence_env.core.legal import is_legal, random_action
from sequence_env.core.observe import write_mask, write_observation
from sequence_env.core.rng import mix, stream
from sequence_env.core.score import reward
from sequence_env.core.turn import apply_action


@shareable
def _post_choice(
    start: int, stop: int, table: Bytes, states: Bytes, key: np.uint64, actions: Integers
) -> int:
    rules = table_at(table, 0)
    for slot in range(start, stop):
        game = state_at(states, slot)
        fetch_legal(game, 12)
        actions[np.uint64(slot)] = random_action(rules, game, stream(key, slot))
    return 0


@entry
def random_actions(
    mailboxes: Bytes, table: Bytes, states: Bytes, key: int, index: int, actions: Integers
) -> None:
    mailbox = mailbox_at(mailboxes, 0)
    _post_choice(mailbox, (table, states, stream(mix(np.uint64(key)), index), actions))
    lead(mailbox, len(actions))


@shareable
def _post_check(start: int, stop: int, table: Bytes, states: Bytes, actions: Integers) -> int:
    rules = table_at(table, 0)
    for slot in range(start, stop):
        game = state_at(states, slot)
        fetch_legal(game, 12)
        if not is_legal(rules, game, actions[np.uint64(slot)]) and game.status == RUNNING:
            return slot
    return len(actions)


@shareable
def _post_step(
    start: int,
    stop: int,
    table: Bytes,
    states: Bytes,
    deals: Seeds,
    moves: Moves,
    actions: Integers,
    autoreset: bool,
    observations: Bytes,
    masks: Flags,
    to_move: Integers,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
) -> int:
    rules = table_at(table, 0)
    observations, masks = observations[:stop], masks[:stop]  # no spill into another thread's rows
    for slot in range(start, stop):  # in bulk, as few games end
        terminated[np.uint64(slot)] = truncated[np.uint64(slot)] = False
    for place in range(start * rules.players, stop * rules.players):
        rewards.flat[np.uint64(place)] = 0
    for slot in range(start, stop):
        game, row = state_at(states, slot), np.uint64(slot)
        fetch_position(game, 6)
        fetch_piles(state_at(states, min(slot + 3, stop - 1)))
        moved = game.status == RUNNING
        if moved:
            if moves.shape[1]:
                remember(moves, slot, game.to_move, actions[row])
            apply_action(rules, game, actions[row])
        if game.status != RUNNING:
            terminated[row], truncated[row] = game.status != TRUNCATED, game.status == TRUNCATED
            for seat in range(rules.players * moved):
                rewards[row, np.uint64(seat)] = reward(rules, game, seat)
            if autoreset:
                deal_next(rules, game, deals, slot)
                forget(moves, slot)
        to_move[row] = game.to_move
        write_observation(rules, game, game.to_move, rows_from(observations, slot))
        write_mask(rules, game, rows_from(masks, slot))
    return 0


@entry
def step_all(
    mailboxes: Bytes,
    table: Bytes,
    states: Bytes,
    deals: Seeds,
    moves: Moves,
    actions: Integers,
    autoreset: bool,
    observations: Bytes,
    masks: Flags,
    to_move: Integers,
    rewards: Floats,
    terminated: Flags,
    truncated: Flags,
) -> int:
    """Step every game and return how many there are, or else the first whose action is illegal."""
    mailbox = mailbox_at(mailboxes, 0)
    _post_check(mailbox, (table, states, actions))
    first_illegal = lead(mailbox, len(actions))
    if first_illegal == len(actions):
        outputs = (observations, masks, to_move, rewards, terminated, truncated)
        _post_step(mailbox, (table, states, deals, moves, actions, autoreset, *outputs))
        lead(mailbox, len(actions))
    return first_illegal
