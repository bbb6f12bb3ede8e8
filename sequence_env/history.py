"""The latest moves of a game as an array, for agents with memory."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.entries.history import NO_MOVE, Moves, write_history
from sequence_env.core.entries.many_games import Integers
from sequence_env.moves import ACTION_BITS
from sequence_env.position.shared_facts import PublicState, raw_log
from sequence_env.support.arguments import check_index

MAX_HISTORY = 256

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
    only = np.zeros(1, np.int64)
    moves = latest_moves(position, length)
    return seen_from(moves, only, only + seat, position.rules.players, length)
