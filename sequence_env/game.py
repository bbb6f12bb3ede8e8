"""`Game` and `View`. Each makes the other, and both gather what the layers below them can do."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import STATE_BYTES
from sequence_env.errors import IllegalMove, InputError
from sequence_env.moves import Move, MoveLike
from sequence_env.position.building import Piles, Sequences, build_position
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.one_seat import Follower, build_from_hand
from sequence_env.position.seat_state import SeatState
from sequence_env.position.shared_facts import TO_MOVE, name_move
from sequence_env.position.whole_state import WholeState, from_state
from sequence_env.record_format.text import read_record, split_records, write_record
from sequence_env.support.arguments import check_index
from sequence_env.support.files import user_path, write_atomically
from sequence_env.support.seeds import kernel_seed
from sequence_env.text import describe_view, read_move
from sequence_env.variants.rules import Rules, check_rules


class Game(WholeState):
    """A whole game, hidden cards included. Give a bot `game.view()`, never the game.

    Args:
        rules: From `load_rules`.
        seed: Decides the deal and every reshuffle. By default, a fresh one from the system.

    Example:
        >>> from sequence_env import load_rules
        >>> game = Game(load_rules("kids"), seed=7)
        >>> while not game.is_over:
        ...     game.play(game.legal_moves()[0])
        >>> sorted(game.rewards)
        [-1.0, 1.0]
    """

    __slots__ = ()

    @classmethod
    def from_position(
        cls,
        rules: Rules,
        chips: Mapping[str, int] | None = None,
        sequences: Sequences | None = None,
        hands: Piles | None = None,
        discards: Piles | None = None,
        deck: Sequence[str] | None = None,
        to_move: int = 0,
        seed: int | None = 0,
        draft: Sequence[str] | None = None,
        known: Piles | None = None,
    ) -> Game:
        """A game at the start of a turn. The position need not be reachable.

        Args:
            rules: From `load_rules`.
            chips: The team on each covered cell.
            sequences: The locked ones, as (team, cells).
            hands: Each seat's cards. By default, full hands are dealt from the cards named nowhere.
            discards: Each seat's pile, the oldest card first.
            deck: Its top cards, the first to be drawn first. The rest are shuffled in under them.
            to_move: The seat whose turn it is.
            seed: Decides that shuffle, and later ones.
            draft: The face-up cards. By default they are laid from the cards named nowhere.
            known: For each seat, those of its cards that everyone saw it take.

        Returns:
            A game with no history.

        Raises:
            PositionError: There are more cards or chips than exist, or `sequences` does not list
                exactly the complete lines.

        Example:
            >>> from sequence_env import load_rules
            >>> chips, hands = {"b1": 0, "c1": 0}, [["giraffe"], []]
            >>> game = Game.from_position(load_rules("kids"), chips, hands=hands)
            >>> game.play("giraffe d1")
            >>> game.sequences
            [(0, ['a1', 'b1', 'c1', 'd1'])]
        """
        state = build_position(
            check_rules(rules),
            chips={} if chips is None else chips,
            sequences=[] if sequences is None else sequences,
            hands=hands,
            discards=discards,
            deck=[] if deck is None else deck,
            to_move=to_move,
            seed=kernel_seed(seed),
            draft=draft,
            known=known,
        )
        return from_state(cls, rules, state)

    def __repr__(self) -> str:
        status = "over" if self.is_over else f"seat {self.to_move} to move"
        return f"<Game of {self.rules.name} after {self.turns} turns, {status}>"

    def view(self, seat: int | None = None) -> View:
        """All that a seat may know, and nothing else.

        Args:
            seat: By default, the seat to move.

        Returns:
            A snapshot, which later moves do not change.
        """
        if seat is None:
            seat = self._state.item(TO_MOVE)
        else:
            seat = check_index("seat", seat, self.rules.players)
        return self._seen_by(seat, View)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON record, from which `Game.load` goes on identically.

        Args:
            path: The file, which is replaced in one step if it exists.

        Raises:
            OSError: It cannot be written.
        """
        write_atomically(path, write_record(self, pretty=True))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Game:
        """Read a record.

        Args:
            path: A file from `Game.save`.

        Returns:
            The game, with every move replayed and checked.

        Raises:
            RecordError: The record is damaged, edited or of a newer version.
            OSError: It cannot be read.
        """
        first_two = islice(split_records(user_path(path), str(path)), 2)  # enough to refuse many
        return read_record(Game, "".join(text for _, text in first_two), str(path))[0]

    def _repr_svg_(self) -> str:
        return _picture(self)


class View(SeatState):
    """All that one seat may know. The hidden cards and the generator are not in it at all.

    A view comes from `Game.view` or `View.from_position`, and never changes. Views compare with
    `==`, hash and pickle.

    Args:
        rules: The rules of the game.
        state: Another view's `packed` bytes.
        log: The history, two bytes a move; empty if it is not known.
        seat: Whose view that is.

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

    __slots__ = ()

    def __init__(self, rules: Rules, state: Bytes, log: bytes, seat: int) -> None:
        self.rules, self._state, self._log = check_rules(rules), np.array(state, order="C"), log
        self.seat = check_index("seat", seat, rules.players)
        self._guesses = ()
        is_row = self._state.dtype == np.uint8 and self._state.shape == (1, STATE_BYTES)
        if not is_row or one_game.seat_of_view(rules.table, self._state) != seat:
            raise InputError(f"state is not the packed view of seat {seat} under {rules!r}")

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
        draft: Sequence[str] | None = None,
        known: Piles | None = None,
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
            draft: The face-up cards, which rules with a draft require.
            known: For each seat, those of its cards that everyone saw it take.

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
            check_rules(rules),
            seat,
            hand,
            chips,
            sequences,
            discards,
            hand_sizes,
            to_move,
            draft,
            known,
        )
        return cls._of(rules, state, b"", int(seat), guesses)

    def after(self, move: MoveLike, drew: str | None = None) -> View:
        """Follow the game by one move, of whichever seat is to move.

        Args:
            move: A `Move`, its text or its number.
            drew: The card that this view's seat drew with that move, if it drew one. With a
                draft, the card that was turned up after any seat's take.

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
            True if this view's seat draws a card with it, or if it turns one up for the draft.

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

    def describe(self) -> str:
        """The position in plain English, for a language model.

        Returns:
            The board, the hand, the recent moves and the legal ones: no more than the view holds.
            If the seat is to move, it ends by asking for the line `Final answer: MOVE`.
        """
        return describe_view(self)

    def read_move(self, reply: str) -> Move:
        """Find the move that a language model gives as its answer.

        Args:
            reply: Any text, of up to 500,000 characters. A marked answer counts, as in
                `Final answer: 7H d6`, JSON, tags or a box, or else a plain "I play 7H d6".
                Thinking and asides never do.

        Returns:
            That move, which is legal.

        Raises:
            IllegalMove: The answer is illegal, unclear or missing. The reason can be sent back.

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
        return from_state(Game, self.rules, state, self._log)

    def _repr_svg_(self) -> str:
        return _picture(self)


def _picture(position: Game | View) -> str:
    """How a notebook shows it: with a view's own hand, or that of a game's seat to move."""
    from sequence_env.render import to_svg  # whose libraries are slow to import

    return to_svg(position)


def game_from_state(rules: Rules, state: Bytes, log: bytes = b"") -> Game:
    """A game that owns `state`, [1, STATE_BYTES], and starts from it. Nothing is checked."""
    return from_state(Game, rules, state, log)
