"""Moves, and reading cards, cells and moves as people type them."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np

from sequence_env.core.tables import list_windows
from sequence_env.errors import ActionTypeError, UnreadableMove, suggest
from sequence_env.variants.names import BLOCKED, FREE, JACKS, fold_card, read_playing_card
from sequence_env.variants.rules import Rules

MoveKind: TypeAlias = Literal[
    "card", "wild", "remove", "dead", "pass", "draw", "wait", "lock", "take"
]
MoveLike: TypeAlias = "Move | str | SupportsIndex"

ACTION_BITS = 10
NO_CARD = {FREE: "is a free space", BLOCKED: "is blocked"}


@dataclass(frozen=True, slots=True)
class Move:
    """One move, as `legal_moves()` and `history` give it. `str(move)` is its text.

    Attributes:
        action: Its number. A move also serves as that number, wherever an index does.
        kind: `"card"`, `"wild"`, `"remove"`, `"dead"`, `"pass"`, `"draw"`, `"wait"`, `"lock"`
            or `"take"`.
        card: The card that is played, turned in or taken, if any.
        cell: Where a chip comes or goes; for a lock, the window's first end.
        last_cell: A lock's other end.
    """

    action: int
    kind: MoveKind
    card: str | None = None
    cell: str | None = None
    last_cell: str | None = None

    def __str__(self) -> str:
        if self.kind == "lock":
            return f"lock {self.cell} {self.last_cell or ''}".rstrip()
        if self.cell is not None:
            return f"{self.card} {self.cell}"
        return self.kind if self.card is None else f"{self.kind} {self.card}"

    def __repr__(self) -> str:
        return f"<Move {self}>"

    def __index__(self) -> int:
        return self.action


class Notation:
    """The moves of one variant, by number and by text. Get it from `notation(rules)`."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        parts: list[tuple[MoveKind, str | None, str | None]] = [
            *(("card", card, cell) for cell, card in rules.shown.items()),
            *(("wild", rules.wild, cell) for cell in rules.cells),
            *(("remove", rules.remove, cell) for cell in rules.cells),
            *(("dead", card, None) for card in rules.board_cards),
            ("pass", None, None),
        ]
        if rules.draw == "manual":
            parts += [("draw", None, None), ("wait", None, None)]
        # A lock's number names only its first end. The game knows which way the window runs.
        self._locks: dict[tuple[int, int], Move] = {}  # by action and direction
        if rules.claims == "choose":
            for direction, (first, *_, last) in list_windows(rules):
                action, ends = len(parts) + first, (rules.cells[first], rules.cells[last])
                self._locks[action, direction] = Move(action, "lock", None, *ends)
            parts += [("lock", None, cell) for cell in rules.cells]
        self._first_lock = len(parts) - len(rules.cells)
        if rules.draft:
            parts += [("take", card, None) for card in rules.cards]
        self._directions = {lock: direction for (_, direction), lock in self._locks.items()}
        self.moves = tuple(Move(action, *part) for action, part in enumerate(parts))
        plain = (
            move for move in self.moves if move.card not in (FREE, BLOCKED) and move.kind != "lock"
        )
        self._by_text = {str(move): move for move in (*plain, *self._directions)}
        self._faces = {fold_card(card): face for face, card in enumerate(rules.cards)}
        self._faces |= {jack: self._faces[j] for jack, j in JACKS.items() if j in self._faces}
        self._cells = {name: cell for cell, name in enumerate(rules.cells)}

    def along(self, action: int, direction: int) -> Move:
        """The move of a number, with both ends if it locks a window in that direction."""
        return self._locks.get((action, direction)) or self.moves[action]

    def log_entry(self, seat: int, move: Move) -> bytes:
        """Two bytes of a history: a lock's direction, above the seat, above the action."""
        direction = self._directions[move] if move.last_cell else 0
        return (direction << 14 | seat << ACTION_BITS | move.action).to_bytes(2, "little")

    def read_log(self, log: bytes) -> list[tuple[int, Move]]:
        """The (seat, move) of each `log_entry`."""
        moves, actions = self.moves, (1 << ACTION_BITS) - 1
        entries = np.frombuffer(log, "<u2").tolist()
        if not self._locks:
            return [(entry >> ACTION_BITS, moves[entry & actions]) for entry in entries]
        return [(e >> ACTION_BITS & 15, self.along(e & actions, e >> 14)) for e in entries]

    def face(self, card: Any) -> int:
        """The index of a card in `rules.cards`."""
        face = None
        if isinstance(card, str):
            spelling = card if fold_card(card) in self._faces else read_playing_card(card) or card
            face = self._faces.get(fold_card(spelling))
        if face is None:
            hint = suggest(str(card)[:40], self._rules.cards)
            raise UnreadableMove(f"{card!r:.40} is not a card of {self._rules.name}; {hint}")
        return face

    def cell(self, name: Any) -> int:
        """The index of a cell in `rules.cells`."""
        cell = self._cells.get(name.strip().lower()) if isinstance(name, str) else None
        if cell is None:
            last = self._rules.cells[-1]
            raise UnreadableMove(f"{name!r:.40} is not a cell; the board runs from a1 to {last}")
        return cell

    def read(self, move: MoveLike) -> Move:
        """The move that a `Move`, its text or its number names, legal now or not."""
        if isinstance(move, str):
            return self._by_text.get(move) or self._read_text(move)
        if type(move) is Move:
            known = move.action < len(self.moves) and self.moves[move.action]
            if known is move or known == move or move in self._directions:
                return move
            raise UnreadableMove(f"{move} (action {move.action}) is a move of other rules")
        try:
            action = operator.index(None if isinstance(move, bool) else move)  # type: ignore[arg-type]
        except TypeError:
            raise ActionTypeError(
                f"a move is a Move, its text or a whole number, not {type(move).__name__} "
                f"{move!r:.40}"
            ) from None
        if not 0 <= action < len(self.moves):
            raise UnreadableMove(f"action {action} is out of range 0 to {len(self.moves) - 1}")
        return self.moves[action]

    def _read_text(self, text: str) -> Move:
        rules = self._rules
        words = text.split()
        keyword = words[0].lower() if words else ""
        if len(words) == 1 and keyword in ("pass", "draw", "wait"):
            if keyword not in self._by_text:
                raise UnreadableMove(f"{keyword!r} is a move only with draw = 'manual'")
            return self._by_text[keyword]
        if keyword == "lock" and fold_card(" ".join(words[:-1])) not in self._faces:
            return self._read_lock(words[1:])
        if keyword == "take" and fold_card(" ".join(words[:-1])) not in self._faces:
            return self._read_take(" ".join(words[1:]))
        if len(words) < 2:
            example = next(iter(self._by_text))
            raise UnreadableMove(
                f"cannot read {text!r:.40} as a move; write a card and a cell, such as "
                f"{example!r}, or 'dead' and a card, or 'pass'"
            )
        if keyword == "dead":
            card = rules.cards[self.face(" ".join(words[1:]))]
            if card not in rules.board_cards:
                raise UnreadableMove(f"{card} is never dead")
            return self._by_text[f"dead {card}"]
        card = rules.cards[self.face(" ".join(words[:-1]))]
        cell = self.cell(words[-1])
        move = self._by_text.get(f"{card} {rules.cells[cell]}")
        if move is None:
            shown = self.moves[cell].card
            there = NO_CARD.get(str(shown), f"shows {shown}")
            homes = " and ".join(str(m.cell) for m in self.moves if m.card == card and m.cell)
            raise UnreadableMove(f"{rules.cells[cell]} {there}; {card} is on {homes}")
        return move

    def _read_take(self, card: str) -> Move:
        if not self._rules.draft:
            raise UnreadableMove("'take' is a move only with a draft")
        if not card:
            raise UnreadableMove(f"a take names its card, as in 'take {self._rules.cards[0]}'")
        return self._by_text[f"take {self._rules.cards[self.face(card)]}"]

    def _read_lock(self, ends: list[str]) -> Move:
        rules = self._rules
        if not self._locks:
            raise UnreadableMove("'lock' is a move only with claims = 'choose'")
        if len(ends) not in (1, 2):
            example = next(iter(self._directions))
            raise UnreadableMove(f"a lock names its two ends, as in '{example}'")
        cells = sorted(map(self.cell, ends))
        if len(cells) == 1:
            return self.moves[self._first_lock + cells[0]]
        first, last = (rules.cells[cell] for cell in cells)
        if (move := self._by_text.get(f"lock {first} {last}")) is None:
            raise UnreadableMove(f"{first} and {last} are not the ends of {rules.line} in a row")
        return move


@lru_cache(maxsize=64)
def _shared_notation(rules: Rules) -> Notation:
    return Notation(rules)


def notation(rules: Rules) -> Notation:
    """Kept on the rules, because hashing them takes longer than a move."""
    kept: Notation | None = vars(rules).get("_notation")
    if kept is None:
        kept = vars(rules)["_notation"] = _shared_notation(rules)
    return kept
