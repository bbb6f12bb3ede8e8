"""One game, with every input checked."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import STATE_BYTES, fields
from sequence_env.errors import IllegalMove
from sequence_env.moves import MoveLike
from sequence_env.position.building import Piles, Sequences, build_position
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.shared_facts import TO_MOVE, PublicState, name_move
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import kernel_seed
from sequence_env.variants.rules import Rules, check_rules
from sequence_env.view import View


class Game(PublicState):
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
        )
        return cls._from_state(rules, state)

    @classmethod
    def _from_state(cls, rules: Rules, state: Bytes, log: bytes = b"") -> Game:
        game = object.__new__(cls)
        game.rules, game._state, game._log, game._seed = rules, state, log, None
        game._start, game._start_log = state.tobytes(), log
        return game

    def __repr__(self) -> str:
        status = "over" if self.is_over else f"seat {self.to_move} to move"
        return f"<Game of {self.rules.name} after {self.turns} turns, {status}>"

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
        known = name_move(self, move)
        if not (entry := self._play(self._state, known)):
            raise IllegalMove(explain_illegal(self.view(), known))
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
        return View._of(self.rules, self._state, self._log, seat)

    def clone(self) -> Game:
        """Copy the game, as `copy.copy`, `copy.deepcopy` and `pickle` also do.

        Returns:
            An independent game that goes on identically.
        """
        twin = object.__new__(type(self))
        twin.rules, twin._state, twin._log = self.rules, self._state.copy(), self._log
        twin._seed, twin._start, twin._start_log = self._seed, self._start, self._start_log
        return twin

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        return self.clone()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON record, from which `Game.load` goes on identically.

        Args:
            path: The file, which is replaced in one step if it exists.

        Raises:
            OSError: It cannot be written.
        """
        from sequence_env.record.storage import save_game  # which imports this module

        save_game(path, self)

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
        from sequence_env.record.storage import load_game

        return load_game(path)

    def replay(self) -> Iterator[Game]:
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


def game_from_state(rules: Rules, state: Bytes, log: bytes = b"") -> Game:
    """A game that owns `state`, [1, STATE_BYTES], and starts from it. Nothing is checked."""
    return Game._from_state(rules, state, log)


def rewound(game: Game) -> Game:
    """A copy of the game as it began."""
    game = game.clone()
    game._state = np.frombuffer(bytearray(game._start), np.uint8).reshape(1, STATE_BYTES)
    game._log = game._start_log
    return game
