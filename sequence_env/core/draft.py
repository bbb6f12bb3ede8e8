"""The draft: face-up cards that a seat takes in place of drawing, and that everyone then knows."""

from sequence_env.core.cards import can_draw, give, secret_count, take_top
from sequence_env.core.compiler.bitboard import EMPTY, Bitboard, bit, only_if
from sequence_env.core.compiler.decorators import inlined, kernel
from sequence_env.core.layout import NOBODY, State, Table


@kernel
def place_in_draft(game: State, face: int) -> int:
    """The first face-up card of that face, or NOBODY."""
    for place in range(game.draft_size):
        if game.draft[place] == face:
            return place
    return NOBODY


@kernel
def draft_choices(game: State) -> Bitboard:
    """The places of the face-up cards that differ, since copies are one move."""
    places = EMPTY
    for place in range(game.draft_size):
        places |= only_if(place_in_draft(game, game.draft[place]) == place, bit(place))
    return places


@inlined
def take_action(rules: Table, face: int) -> int:
    """The action that takes a face-up card. These follow all the others."""
    return rules.first_take + face


@kernel
def take(rules: Table, game: State, seat: int, face: int) -> None:
    """Give `seat` a face-up card, and replace it if a card can be drawn."""
    give(rules, game, seat, face)
    game.known[seat] += 1
    place = place_in_draft(game, face)
    if can_draw(rules, game):
        game.draft[place] = take_top(rules, game)
    else:
        game.draft_size -= 1
        game.draft[place] = game.draft[game.draft_size]
        game.draft[game.draft_size] = 0


@inlined
def known_slots(rules: Table, game: State, seat: int) -> range:
    """Where in `game.hands` the cards lie that everyone knows the seat to hold."""
    first = seat * rules.hand_size
    return range(first + secret_count(rules, game, seat), first + game.hand_sizes[seat])
