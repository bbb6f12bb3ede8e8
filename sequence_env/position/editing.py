"""Correcting a view of a game at a real table. What is not corrected stays just as it was."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Generic, TypeVar

from sequence_env.core.entries import one_game
from sequence_env.core.layout import (
    LOCKING,
    MAX_CARDS,
    NOBODY,
    PLAYING,
    RUNNING,
    TAKING,
    WON,
    fields,
)
from sequence_env.errors import PositionError
from sequence_env.moves import notation
from sequence_env.position.building import Sequences, build_position
from sequence_env.position.one_seat import KnownCards
from sequence_env.position.seat_state import SeatState
from sequence_env.support.arguments import check_index

Viewed = TypeVar("Viewed", bound=SeatState)

_OF_THE_BOARD = ("chips", "chips_left", "locked", "sequence_starts", "sequence_counts")


class Editor(KnownCards, Generic[Viewed]):
    """Changes to a copy of a view. Cards come from the deck and go back to it.

    Attributes:
        must_draw: Whether a change has ended the seat's own turn, and so left it a card to draw.
    """

    def __init__(self, view: Viewed) -> None:
        super().__init__(view.rules, view._state, view.seat, view._guesses)
        self._before, self._face, self.must_draw = view, notation(view.rules).face, False
        if view.ending == "draft":  # `view` ends it again, unless a card has turned up
            self._record["status"], self._record["winner"] = RUNNING, NOBODY
            self.turn_to((view.to_move + 1) % view.rules.players)

    def view(self) -> Viewed:
        """The view with the changes."""
        rules, record = self._rules, self._record
        if rules.draft and not (record["draft_size"] or self._can_draw):
            one_game.judge_one(rules.table, self.state)
        if not (rules.draft or self._can_draw):
            record["waiting"], record["owed_draw"] = NOBODY, 0
            if record["phase"] not in (PLAYING, LOCKING):
                self.turn_to((int(record["turn_seat"]) + 1) % rules.players)
        is_unfinished = record["owed_draw"] or record["phase"] in (LOCKING, TAKING)
        for seat in (record["waiting"], record["turn_seat"] if is_unfinished else NOBODY):
            if seat != NOBODY and record["hand_sizes"][seat] == rules.hand_size:
                raise PositionError(f"seat {seat} has yet to draw, so that hand cannot be full")
        one_game.refresh_one(rules.table, self.state)
        return self._before._of(rules, self.state, self._before._log, self._seat, self.guesses)

    def pick_up(self, card: str) -> None:
        """Add a card to the seat's hand."""
        if self._held == self._rules.hand_size:
            raise PositionError(f"a hand has {self._held} cards at most; take one out first")
        face = self._unseen_copy(card)
        self._need(1)
        self._set_hand(self._seat, [*self._secret(self._seat), face], [*self._known(self._seat)])

    def put_back(self, card: str) -> None:
        """Take a card out of the seat's hand; if it can, a copy that is not known."""
        secret, known = [*self._secret(self._seat)], [*self._known(self._seat)]
        holding = secret if self._face(card) in secret else known
        self._take_out(card, holding, f"seat {self._seat} holds no {card}")
        self._set_hand(self._seat, secret, known)

    def make_known(self, seat: int, card: str) -> None:
        """Say that everyone saw a seat take one of the cards that it holds."""
        secret = [*self._secret(seat)]
        if seat == self._seat:
            self._take_out(card, secret, f"seat {seat} holds no {card} that is not known")
        elif secret:
            self._unseen_copy(card)
            secret.pop()
        else:
            raise PositionError(f"all the cards of seat {seat} are known; take one out first")
        self._set_hand(seat, secret, [*self._known(seat), self._face(card)])

    def make_secret(self, seat: int, card: str) -> None:
        """The reverse of `make_known`."""
        known = [*self._known(seat)]
        self._take_out(card, known, f"seat {seat} is not known to hold the {card}")
        self._set_hand(seat, [*self._secret(seat), self._face(card)], known)

    def turn_up(self, card: str) -> None:
        """Add a card to the draft."""
        if len(self._draft) == self._rules.draft:
            raise PositionError(f"{len(self._draft)} cards lie face up at most; take one out first")
        if self._can_draw and not self._record["deck_size"]:
            self.reshuffle()
        face = self._unseen_copy(card)
        self._need(1)
        self._set_draft([*self._draft, face])

    def turn_down(self, card: str) -> None:
        """Take a card out of the draft."""
        draft = self._draft
        self._take_out(card, draft, f"no {card} lies face up")
        self._set_draft(draft)

    def hold(self, seat: int, size: int) -> None:
        """Say how many cards another seat has."""
        if check_index("seat", seat, self._rules.players) == self._seat:
            raise PositionError("name the cards of your own hand, and not their number")
        size = check_index("a hand's size", size, self._rules.hand_size + 1)
        known = [*self._known(seat)]
        if size < len(known):
            raise PositionError(f"seat {seat} is known to hold {len(known)} cards")
        self._need(size - int(self._record["hand_sizes"][seat]))
        self._set_hand(seat, [0] * (size - len(known)), known)

    def discard(self, card: str) -> None:
        """Add a card to the discards."""
        face = self._unseen_copy(card)
        self._need(1)
        self._discard(face)

    def guess(self, *cards: str) -> str | None:
        """Discard the first of these that can have been played, until it turns up after all."""
        for card in cards:
            if self._record["deck_size"] and self._unseen(self._face(card), self._held):
                self._discard(self._face(card))
                self.guesses += (self._face(card),)
                return card
        return None

    def undiscard(self, card: str) -> None:
        """Take a card out of the discards."""
        face = self._face(card)
        if self._record["undiscarded"][face] == self._rules.copies[face]:
            raise PositionError(f"no {card} is in the discards")
        self._undiscard(face)

    def empty_deck(self) -> None:
        """So more cards were played than is known. Those that leave no chip are guessed first."""
        while self._record["deck_size"]:
            self.guess(*reversed(self._rules.cards))

    def reshuffle(self) -> None:
        """Make all the discards part of the deck."""
        while self._record["discard_count"]:
            self._undiscard(int(self._record["pile"][MAX_CARDS - 1]))

    def turn_to(self, seat: int) -> None:
        """Begin that seat's turn."""
        record, seat = self._record, check_index("seat", seat, self._rules.players)
        record["turn_seat"] = record["to_move"] = seat
        record["phase"], record["waiting"] = PLAYING, NOBODY
        record["exchanged"] = record["owed_draw"] = record["passes"] = 0

    def set_board(self, chips: Mapping[str, int], sequences: Sequences, is_locking: bool) -> None:
        """Lay other chips. A turn that stopped at a win or a lock, which is now gone, is ended."""
        rules, record = self._rules, self._record
        built = build_position(
            rules,
            chips=chips,
            sequences=sequences,
            to_move=0,
            is_locking=is_locking,
            hands=[[]] * rules.players,
            discards=None,
            deck=[],
            seed=0,
        )
        board, mover = fields(built)[0], int(record["turn_seat"])
        has_played = record["hand_sizes"][mover] < rules.hand_size
        was_stopped = record["phase"] == LOCKING or (record["status"] == WON and has_played)
        outcome = ("status", "winner") if WON in (board["status"], record["status"]) else ()
        for field in (*_OF_THE_BOARD, *outcome):
            record[field] = board[field]
        if was_stopped and not is_locking and record["status"] == RUNNING:
            self._end_turn(mover)

    def _end_turn(self, mover: int) -> None:
        if self._rules.draft:
            self._record["phase"], self._record["owed_draw"] = TAKING, 1
            return
        self.turn_to((mover + 1) % self._rules.players)
        if self._can_draw and not self._record["deck_size"]:
            self.reshuffle()
        if self._can_draw and mover != self._seat:
            self.hold(mover, int(self._record["hand_sizes"][mover]) + 1)
        self.must_draw = self._can_draw and mover == self._seat

    @property
    def _can_draw(self) -> bool:
        record = self._record
        return bool(record["deck_size"] or (self._rules.reshuffle and record["discard_count"]))

    def _unseen_copy(self, card: str) -> int:
        face = self._face(card)
        if not self._find_unseen(face, self._held):
            raise PositionError(f"there cannot be another {self._none_left(face)}")
        return face

    def _need(self, cards: int) -> None:
        """Have so many in the deck, at the cost of the latest guesses."""
        while self._record["deck_size"] < cards and self.guesses:
            self._undiscard(self.guesses[-1])
        if self._record["deck_size"] < cards:
            raise PositionError("every card is in a hand or in the discards; take one out first")

    def _take_out(self, card: str, faces: list[int], refusal: str) -> None:
        if self._face(card) not in faces:
            raise PositionError(refusal)
        del faces[-1 - faces[::-1].index(self._face(card))]  # the copy that came last

    def _set_hand(self, seat: int, secret: list[int], known: list[int]) -> None:
        record, size = self._record, len(secret) + len(known)
        record["deck_size"] = int(record["deck_size"]) + int(record["hand_sizes"][seat]) - size
        self._hands[seat, :size], record["hand_sizes"][seat] = secret + known, size
        if self._rules.draft:
            record["known"][seat] = len(known)

    @property
    def _draft(self) -> list[int]:
        return [*self._record["draft"][: self._record["draft_size"]]]

    def _set_draft(self, faces: list[int]) -> None:
        record = self._record
        record["deck_size"] = int(record["deck_size"]) + len(self._draft) - len(faces)
        record["draft"] = 0
        record["draft"][: len(faces)], record["draft_size"] = faces, len(faces)

    def _discard(self, face: int) -> None:
        """On the seat's own pile, from which no bot draws conclusions about the other hands."""
        record = self._record
        record["deck_size"] -= 1
        record["undiscarded"][face] -= 1
        record["discard_count"] += 1
        newest = MAX_CARDS - int(record["discard_count"])
        record["pile"][newest], record["discarded_by"][newest] = face, self._seat
