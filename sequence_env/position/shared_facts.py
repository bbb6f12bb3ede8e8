"""What everyone at the table knows: the part that a `Game` and a `View` share."""

from __future__ import annotations

import operator
from itertools import compress
from typing import Any

import numpy as np

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import MAX_CARDS, NOBODY, RUNNING, TABLE, TRUNCATED, fields, offset_of
from sequence_env.core.score import WIN, points
from sequence_env.core.tables import unpack
from sequence_env.moves import Move, MoveLike, notation
from sequence_env.observation import PHASES
from sequence_env.position.building import secret_count
from sequence_env.support.arguments import check_index
from sequence_env.variants.rules import Rules

TO_MOVE, STATUS, _DIRECTION = map(offset_of, ("to_move", "status", "claim_direction"))


class PublicState:
    """What everyone at the table knows. No later move changes what a property has returned.

    Attributes:
        rules: The rules of the game.
    """

    __slots__ = ("_log", "_state", "rules")

    rules: Rules
    _state: Bytes  # [1, STATE_BYTES]
    _log: bytes  # immutable, so that clones and views share it for nothing

    def __setstate__(self, pickled: tuple[dict[str, Any] | None, dict[str, Any]]) -> None:
        for name, value in {**(pickled[0] or {}), **pickled[1]}.items():
            setattr(self, name, value)
        self._state = self._state.copy()  # pickle may hand over read-only or shared memory

    @property
    def _fields(self) -> Any:
        return fields(self._state)[0]

    @property
    def to_move(self) -> int:
        """The seat that decides next; once the game is over, the one that did last."""
        return self._state.item(TO_MOVE)

    @property
    def is_over(self) -> bool:
        """Whether the game was won, drawn, truncated or forfeited."""
        return self._state.item(STATUS) != RUNNING

    @property
    def truncated(self) -> bool:
        """Whether it ended by reaching `max_turns`."""
        return self._state.item(STATUS) == TRUNCATED

    @property
    def winner(self) -> int | None:
        """The winning team, if there is one."""
        return self._seat_or_team("winner")

    @property
    def forfeiter(self) -> int | None:
        """The seat that forfeited the game, if one did."""
        return self._seat_or_team("forfeiter")

    @property
    def ending(self) -> str | None:
        """Why the game is over; `None` until it is.

        It is `"sequences"`, `"heart"`, `"draft"` (the last face-up card was taken), `"passes"`,
        `"max_turns"` or `"forfeit"`.
        """
        rules, winner = self.rules, self.winner
        if not self.is_over:
            return None
        if self.forfeiter is not None or self.truncated:
            return "max_turns" if self.truncated else "forfeit"
        if winner is not None and self._fields["sequence_counts"][winner] >= rules.sequences_to_win:
            return "sequences"
        if rules.draft and not self.draft:
            return "draft"
        return "passes" if winner is None else "heart"

    @property
    def rewards(self) -> list[float]:
        """One for each seat; all 0 until the end."""
        table = self.rules.table
        return [one_game.reward_one(table, self._state, seat) for seat in range(self.rules.players)]

    @property
    def scores(self) -> list[float]:
        """Each team's share of the point that a match awards; all 0 until the end."""
        teams, ending = self.rules.teams, self._fields[["winner", "forfeiter"]].item()
        return [self.is_over * points(teams, team, *ending) / WIN for team in range(teams)]

    @property
    def phase(self) -> str:
        """`"play"`; or under house rules `"draw"`, `"late_draw"`, `"lock"`, `"take"`."""
        return PHASES[int(self._fields["phase"])]

    @property
    def turns(self) -> int:
        """Plays and passes so far."""
        return int(self._fields["turns"])

    @property
    def chips(self) -> dict[str, int]:
        """The team on each covered cell."""
        boards = enumerate(self._fields["chips"][: self.rules.teams])
        owners = sorted((cell, team) for team, board in boards for cell in unpack(board))
        return {self.rules.cells[cell]: team for cell, team in owners}

    @property
    def sequences(self) -> list[tuple[int, list[str]]]:
        """The locked sequences as (team, cells), by team and then from the top left."""
        if not self._fields["sequence_counts"].any():
            return []
        rules, chips = self.rules, self.chips
        table = rules.table.view(TABLE)[0, 0]
        windows = sorted(
            rules.windows[table["window_from"][direction, start]]
            for direction, starts in enumerate(self._fields["sequence_starts"])
            for start in unpack(starts)
        )
        named = ([rules.cells[cell] for cell in window] for window in windows)
        found = [(next(chips[c] for c in cells if c in chips), cells) for cells in named]
        return sorted(found, key=operator.itemgetter(0))

    @property
    def protected(self) -> list[str]:
        """The cells whose chips no card can remove."""
        return self._marked(one_game.mark_protected)

    def winning_cells(self, team: int) -> list[str]:
        """Where one more chip would win, whether or not a card for it is held.

        Args:
            team: Whose chip.

        Returns:
            Open cells, in reading order.
        """
        return self._marked(one_game.mark_wins, check_index("team", team, self.rules.teams))

    def _marked(self, mark: Any, *arguments: int) -> list[str]:
        marks = np.empty(len(self.rules.cells), np.bool_)
        mark(self.rules.table, self._state, *arguments, marks)
        return list(compress(self.rules.cells, marks))

    @property
    def draft(self) -> list[str]:
        """The face-up cards; none without a draft. A new one lies where the last was taken."""
        faces = self._fields["draft"][: self._fields["draft_size"]]
        return [self.rules.cards[face] for face in faces.tolist()]

    @property
    def known(self) -> list[list[str]]:
        """For each seat, the cards that everyone saw it take and that it still holds."""
        seats = range(self.rules.players)
        return [
            self._hand_of(seat)[secret_count(self.rules, self._fields, seat) :] for seat in seats
        ]

    @property
    def chips_left(self) -> list[int]:
        """Each team's supply."""
        return list(self._fields["chips_left"][: self.rules.teams].tolist())

    @property
    def hand_sizes(self) -> list[int]:
        """How many cards each seat holds."""
        return list(self._fields["hand_sizes"][: self.rules.players].tolist())

    @property
    def deck_size(self) -> int:
        """How many cards are left to draw."""
        return int(self._fields["deck_size"])

    @property
    def discards(self) -> list[list[str]]:
        """Each seat's face-up pile, the oldest card first."""
        state = self._fields
        first = MAX_CARDS - int(state["discard_count"])
        faces, seats = state["pile"][first:].tolist(), state["discarded_by"][first:].tolist()
        piles: list[list[str]] = [[] for _ in range(self.rules.players)]
        for face, seat in zip(reversed(faces), reversed(seats), strict=True):
            piles[seat].append(self.rules.cards[face])
        return piles

    @property
    def history(self) -> list[tuple[int, Move]]:
        """Each (seat, move) since the deal, or since a position was given or left a batch."""
        return notation(self.rules).read_log(self._log)

    def legal_moves(self) -> list[Move]:
        """What the seat to move may do.

        Returns:
            The moves, by action number. In a view, none unless its seat is to move.
        """
        moves = notation(self.rules).moves
        actions = np.empty(len(moves), np.int16)
        size = one_game.list_legal(self.rules.table, self._state, actions)
        legal = [moves[action] for action in actions[:size].tolist()]
        return (
            [name_move(self, move) for move in legal]
            if legal and legal[0].kind == "lock"
            else legal
        )

    def _play(self, state: Bytes, move: Move) -> bytes:
        """Make a move in `state`, and return its entry for the history; empty if it is illegal."""
        if move.last_cell and move != name_move(self, move.action):
            return b""
        seat = one_game.play_one(self.rules.table, state, move.action)
        return b"" if seat == NOBODY else notation(self.rules).log_entry(seat, move)

    def _hand_of(self, seat: int) -> list[str]:
        state, first = self._fields, seat * self.rules.hand_size
        faces = state["hands"][first : first + int(state["hand_sizes"][seat])]
        return [self.rules.cards[face] for face in faces.tolist()]

    def _seat_or_team(self, field: str) -> int | None:
        value = int(self._fields[field])
        return None if value == NOBODY else value


def raw_state(position: PublicState) -> Bytes:
    """The very memory of a game or a view, [1, STATE_BYTES], for kernels to read or change."""
    return position._state


def raw_log(position: PublicState) -> bytes:
    """The history, two bytes a move."""
    return position._log


def name_move(position: PublicState, move: MoveLike) -> Move:
    """As `Notation.read`, but a lock that names only its first end gets the other too."""
    known = notation(position.rules).read(move)
    if known.kind == "lock" and known.last_cell is None:
        return notation(position.rules).along(known.action, position._state.item(_DIRECTION))
    return known
