"""Taking the hidden cards out of a state, and dealing plausible ones back in."""

from typing import Any

import numpy as np

from sequence_env.core.cards import secret_count, shuffle
from sequence_env.core.compiler.decorators import inlined, kernel
from sequence_env.core.compiler.records import Bytes, accessor, clear, copy_record
from sequence_env.core.deal import fill_hand
from sequence_env.core.draft import known_slots
from sequence_env.core.layout import (
    MAX_CARDS,
    NOBODY,
    STATE_BYTES,
    State,
    Table,
    offset_of,
    state_at,
)
from sequence_env.core.legal import refresh_legal
from sequence_env.core.rng import mix

_SAMPLING = np.uint64(0x5A3D1E0F7C2B4968)  # so that sample(seed) never echoes the deal of `seed`
_SEAL_WORD = offset_of("rng") // 8
_words_at = accessor("Words", np.dtype(("<u8", STATE_BYTES // 8)))


@inlined
def _hashed(word: np.uint64) -> np.uint64:
    return (word & np.uint64(0xFFFF_FFFF)) * (word >> np.uint64(32))


@kernel
def _checksum(rules: Table, views: Bytes, row: int) -> np.uint64:
    """The hash NH, keyed by the rules, of all a view's words but the one that holds its seal."""
    words, keys, total = _words_at(views, row), rules.seal_keys, np.uint64(0)
    for index in range(STATE_BYTES // 8):  # with no condition, so that it runs on vectors
        total += _hashed(words[index] + keys[index])
    return total - _hashed(words[_SEAL_WORD] + keys[_SEAL_WORD])


@inlined
def sealed_seat(rules: Table, views: Bytes, row: int) -> int:
    """Whose view a row is; NOBODY if `redact` did not write it so, or did under other rules."""
    seat = state_at(views, row).rng - _checksum(rules, views, row)
    return np.int64(seat) if seat < np.uint64(rules.players) else NOBODY  # type: ignore[return-value]


@kernel
def _copy_face_up(rules: Table, game: State, view: State) -> None:
    copy_record(view.draft, game.draft)
    copy_record(view.known, game.known)
    for seat in range(rules.players):
        for slot in known_slots(rules, game, seat):
            view.hands[slot] = game.hands[slot]


@kernel
def redact(rules: Table, game: State, seat: int, views: Bytes, row: int) -> None:
    """Copy `game` into a row, less all that `seat` cannot know, and seal that."""
    view = state_at(views, row)
    copy_record(view, game)
    clear(view.hands)
    first = seat * rules.hand_size
    for slot in range(first, first + game.hand_sizes[seat]):
        view.hands[slot] = game.hands[slot]
    if rules.draft:
        _copy_face_up(rules, game, view)
    for index in range(MAX_CARDS - game.discard_count):
        view.pile[index] = 0
        view.discarded_by[index] = 0
    if seat != game.to_move:
        clear(view.legal)
        view.legal_other = 0
    view.rng = _checksum(rules, views, row) + np.uint64(seat)


@inlined
def count_unseen(rules: Table, view: State, seat: int, counts: Any) -> None:
    """Write the copies of each face whose place the seat does not know, into [MAX_FACES] bytes."""
    copy_record(counts, view.undiscarded)
    first = seat * rules.hand_size
    for slot in range(first, first + secret_count(rules, view, seat)):
        counts[view.hands[slot]] -= 1
    if rules.draft:
        for place in range(view.draft_size):
            counts[view.draft[place]] -= 1
        for holder in range(rules.players):
            for slot in known_slots(rules, view, holder):
                counts[view.hands[slot]] -= 1


@kernel
def sample(rules: Table, view: State, seat: int, seed: np.uint64, game: State) -> None:
    """Make another record a game that fits the view, with the unseen cards dealt uniformly."""
    copy_record(game, view)
    game.rng = mix(seed ^ _SAMPLING)
    count_unseen(rules, view, seat, game.undiscarded)
    size = 0
    for face in range(rules.board_faces + 2):
        for _ in range(game.undiscarded[face]):
            game.pile[size] = face
            size += 1
    copy_record(game.undiscarded, view.undiscarded)
    game.deck_size = size
    shuffle(game, size)
    for other in range(rules.players):
        if other != seat:
            fill_hand(rules, game, other)
    refresh_legal(rules, game)
