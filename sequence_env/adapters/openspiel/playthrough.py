"""A game in which every card is dealt by name, with the log of all that has happened."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sequence_env.adapters.openspiel import kernels
from sequence_env.adapters.openspiel.kernels import FACE_UP
from sequence_env.core.api import fields, offset_of
from sequence_env.errors import IllegalMove, InputError
from sequence_env.game import Game
from sequence_env.moves import Move, notation
from sequence_env.position.shared_facts import raw_state
from sequence_env.variants import Rules

CUT = -1  # in `awaited`, the chance node that chooses the first seat
_HAND_SIZES, _DECK_SIZE, _PILE = map(offset_of, ("hand_sizes", "deck_size", "pile"))


class Cut(NamedTuple):
    seat: int  # that starts


class Drawn(NamedTuple):
    seat: int  # from FACE_UP, a place in the draft
    face: int


class Moved(NamedTuple):
    seat: int
    move: Move
    ruled_out: tuple[int, ...]  # the faces that a pass shows the seat not to hold
    was_secret: bool  # whether it gives up a card that only the seat knew of


Event = Cut | Drawn | Moved


class Playthrough:
    """The kernels draw as they always do; the card is put back, and awaits a chance node."""

    __slots__ = ("awaited", "events", "game", "origin")

    game: Game  # the order of its deck means nothing
    awaited: tuple[
        int, ...
    ]  # the seats, or places in the draft, that the next chance nodes deal to
    events: tuple[Event, ...]
    origin: tuple[Game, tuple[int, ...]]  # `game` and `awaited` before any event

    def __init__(self, game: Game, awaited: tuple[int, ...]) -> None:
        rules, counts = game.rules, Counter(awaited[awaited[:1] == (CUT,) :])
        room = {seat: rules.hand_size - held for seat, held in enumerate(game.hand_sizes)}
        room |= {FACE_UP + place: 1 for place in range(len(game.draft), rules.draft)}
        if any(count > room.get(seat, 0) for seat, count in counts.items()):
            raise InputError(f"the seats {awaited} have no room for so many cards")
        self.game, self.awaited, self.events = game.clone(), awaited, ()
        self.origin = game, awaited

    @classmethod
    def before_deal(cls, rules: Rules) -> Playthrough:
        first = 0 if rules.first == "cut" else rules.first
        game = Game.from_position(rules, to_move=first)
        hands = _put_back_hands(game)
        draft = _put_back(game, range(FACE_UP, FACE_UP + rules.draft))
        return cls(game, (CUT,) * (rules.first == "cut") + hands + draft)

    @classmethod
    def before_hands(cls, game: Game) -> Playthrough:
        """A game's public part, with the secret cards yet to be dealt."""
        game = game.clone()
        return cls(game, _put_back_hands(game))

    def __deepcopy__(self, memo: Any = None) -> Playthrough:
        twin = object.__new__(Playthrough)
        twin.game, twin.awaited = self.game.clone(), self.awaited
        twin.events, twin.origin = self.events, self.origin
        return twin

    def deck_faces(self) -> list[int]:
        state = raw_state(self.game)
        return sorted(state[0, _PILE : _PILE + state.item(_DECK_SIZE)].tolist())

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if not self.awaited:
            raise InputError("this is not a chance node")
        cutting = self.awaited[0] == CUT  # the cut favours no seat, whatever the cards' ranks
        equally_likely = range(self.game.rules.players) if cutting else self.deck_faces()
        return [(key, n / len(equally_likely)) for key, n in Counter(equally_likely).items()]

    def read(self, action: int) -> Move:
        """A player's action as a move. A lock has both its ends only where it is legal."""
        move = notation(self.game.rules).read(action)
        legal = self.game.legal_moves() if move.kind == "lock" else ()
        return next((lock for lock in legal if lock.action == action), move)

    def apply(self, action: int) -> None:
        """An illegal action raises `IllegalMove` and changes nothing."""
        event: Event
        if not self.awaited:
            event = self._move(action)
        else:
            event = self._cut(action) if self.awaited[0] == CUT else self._draw(action)
            self.awaited = self.awaited[1:]
        self.events += (event,)

    def _cut(self, seat: int) -> Cut:
        if not 0 <= seat < self.game.rules.players:
            raise IllegalMove(f"chance outcome {seat} is illegal: there is no such seat to start")
        record = fields(raw_state(self.game))[0]
        record["to_move"] = record["turn_seat"] = seat
        return Cut(seat)

    def _draw(self, face: int) -> Drawn:
        if not kernels.give(self.game.rules.table, raw_state(self.game), self.awaited[0], face):
            raise IllegalMove(f"chance outcome {face} is illegal: the deck holds no such card")
        return Drawn(self.awaited[0], face)

    def _move(self, action: int) -> Moved:
        game = self.game
        seat, move = game.to_move, self.read(action)
        ruled_out = self._playable_faces() if move.kind == "pass" else ()
        was_secret, refilled = move.card is not None, []
        if game.rules.draft:
            was_secret &= move.kind != "take" and move.card not in game.known[seat]
            draft = game.draft
            game.play(move)
            if move.kind == "take" and len(game.draft) == len(draft):
                refilled = [FACE_UP + draft.index(str(move.card))]
        else:
            kept = raw_state(game).item(_HAND_SIZES + seat) - was_secret
            game.play(move)
            refilled = [seat] * (raw_state(game).item(_HAND_SIZES + seat) - kept)
        self.awaited = _put_back(game, refilled)
        return Moved(seat, move, ruled_out, was_secret)

    def _playable_faces(self) -> tuple[int, ...]:
        rules, state = self.game.rules, raw_state(self.game)
        playable = np.empty(len(rules.cards), np.uint8)
        kernels.mark_playable(rules.table, state, np.empty_like(state), playable)
        return tuple(np.flatnonzero(playable).tolist())


def _put_back(game: Game, holders: Sequence[int]) -> tuple[int, ...]:
    for holder in reversed(holders):
        kernels.put_back(game.rules.table, raw_state(game), holder)
    return tuple(holders)


def _put_back_hands(game: Game) -> tuple[int, ...]:
    secret = [size - len(known) for size, known in zip(game.hand_sizes, game.known, strict=True)]
    return _put_back(game, [seat for seat, count in enumerate(secret) for _ in range(count)])
