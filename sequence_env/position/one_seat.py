"""Building and following a position of which only one seat's hand is known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import MAX_CARDS, RUNNING, fields
from sequence_env.core.legal import MAY_PASS
from sequence_env.errors import IllegalMove, PositionError
from sequence_env.moves import Move, notation
from sequence_env.position.building import Piles, Sequences, as_list, build_position, faces_by_seat
from sequence_env.support.arguments import check_index
from sequence_env.variants.rules import Rules

Guesses = tuple[int, ...]  # the faces that lie in the discards only because a chip suggests it
NONE_LEFT = "none is left outside the discards and this hand"


def build_from_hand(
    rules: Rules,
    seat: int,
    hand: Sequence[str] | None,
    chips: Mapping[str, int],
    sequences: Sequences,
    discards: Piles | None,
    hand_sizes: Sequence[int] | None,
    to_move: int,
) -> tuple[Bytes, Guesses]:
    """A state in which the other seats hold any cards, ready to be redacted."""
    try:
        held = list(map(notation(rules).face, as_list("hand", hand)))
        sizes = _hand_sizes(rules, check_index("seat", seat, rules.players), len(held), hand_sizes)
        piles, hidden = faces_by_seat(rules, "discards", discards), sum(sizes) - len(held)
        unseen = Counter(dict(enumerate(rules.copies)))
        unseen -= Counter(face for pile in (held, *piles) for face in pile)
        if unseen.total() < hidden:
            left = unseen.total()
            raise PositionError(f"the other hands need {hidden} cards, but only {left} are unseen")
        if discards is None and isinstance(chips, Mapping):
            _guess_discards(rules, chips, piles, unseen, hidden)
    except (ValueError, TypeError) as error:
        raise PositionError(f"impossible position: {error}") from None
    rest = unseen.elements()
    hands = [held if other == seat else list(islice(rest, n)) for other, n in enumerate(sizes)]
    named = [[rules.cards[face] for face in pile] for pile in (*hands, *piles)]
    state = build_position(
        rules,
        chips=chips,
        sequences=sequences,
        hands=named[: rules.players],
        discards=named[rules.players :],
        deck=[],
        to_move=to_move,
        seed=0,
    )
    return state, tuple(face for pile in piles for face in pile if discards is None)


def _hand_sizes(rules: Rules, seat: int, held: int, given: Sequence[int] | None) -> list[int]:
    if given is None:
        return [held if other == seat else rules.hand_size for other in range(rules.players)]
    sizes = as_list("hand_sizes", given)
    if len(sizes) != rules.players:
        raise PositionError(f"hand_sizes lists {len(sizes)} seats, not {rules.players}")
    sizes = [check_index("a hand's size", size, rules.hand_size + 1) for size in sizes]
    if sizes[seat] != held:
        raise PositionError(f"the hand has {held} cards, but hand_sizes gives it {sizes[seat]}")
    return sizes


def _guess_discards(
    rules: Rules, chips: Mapping[str, int], piles: list[list[int]], unseen: Counter[int], kept: int
) -> None:
    """Move each chip's own card from `unseen` to a pile of its team, leaving `kept` for hands."""
    seats = [cycle(range(team, rules.players, rules.teams)) for team in range(rules.teams)]
    for name, team in chips.items():
        face = rules.cell_faces[notation(rules).cell(name)]
        if face is not None and unseen[face] and unseen.total() > kept:
            piles[next(seats[check_index(f"the team on {name}", team, rules.teams)])].append(face)
            unseen[face] -= 1


class KnownCards:
    """A copy of a view's state, with the guesses among its discards."""

    def __init__(self, rules: Rules, view: Bytes, seat: int, guesses: Guesses) -> None:
        self.state, self.guesses = view.copy(), guesses
        self._rules, self._seat, self._record = rules, seat, fields(self.state)[0]
        self._hands = self._record["hands"][: rules.players * rules.hand_size].reshape(
            rules.players, -1
        )

    @property
    def _held(self) -> int:
        return int(self._record["hand_sizes"][self._seat])

    def _unseen(self, face: int, held: int) -> int:
        in_hand = np.count_nonzero(self._hands[self._seat, :held] == face)
        return int(self._record["undiscarded"][face]) - int(in_hand)

    def _find_unseen(self, face: int, held: int) -> bool:
        """Whether a copy is unseen, once any guess that it had been played is taken back."""
        if not self._unseen(face, held) and face in self.guesses:
            self._take_back(face, held)
        return self._unseen(face, held) > 0

    def _take_back(self, face: int, held: int) -> None:
        """So a wild card put that chip there; or with none left, a card from before a reshuffle.

        A deck that has run out for good stays empty: some other card must have been played.
        """
        rules, record = self._rules, self._record
        has_run_out = not (rules.reshuffle or record["deck_size"])
        others = [len(rules.board_cards), *reversed(range(len(rules.cards) * has_run_out))]
        other = next((each for each in others if self._unseen(each, held)), None)
        if other is None:
            self._undiscard(face)
            return
        record["pile"][self._place_of(face)] = other
        record["undiscarded"][face] += 1
        record["undiscarded"][other] -= 1
        self.guesses = (*self._guesses_without(face), other)

    def _undiscard(self, face: int) -> None:
        """Return a card to the deck."""
        record, place = self._record, self._place_of(face)
        newest = MAX_CARDS - int(record["discard_count"])
        for column in (record["pile"], record["discarded_by"]):
            column[newest + 1 : place + 1] = column[newest:place].copy()
        record["discard_count"] -= 1
        record["undiscarded"][face] += 1
        record["pile"][record["deck_size"]] = face
        record["deck_size"] += 1
        self.guesses = self._guesses_without(face)

    def _place_of(self, face: int) -> int:
        """In `pile`, of the oldest such discard."""
        newest = MAX_CARDS - int(self._record["discard_count"])
        return newest + int(np.flatnonzero(self._record["pile"][newest:] == face)[-1])

    def _guesses_without(self, face: int) -> Guesses:
        place = self.guesses.index(face) if face in self.guesses else len(self.guesses)
        return self.guesses[:place] + self.guesses[place + 1 :]

    def _none_left(self, face: int) -> str:
        return (
            f"{self._rules.cards[face]}: the deck has {self._rules.copies[face]}, and {NONE_LEFT}"
        )


class Follower(KnownCards):
    """Follows one move. Hidden cards become whatever the move shows them to be."""

    def prepare(self, move: Move) -> None:
        """Give a hidden mover a hand with which it can make the move, if there is one."""
        rules, mover = self._rules, int(self._record["to_move"])
        self._held_before, self._deck_before = self._held, int(self._record["deck_size"])
        if mover == self._seat or self._record["status"] != RUNNING:
            self._held_before -= move.card is not None
            return
        if move.kind == "pass":
            self._deal_no_play(mover)
        elif move.card is not None:
            face = rules.cards.index(move.card)
            if not self._find_unseen(face, self._held):
                raise IllegalMove(f"seat {mover} cannot hold {self._none_left(face)}")
            self._hands[mover], self._deck_before = face, int(self._record["deck_size"])
        one_game.refresh_one(rules.table, self.state)

    @property
    def has_drawn(self) -> bool:
        """After the move: whether the seat took a card."""
        return self._held > self._held_before

    def finish(self, drew: str | None) -> None:
        """After the move: make the card that the seat took the one that it names."""
        if self._record["deck_size"] > self._deck_before or not self._record["discard_count"]:
            self.guesses = ()  # they have been shuffled in
        if self.has_drawn != (drew is not None):
            cause = "draws a card: name it with drew" if self.has_drawn else f"draws no {drew}"
            raise IllegalMove(f"after this move seat {self._seat} {cause}")
        if drew is None:
            return
        face, last = notation(self._rules).face(drew), self._held - 1
        if not self._deck_before:  # The new deck was public, as the discards.
            deck = self._record["pile"][: self._record["deck_size"]]
            if face not in (self._hands[self._seat, last], *deck):
                raise PositionError(f"{drew} was not among the discards that became the deck")
        elif not self._find_unseen(face, last):
            raise PositionError(f"seat {self._seat} cannot have drawn {self._none_left(face)}")
        self._hands[self._seat, last] = face
        one_game.refresh_one(self._rules.table, self.state)

    def _deal_no_play(self, mover: int) -> None:
        rules, record, useless = self._rules, self._record, []
        for face in range(len(rules.cards)):
            self._hands[mover] = face
            one_game.refresh_one(rules.table, self.state)
            if record["legal_other"] == MAY_PASS:
                useless += [face] * (self._unseen(face, self._held) + self.guesses.count(face))
        size = int(record["hand_sizes"][mover])
        if len(useless) >= size:
            self._hands[mover, :size] = useless[:size]
        elif not record["phase"]:
            raise IllegalMove(
                f"seat {mover} cannot pass: it holds {size} cards, and only {len(useless)} of "
                "the unseen ones have no play"
            )
