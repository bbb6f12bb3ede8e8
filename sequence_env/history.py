"""As arrays: a game's latest moves, for agents with memory, and its hands, as labels."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries.history import NO_MOVE, Moves, write_hands, write_history
from sequence_env.core.entries.many_games import Integers
from sequence_env.moves import ACTION_BITS
from sequence_env.position.shared_facts import PublicState, raw_log, raw_state
from sequence_env.position.whole_state import WholeState
from sequence_env.support.arguments import check_index
from sequence_env.variants.rules import Rules

MAX_HISTORY = 256

_ONLY = np.zeros(1, np.int64)

History: TypeAlias = NDArray[np.int16]  # [games, length, 2]


def check_history(length: Any) -> int:
    return check_index("history", length, MAX_HISTORY + 1)


def no_moves(games: int, length: int) -> Moves:
    return np.full((games, length), NO_MOVE, np.int32)


def latest_moves(position: PublicState, length: int) -> Moves:
    """The end of a game's or a view's history as a batch keeps it, [1, length]."""
    log, moves = raw_log(position), no_moves(1, length)
    entries = np.frombuffer(log[max(0, len(log) - 2 * length) :], "<u2").astype(np.int32)
    actions, seats = entries % (1 << ACTION_BITS), entries >> ACTION_BITS & 15
    moves[0, length - len(entries) :] = actions << 16 | seats
    return moves


def seen_from(moves: Moves, slots: Integers, seats: Integers, players: int, length: int) -> History:
    """The last `length` of those rows of `moves`, with seats counted from each of `seats`."""
    history = np.empty((len(slots), length), np.int32)
    write_history(moves, slots, seats, players, history)
    return history.view(np.int16).reshape(len(slots), length, 2)


def history_of(position: PublicState, seat: int, length: int) -> History:
    """What `Batch.history` would give for a game or a view, [1, length, 2]."""
    moves = latest_moves(position, length)
    return seen_from(moves, _ONLY, _ONLY + seat, position.rules.players, length)


def hands_in(rules: Rules, states: Bytes, slots: Integers, seats: Integers) -> Bytes:
    """The copies that each seat holds in those rows of `states`, from each of `seats` on."""
    hands = np.zeros((len(slots), rules.players, len(rules.cards)), np.uint8)
    write_hands(rules.table, states, slots, seats, hands)
    return hands


def hands_of(game: WholeState, seat: int) -> Bytes:
    """What `Batch.hands` would give for a game, [1, players, cards]."""
    return hands_in(game.rules, raw_state(game), _ONLY, _ONLY + seat)
