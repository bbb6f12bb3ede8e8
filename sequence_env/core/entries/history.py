"""Each game's latest moves, which lie beside its state, and its hands as labels."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.decorators import entry, inlined
from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries.many_games import Integers, Seeds, bot_action
from sequence_env.core.layout import RUNNING, state_at, table_at
from sequence_env.core.rng import stream
from sequence_env.core.turn import apply_action

# [games, length], the latest last. Read as two int16, an entry is (seat, action).
Moves = NDArray[np.int32]
NO_MOVE = -1


@inlined
def remember(moves: Moves, slot: int, seat: int, action: int) -> None:
    row, last = np.uint64(slot), moves.shape[1] - 1
    for place in range(last):
        moves[row, np.uint64(place)] = moves[row, np.uint64(place + 1)]
    moves[row, np.uint64(last)] = action << 16 | seat


@inlined
def forget(moves: Moves, slot: int) -> None:
    for place in range(moves.shape[1]):
        moves[slot, place] = NO_MOVE


@entry
def remember_all(states: Bytes, moves: Moves, slots: Integers, actions: Integers) -> None:
    """Before those legal actions are played."""
    for index, slot in enumerate(slots):
        game = state_at(states, slot)
        if game.status == RUNNING:
            remember(moves, slot, game.to_move, actions[index])


@entry
def play_out_remembering(table: Bytes, states: Bytes, moves: Moves, bot: int, seeds: Seeds) -> None:
    """The same games as `many_games.play_out`."""
    rules = table_at(table, 0)
    for slot, seed in enumerate(seeds):
        game, made = state_at(states, slot), 0
        while game.status == RUNNING:
            action = bot_action(rules, game, bot, stream(seed, made))
            remember(moves, slot, game.to_move, action)
            apply_action(rules, game, action)
            made += 1


@entry
def write_history(moves: Moves, slots: Integers, seats: Integers, players: int, out: Moves) -> None:
    """The last of `moves`, with the seats counted from each observer's."""
    skipped = moves.shape[1] - out.shape[1]
    for index, slot in enumerate(slots):
        row, observer = np.uint64(index), seats[np.uint64(index)]
        for place in range(out.shape[1]):
            move = moves[np.uint64(slot), np.uint64(skipped + place)]
            turned = move - observer + players * (move & 0xFFFF < observer)
            out[row, np.uint64(place)] = NO_MOVE if move == NO_MOVE else turned


@entry
def write_hands(table: Bytes, states: Bytes, slots: Integers, seats: Integers, out: Bytes) -> None:
    """Add each seat's cards to `out`, [slots, players, faces], from the observer's seat on."""
    rules = table_at(table, 0)
    for index, slot in enumerate(slots):
        game, seat = state_at(states, slot), seats[index]
        for place in range(rules.players):
            first = seat * rules.hand_size
            for held in range(first, first + game.hand_sizes[seat]):
                out[index, place, game.hands[held]] += 1
            seat = rules.next_seat[seat]
