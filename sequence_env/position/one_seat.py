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
from sequence_env.position.building import (
    Piles,
    Sequences,
    as_list,
    build_position,
    face_up,
    faces_by_seat,
    secret_count,
)
from sequence_env.support.arguments import check_index
from sequence_env.variants.rules import Rules

Guesses = tuple[int, ...]  # the faces that lie in the discards only because a chip suggests it
NONE_LEFT = "none is left outside the discards and this hand"
_NO_FACE = 255


def build_from_hand(
    rules: Rules,
    seat: int,
    hand: Sequence[str] | None,
    chips: Mapping[str, int],
    sequences: Sequences,
    discards: Piles | None,
    hand_sizes: Sequence[int] | None,
    to_move: int,
    draft: Sequence[str] | None = None,
    known: Piles | None = None,
) -> tuple[Bytes, Guesses]:
    """A state in which the other seats hold any cards, ready to be redacted."""
    try:
        held = list(map(notation(rules).face, as_list("hand", hand)))
        sizes = _hand_sizes(rules, check_index("seat", seat, rules.players), len(held), hand_sizes)
        if rules.draft and draft is None:
            raise PositionError("give draft, the cards that lie face up")
        laid, hands = face_up(rules, draft, known)
        hands[seat] = held
        for other, (cards, size) in enumerate(zip(hands, sizes, strict=True)):
            if len(cards) > size:
                raise PositionError(f"seat {other} holds {size} cards, but {len(cards)} are known")
        piles, hidden = (
            faces_by_seat(rules, "discards", discards),
            sum(sizes) - sum(map(len, hands)),
        )
        unseen = Counter(dict(enumerate(rules.copies)))
        unseen -= Counter(face for pile in (laid, *hands, *piles) for face in pile)
        if unseen.total() < hidden:
            left = unseen.total()
            raise PositionError(f"the other hands need {hidden} cards, but only {left} are unseen")
        if discards is None and isinstance(chips, Mapping):
            _guess_discards(rules, chips, piles, unseen, hidden)
    except (ValueError, TypeError) as error:
        raise PositionError(f"impossible position: {error}") from None
    rest = unseen.elements()
    hands = [[*islice(rest, n - len(cards)), *cards] for cards, n in zip(hands, sizes, strict=True)]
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
        draft=draft,
        known=known,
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
        record = self._record
        seen = [self._hands[self._seat, :held], record["draft"][: record["draft_size"]]]
        seen += [self._known(seat) for seat in range(self._rules.players) if seat != self._seat]
        return int(record["undiscarded"][face]) - int(np.count_nonzero(np.hstack(seen) == face))

    def _secret(self, seat: int) -> Bytes:
        return self._hands[seat, : secret_count(self._rules, self._record, seat)]

    def _known(self, seat: int) -> Bytes:
        return self._hands[seat, len(self._secret(seat)) : self._record["hand_sizes"][seat]]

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
        card, copies = self._rules.cards[face], self._rules.copies[face]
        public = ", the face-up cards and the known ones" * bool(self._rules.draft)
        return f"{card}: the deck has {copies}, and {NONE_LEFT}{public}"


class Follower(KnownCards):
    """Follows one move. Hidden cards become whatever the move shows them to be."""

    def prepare(self, move: Move) -> None:
        """Give a hidden mover a hand with which it can make the move, if there is one."""
        rules, mover = self._rules, int(self._record["to_move"])
        self._held_before, self._deck_before = self._held, int(self._record["deck_size"])
        self._draft_before = self._record["draft"][: self._record["draft_size"]].tolist()
        face = None if move.card is None else rules.cards.index(move.card)
        self._taken = face if move.kind == "take" else None
        if mover == self._seat or self._record["status"] != RUNNING:
            self._held_before -= face is not None
            return
        if move.kind == "pass":
            self._deal_no_play(mover)
        elif face is not None and move.kind != "take" and face not in self._known(mover):
            if not self._find_unseen(face, self._held):
                raise IllegalMove(f"seat {mover} cannot hold {self._none_left(face)}")
            self._secret(mover)[:], self._deck_before = face, int(self._record["deck_size"])
        one_game.refresh_one(rules.table, self.state)

    @property
    def has_drawn(self) -> bool:
        """After the move: whether the seat drew a card, or with a draft, one was turned up."""
        if self._rules.draft:
            return self._taken is not None and len(self._draft_before) == self._record["draft_size"]
        return self._held > self._held_before

    def finish(self, drew: str | None) -> None:
        """After the move: make the card that came off the deck the one that is named."""
        if self._record["deck_size"] > self._deck_before or not self._record["discard_count"]:
            self.guesses = ()  # they have been shuffled in
        if self.has_drawn != (drew is not None):
            event = "the deck turns up" if self._rules.draft else f"seat {self._seat} draws"
            card = "a card: name it with drew" if self.has_drawn else f"no {drew}"
            raise IllegalMove(f"after this move {event} {card}")
        if drew is None:
            return
        face, held = notation(self._rules).face(drew), self._held
        if self._taken is None:
            cards, place, held = self._hands[self._seat], held - 1, held - 1
        else:
            cards, place = self._record["draft"], self._draft_before.index(self._taken)
        top, cards[place] = cards[place], _NO_FACE
        if not self._deck_before:  # The new deck was public, as the discards.
            deck = self._record["pile"][: self._record["deck_size"]]
            if face not in (top, *deck):
                raise PositionError(f"{drew} was not among the discards that became the deck")
        elif not self._find_unseen(face, held):
            who = (
                "the deck cannot have had"
                if self._taken is not None
                else f"seat {self._seat} cannot have drawn"
            )
            raise PositionError(f"{who} {self._none_left(face)}")
        cards[place] = face
        one_game.refresh_one(self._rules.table, self.state)

    def _deal_no_play(self, mover: int) -> None:
        rules, record, useless = self._rules, self._record, []
        hand = self._hands[mover].copy()
        for face in range(len(rules.cards)):
            self._hands[mover] = face
            one_game.refresh_one(rules.table, self.state)
            self._hands[mover] = hand
            if record["legal_other"] == MAY_PASS:
                useless += [face] * (self._unseen(face, self._held) + self.guesses.count(face))
        size = len(self._secret(mover))
        if len(useless) >= size:
            self._hands[mover, :size] = useless[:size]
        elif not record["phase"]:
            raise IllegalMove(
                f"seat {mover} cannot pass: it holds {size} {'secret ' * bool(rules.draft)}cards, "
                f"and only {len(useless)} of the unseen ones have no play"
            )
