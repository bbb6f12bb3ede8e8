"""Taking the hidden cards out of a state, and dealing plausible ones back in."""

import numpy as np

from sequence_env.core.cards import shuffle
from sequence_env.core.compiler.decorators import kernel
from sequence_env.core.compiler.records import clear, copy_record
from sequence_env.core.deal import fill_hand
from sequence_env.core.layout import MAX_CARDS, State, Table
from sequence_env.core.legal import refresh_legal
from sequence_env.core.rng import mix

_SAMPLING = np.uint64(0x5A3D1E0F7C2B4968)  # so that sample(seed) never echoes the deal of `seed`


@kernel
def redact(rules: Table, game: State, seat: int, view: State) -> None:
    """Copy `game` into another record, less all that `seat` cannot know."""
    copy_record(view, game)
    view.rng = 0
    clear(view.hands)
    first = seat * rules.hand_size
    for slot in range(first, first + game.hand_sizes[seat]):
        view.hands[slot] = game.hands[slot]
    for index in range(MAX_CARDS - game.discard_count):
        view.pile[index] = 0
        view.discarded_by[index] = 0
    if seat != game.to_move:
        clear(view.legal)
        view.legal_other = 0


@kernel
def sample(rules: Table, view: State, seat: int, seed: np.uint64, game: State) -> None:
    """Make another record a game that fits the view, with the unseen cards dealt uniformly."""
    copy_record(game, view)
    game.rng = mix(seed ^ _SAMPLING)
    first = seat * rules.hand_size
    for slot in range(first, first + view.hand_sizes[seat]):
        game.undiscarded[view.hands[slot]] -= 1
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
