"""The kernels that let a chance node, and not the shuffle, decide which card is drawn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bytes, entry, inlined

FACE_UP = core.MAX_PLAYERS  # A card goes to a seat, or to this plus its place in the draft.


@inlined
def _to_deck(game: core.State, cards: Any, place: int, end: int) -> None:
    game.pile[game.deck_size] = cards[place]
    game.deck_size += 1
    for later in range(place + 1, end):
        cards[later - 1] = cards[later]
    cards[end - 1] = 0


@inlined
def _insert(cards: Any, place: int, end: int, face: int) -> None:
    for later in range(end, place, -1):
        cards[later] = cards[later - 1]
    cards[place] = face


@entry
def put_back(table: Bytes, state: Bytes, holder: int) -> None:
    """Return to the deck a seat's last secret card, or a face-up one."""
    rules, game = core.table_at(table, 0), core.state_at(state, 0)
    if holder >= FACE_UP:
        _to_deck(game, game.draft, holder - FACE_UP, game.draft_size)
        game.draft_size -= 1
    else:
        known = core.known_slots(rules, game, holder)
        _to_deck(game, game.hands, known.start - 1, known.stop)
        game.hand_sizes[holder] -= 1


@entry
def give(table: Bytes, state: Bytes, holder: int, face: int) -> bool:
    """Fill the place that `put_back` left with a card of the deck, if it holds one."""
    rules, game = core.table_at(table, 0), core.state_at(state, 0)
    for index in range(game.deck_size):
        if game.pile[index] == face:
            game.deck_size -= 1
            game.pile[index] = game.pile[game.deck_size]
            if holder >= FACE_UP:
                _insert(game.draft, holder - FACE_UP, game.draft_size, face)
                game.draft_size += 1
            else:
                known = core.known_slots(rules, game, holder)
                _insert(game.hands, known.start, known.stop, face)
                game.hand_sizes[holder] += 1
            core.refresh_legal(rules, game)
            return True
    return False


@entry
def reseed(state: Bytes, seed: int) -> None:
    """Shuffle the deck afresh, and give the game a generator for its reshuffles."""
    game = core.state_at(state, 0)
    game.rng = core.mix(np.uint64(seed))
    core.shuffle(game, game.deck_size)


@entry
def mark_playable(table: Bytes, state: Bytes, scratch: Bytes, playable: NDArray[np.uint8]) -> None:
    """Mark each face that, in the mover's hand, would forbid a pass."""
    rules, trial = core.table_at(table, 0), core.state_at(scratch, 0)
    core.copy_record(trial, core.state_at(state, 0))
    trial.hand_sizes[trial.to_move] = 1
    for face in range(len(playable)):
        trial.hands[trial.to_move * rules.hand_size] = face
        core.refresh_legal(rules, trial)
        playable[face] = trial.legal_other == 0
