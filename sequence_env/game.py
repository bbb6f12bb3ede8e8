"""One game, with every input checked."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import NOBODY, STATE_BYTES, fields
from sequence_env.errors import IllegalMove
from sequence_env.moves import MoveLike, notation
from sequence_env.position.building import Piles, Sequences, build_position
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.shared_facts import ACTION_BITS, TO_MOVE, PublicState
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import kernel_seed
from sequence_env.variants.rules import Rules, check_rules
from sequence_env.view import View


class Game(PublicState):
    """A whole game, hidden cards included. Give a bot `game.view()`, never the game."""

    __slots__ = ("_seed", "_start", "_start_log")

    _seed: int | None  # of the deal, if the game began with one
    _start: bytes  # the state from which `replay` and records start
    _start_log: bytes  # the history before that, which only a sampled game has

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        """Deal a game. Without a seed, a fresh one is taken from the system."""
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

        `deck` is top first, and cards named nowhere are shuffled in under it. Without `hands`,
        full ones are dealt from those cards.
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
        return [self._hand_of(seat) for seat in range(self.rules.players)]

    @property
    def deck(self) -> list[str]:
        """Top first."""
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
        """Play a `Move`, its text or its number. `IllegalMove` leaves the game unchanged."""
        known = notation(self.rules).read(move)
        seat = one_game.play_one(self.rules.table, self._state, known.action)
        if seat == NOBODY:
            raise IllegalMove(explain_illegal(self.view(), known))
        self._log += (seat << ACTION_BITS | known.action).to_bytes(2, "little")

    def forfeit(self, seat: int | None = None) -> None:
        """End the game against a seat's team; by default the seat to move."""
        seat = self.to_move if seat is None else check_index("seat", seat, self.rules.players)
        if self.is_over:
            raise IllegalMove("cannot forfeit: the game is over")
        one_game.forfeit_one(self.rules.table, self._state, seat)

    def view(self, seat: int | None = None) -> View:
        """All that a seat may know and nothing else; by default the seat to move."""
        if seat is None:
            seat = self._state.item(TO_MOVE)
        else:
            seat = check_index("seat", seat, self.rules.players)
        state = np.empty((1, STATE_BYTES), np.uint8)
        one_game.redact_one(self.rules.table, self._state, seat, state)
        return View(self.rules, state, self._log, seat, Game)

    def clone(self) -> Game:
        """An independent game that goes on identically."""
        twin = object.__new__(type(self))
        twin.rules, twin._state, twin._log = self.rules, self._state.copy(), self._log
        twin._seed, twin._start, twin._start_log = self._seed, self._start, self._start_log
        return twin

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> Game:
        return self.clone()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON record, from which `Game.load` goes on identically. Replaces the file."""
        from sequence_env.record.storage import save_game  # which imports this module

        save_game(path, self)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Game:
        """The game in a record. `RecordError` says why one is refused."""
        from sequence_env.record.storage import load_game

        return load_game(path)

    def replay(self) -> Iterator[Game]:
        """The game as it began, and then after each move (and after a forfeit)."""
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
