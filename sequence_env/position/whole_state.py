"""A game with its hidden cards: the part of a `Game` that records and pictures use."""

from collections.abc import Iterator
from typing import Any, Self, TypeVar

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import NOBODY, STATE_BYTES, fields
from sequence_env.errors import IllegalMove
from sequence_env.moves import ACTION_BITS, MoveLike
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.seat_state import SeatState
from sequence_env.position.shared_facts import PublicState, name_move
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import kernel_seed
from sequence_env.variants.rules import Rules, check_rules

_NUMBERS = (int, np.int64)

Seen = TypeVar("Seen", bound=SeatState)
Whole = TypeVar("Whole", bound="WholeState")


class WholeState(PublicState):
    """What everyone knows, every hand and the deck."""

    __slots__ = ("_seed", "_start", "_start_log")

    _seed: int | None  # of the deal, if the game began with one
    _start: bytes  # the state from which `replay` and records start
    _start_log: bytes  # the history before that, which only a sampled game has

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = check_rules(rules)
        self._seed = kernel_seed(seed)
        self._state = np.empty((1, STATE_BYTES), np.uint8)
        one_game.deal_one(rules.table, self._state, self._seed)
        self._start, self._start_log, self._log = self._state.tobytes(), b"", b""

    @property
    def seed(self) -> int | None:
        """The seed that deals this game; `None` if it did not begin with a deal."""
        return self._seed

    @property
    def hands(self) -> list[list[str]]:
        """Each seat's cards."""
        return [self._hand_of(seat) for seat in range(self.rules.players)]

    @property
    def deck(self) -> list[str]:
        """The cards left to draw, the top one first."""
        faces = self._fields["pile"][: self.deck_size].tolist()
        return [self.rules.cards[face] for face in reversed(faces)]

    @property
    def cut(self) -> list[dict[int, str]]:
        """Each round of the cut for deal, as {seat: card}. Empty if there was none, or a lot."""
        rules = self.rules
        if self._seed is None or rules.first != "cut" or rules.ranks is None:
            return []
        state = np.empty_like(self._state)
        one_game.open_one(rules.table, state, self._seed)
        rounds, cutting = [], (1 << rules.players) - 1
        while cutting.bit_count() > 1:
            seats = [seat for seat in range(rules.players) if cutting >> seat & 1]
            cutting = one_game.cut_one(rules.table, state, cutting)
            rounds.append({seat: rules.cards[fields(state)[0]["pile"][seat]] for seat in seats})
        return rounds

    def play(self, move: MoveLike) -> None:
        """Make the next move.

        Args:
            move: A `Move`, its text or its number.

        Raises:
            IllegalMove: It may not be made now. This says why, and the game is unchanged.
            UnreadableMove: It is no move of this variant at all.
        """
        # The environments' short way: without locks, a number is the whole move.
        if type(move) in _NUMBERS and self.rules.claims == "auto":
            action = int(move)
            if 0 <= action < 1 << ACTION_BITS:
                seat = one_game.play_one(self.rules.table, self._state, action)
                if seat != NOBODY:
                    self._log += (seat << ACTION_BITS | action).to_bytes(2, "little")
                    return
        known = name_move(self, move)
        if not (entry := self._play(self._state, known)):
            raise IllegalMove(explain_illegal(self._seen_by(self.to_move, SeatState), known))
        self._log += entry

    def forfeit(self, seat: int | None = None) -> None:
        """End the game against a seat's team.

        Args:
            seat: By default, the seat to move.

        Raises:
            IllegalMove: The game is over.
        """
        seat = self.to_move if seat is None else check_index("seat", seat, self.rules.players)
        if self.is_over:
            raise IllegalMove("cannot forfeit: the game is over")
        one_game.forfeit_one(self.rules.table, self._state, seat)

    def _seen_by(self, seat: int, kind: type[Seen]) -> Seen:
        return kind._of(self.rules, self._state, self._log, seat)

    def clone(self) -> Self:
        """Copy the game, as `copy.copy`, `copy.deepcopy` and `pickle` also do.

        Returns:
            An independent game that goes on identically.
        """
        twin = object.__new__(type(self))
        twin.rules, twin._state, twin._log = self.rules, self._state.copy(), self._log
        twin._seed, twin._start, twin._start_log = self._seed, self._start, self._start_log
        return twin

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone()

    def replay(self) -> Iterator[Self]:
        """Go through the game again.

        Yields:
            A copy as it began, and then one after each move, and after a forfeit.
        """
        game = rewound(self)
        yield game.clone()
        for _, move in self.history[len(game.history) :]:
            game.play(move)
            yield game.clone()
        if self.forfeiter is not None and not game.is_over:
            yield self.clone()


def from_state(kind: type[Whole], rules: Rules, state: Bytes, log: bytes = b"") -> Whole:
    """A game that owns `state`, [1, STATE_BYTES], and starts from it. Nothing is checked."""
    game = object.__new__(kind)
    game.rules, game._state, game._log, game._seed = rules, state, log, None
    game._start, game._start_log = state.tobytes(), log
    return game


def rewound(game: Whole) -> Whole:
    """A copy of the game as it began."""
    game = game.clone()
    game._state = np.frombuffer(bytearray(game._start), np.uint8).reshape(1, STATE_BYTES)
    game._log = game._start_log
    return game
