"""Moving cards between the deck, the hands and the discard piles."""

import numpy as np

from sequence_env.core.compiler.byte_lists import find
from sequence_env.core.compiler.decorators import inlined, kernel, rare
from sequence_env.core.compiler.records import copy_record
from sequence_env.core.layout import MAX_CARDS, State, Table
from sequence_env.core.rng import below, next_bits


@inlined
def _swap(game: State, first: int, second: int) -> None:
    game.pile[first], game.pile[second] = game.pile[second], game.pile[first]


@kernel
def shuffle(game: State, size: int) -> None:
    """Fisher-Yates on the bottom `size` cards of the deck, two swaps to a random number."""
    for last in range(size - 1, 0, -2):
        bits = next_bits(game)
        _swap(game, last, below(bits, last + 1))
        _swap(game, last - 1, below(bits << np.uint64(32), last))


@rare
def _reshuffle(rules: Table, game: State) -> None:
    size = game.discard_count
    for index in range(size):
        game.pile[index] = game.pile[MAX_CARDS - size + index]
    game.deck_size, game.discard_count = size, 0
    copy_record(game.undiscarded, rules.copies)
    shuffle(game, size)


@inlined
def can_draw(rules: Table, game: State) -> bool:
    return game.deck_size > 0 or (rules.reshuffle != 0 and game.discard_count > 0)


@inlined
def take_top(rules: Table, game: State) -> int:
    """Take the top card off the deck. The caller has asked `can_draw`."""
    if game.deck_size == 0:
        _reshuffle(rules, game)
    game.deck_size -= 1
    return game.pile[game.deck_size]


@inlined
def give(rules: Table, game: State, seat: int, face: int) -> None:
    game.hands[seat * rules.hand_size + game.hand_sizes[seat]] = face
    game.hand_sizes[seat] += 1


@inlined
def draw(rules: Table, game: State, seat: int) -> None:
    give(rules, game, seat, take_top(rules, game))


@inlined
def secret_count(rules: Table, game: State, seat: int) -> int:
    """How many of a hand's cards only its seat knows. They come first in it."""
    return game.hand_sizes[seat] - (game.known[seat] if rules.draft else 0)


@kernel
def _vacate_known_first(rules: Table, game: State, seat: int, face: int) -> int:
    """Lift a card out of a hand, a known copy if there is one. The gap follows the secret cards."""
    first = seat * rules.hand_size
    first_known = first + secret_count(rules, game, seat)
    for slot in range(first_known, first + game.hand_sizes[seat]):
        if game.hands[slot] == face:
            game.known[seat] -= 1
            return slot
    game.hands[find(game.hands, first, face)] = game.hands[first_known - 1]
    return first_known - 1


@inlined
def discard(rules: Table, game: State, seat: int, face: int) -> None:
    """Move a card that `seat` holds to its pile. The hand's last card takes its place."""
    first = seat * rules.hand_size
    last = first + game.hand_sizes[seat] - 1
    gap = (
        _vacate_known_first(rules, game, seat, face)
        if rules.draft
        else find(game.hands, first, face)
    )
    game.hands[gap] = game.hands[last]
    game.hand_sizes[seat] -= 1
    game.undiscarded[face] -= 1
    game.discard_count += 1
    game.pile[MAX_CARDS - game.discard_count] = face
    game.discarded_by[MAX_CARDS - game.discard_count] = seat
