"""All that one seat may know."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import STATE_BYTES
from sequence_env.errors import IllegalMove, InputError
from sequence_env.moves import Move, MoveLike
from sequence_env.observation import observation_layout
from sequence_env.position.building import Piles, Sequences
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.one_seat import Follower, Guesses, build_from_hand
from sequence_env.position.shared_facts import PublicState, name_move
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import kernel_seed
from sequence_env.text import describe_view, read_move
from sequence_env.variants.rules import Rules, check_rules

if TYPE_CHECKING:
    from sequence_env.game import Game


@cache
def _game_class() -> type[Game]:
    """Its module imports this one, and importing it at each call would double a sample's time."""
    game_class: type[Game] = import_module("sequence_env.game").Game
    return game_class


class View(PublicState):
    """All that one seat may know. The hidden cards and the generator are not in it at all.

    A view comes from `Game.view` or `View.from_position`, and never changes. Views compare with
    `==`, hash and pickle.

    Args:
        rules: The rules of the game.
        state: Another view's `packed` bytes.
        log: The history, two bytes a move; empty if it is not known.
        seat: Whose view that is.
        game_type: The class of the games that `sample` makes; by default `Game`.

    Attributes:
        seat: The seat whose hand it holds.

    Raises:
        InputError: `state` is not that seat's view under these rules.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> view = Game(load_rules("kids"), seed=7).view()
        >>> view.seat, len(view.hand), view.sample(seed=1).view() == view
        (0, 3, True)
    """

    __slots__ = ("_game_type", "_guesses", "seat")

    seat: int
    _game_type: type[Game] | None
    _guesses: Guesses

    def __init__(
        self, rules: Rules, state: Bytes, log: bytes, seat: int, game_type: type[Game] | None = None
    ) -> None:
        self.rules, self._state, self._log = check_rules(rules), np.array(state, order="C"), log
        self.seat = check_index("seat", seat, rules.players)
        self._game_type, self._guesses = game_type, ()
        is_row = self._state.dtype == np.uint8 and self._state.shape == (1, STATE_BYTES)
        if not is_row or one_game.seat_of_view(rules.table, self._state) != seat:
            raise InputError(f"state is not the packed view of seat {seat} under {rules!r}")

    @classmethod
    def _of(cls, rules: Rules, state: Bytes, log: bytes, seat: int, guesses: Guesses = ()) -> View:
        """A seat's view of a whole state."""
        view = object.__new__(cls)
        view.rules, view._log, view.seat = rules, log, seat
        view._game_type, view._guesses = None, guesses
        view._state = np.empty((1, STATE_BYTES), np.uint8)
        one_game.redact_one(rules.table, state, seat, view._state)
        return view

    @classmethod
    def from_position(
        cls,
        rules: Rules,
        seat: int = 0,
        hand: Sequence[str] | None = None,
        chips: Mapping[str, int] | None = None,
        sequences: Sequences | None = None,
        discards: Piles | None = None,
        hand_sizes: Sequence[int] | None = None,
        to_move: int = 0,
    ) -> View:
        """What one player sees at the start of a turn, with no need to invent the other hands.

        Args:
            rules: The rules of the game.
            seat: The player's seat.
            hand: The player's cards. Only this and `rules` are required.
            chips: The team on each covered cell.
            sequences: The locked ones, as (team, cells).
            discards: Each seat's pile, the oldest card first. Without it, each chip's own card
                counts as played, while a copy is left. `after` takes back such a guess if the
                card turns up.
            hand_sizes: How many cards each seat holds. By default, the other hands are full.
            to_move: The seat whose turn it is.

        Returns:
            A view with no history.

        Raises:
            PositionError: The position cannot be, as with a third copy of a card.

        Example:
            >>> from sequence_env import load_rules
            >>> view = View.from_position(load_rules("classic"), hand=["7H", "J2"], chips={"b2": 1})
            >>> view.discards
            [[], ['5C']]
        """
        chips, sequences = {} if chips is None else chips, [] if sequences is None else sequences
        state, guesses = build_from_hand(
            check_rules(rules), seat, hand, chips, sequences, discards, hand_sizes, to_move
        )
        return cls._of(rules, state, b"", int(seat), guesses)

    def after(self, move: MoveLike, drew: str | None = None) -> View:
        """Follow the game by one move, of whichever seat is to move.

        Args:
            move: A `Move`, its text or its number.
            drew: The card that this view's seat drew with that move, if it drew one.

        Returns:
            A new view, equal to the one that the real game would give.

        Raises:
            IllegalMove: No hand that fits this view allows the move, or `drew` is missing or
                not wanted.
            PositionError: That card cannot have been drawn.

        Example:
            >>> from sequence_env import load_rules
            >>> view = View.from_position(load_rules("classic"), hand=["7H", "J2"])
            >>> view = view.after("7H d6", drew="QS").after("2S b1")
            >>> view.hand, view.chips
            (['J2', 'QS'], {'b1': 1, 'd6': 0})
        """
        follower, entry = self._follow(move)
        follower.finish(drew)
        return self._of(self.rules, follower.state, self._log + entry, self.seat, follower.guesses)

    def would_draw(self, move: MoveLike) -> bool:
        """Whether `after` needs `drew` for a move.

        Args:
            move: A `Move`, its text or its number.

        Returns:
            True if this view's seat takes a card with it.

        Raises:
            IllegalMove: No hand that fits this view allows the move.
        """
        return self._follow(move)[0].has_drawn

    def _follow(self, move: MoveLike) -> tuple[Follower, bytes]:
        known = name_move(self, move)
        follower = Follower(self.rules, self._state, self.seat, self._guesses)
        follower.prepare(known)
        if entry := self._play(follower.state, known):
            return follower, entry
        as_imagined = self._of(self.rules, follower.state, b"", self.to_move)
        raise IllegalMove(explain_illegal(as_imagined, known))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<View of {self.rules.name} from seat {self.seat} after {self.turns} turns>"

    def _key(self) -> tuple[int, bytes, bytes, Rules]:
        return self.seat, self._log, self._state.tobytes(), self.rules

    @property
    def team(self) -> int:
        """The seat's team."""
        return self.rules.team_of(self.seat)

    @property
    def hand(self) -> list[str]:
        """The seat's cards."""
        return self._hand_of(self.seat)

    @property
    def unseen(self) -> dict[str, int]:
        """How many copies of each card are in the deck or in other hands."""
        held = Counter(self.hand)
        counts = zip(self.rules.cards, self._fields["undiscarded"].tolist(), strict=False)
        return {card: copies - held[card] for card, copies in counts}

    @property
    def packed(self) -> Bytes:
        """A copy of the view as one row of `Batch.views`, for compiled bots."""
        return self._state.copy()

    def observation(self) -> Bytes:
        """What the seat sees, as `Batch` writes it.

        Returns:
            uint8 [features]; `observation_layout` names the parts.
        """
        observation = np.empty(observation_layout(self.rules).size, np.uint8)
        one_game.observe_one(self.rules.table, self._state, self.seat, observation)
        return observation

    def action_mask(self) -> NDArray[np.bool_]:
        """Which actions are legal.

        Returns:
            bool [actions], all false unless the seat is to move.
        """
        mask = np.empty(self.rules.action_count, np.uint8)
        one_game.mask_one(self.rules.table, self._state, mask)
        return mask.view(np.bool_)

    def describe(self) -> str:
        """The position in plain English, for a language model.

        Returns:
            The board, the hand, the recent moves and the legal ones: no more than the view holds.
        """
        return describe_view(self)

    def read_move(self, reply: str) -> Move:
        """Find the move in a piece of prose.

        Args:
            reply: Any text. The last move that it names counts.

        Returns:
            That move, which is legal.

        Raises:
            IllegalMove: It is illegal, or there is none. The reason can be sent back.

        Example:
            >>> from sequence_env import load_rules
            >>> view = View.from_position(load_rules("classic"), hand=["7H", "J2"])
            >>> view.read_move("J2 e5 is tempting, but I play 7H d6.")
            <Move 7H d6>
        """
        return read_move(self, reply)

    def sample(self, seed: int | None = None) -> Game:
        """Guess the hidden cards.

        Args:
            seed: Decides the guess. By default, a fresh one is taken from the system.

        Returns:
            A game that fits this view, with the unseen cards dealt uniformly at random.
        """
        state = np.empty((1, STATE_BYTES), np.uint8)
        one_game.sample_one(self.rules.table, self._state, self.seat, kernel_seed(seed), state)
        return (self._game_type or _game_class())._from_state(self.rules, state, self._log)
