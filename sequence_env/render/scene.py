"""What a drawing shows, whether it is made of shapes or of text."""

from __future__ import annotations

import unicodedata
from typing import Literal, TypeAlias

from sequence_env.errors import InputError
from sequence_env.moves import Move
from sequence_env.position.seat_state import SeatState
from sequence_env.position.shared_facts import PublicState
from sequence_env.position.whole_state import WholeState
from sequence_env.support.arguments import check_index
from sequence_env.variants.wording import HOW_IT_ENDED

# Whose cards to show. `None` is a view's own seat, or in a game the seat to move.
Shown: TypeAlias = int | Literal["all", "none"] | None
_TASKS = {"play": "to move", "lock": "to choose what locks", "take": "to take a card"}


def shown_hands(state: PublicState, seat: Shown) -> dict[int, list[str]]:
    if not isinstance(state, WholeState | SeatState):
        raise TypeError(f"only a Game or a View can be drawn, not {type(state).__name__}")
    if seat == "none":
        return {}
    if isinstance(state, SeatState):
        if seat not in (None, state.seat):
            raise InputError(f"this view holds only the hand of seat {state.seat}")
        return {state.seat: state.hand}
    if seat == "all":
        return dict(enumerate(state.hands))
    seat = state.to_move if seat is None else check_index("seat", seat, state.rules.players)
    return {seat: state.hands[seat]}


def last_play(state: PublicState) -> tuple[int, Move] | None:
    """The latest move that changed the board, and its seat."""
    plays = (entry for entry in reversed(state.history) if entry[1].card and entry[1].cell)
    return next(plays, None)


def seat_label(state: PublicState, seat: int) -> str:
    return f"seat {seat} ({state.rules.colours[state.rules.team_of(seat)]})"


def known_label(state: PublicState, seat: int) -> str:
    return f"known cards of {seat_label(state, seat)}"


def status(state: PublicState) -> str:
    if state.forfeiter is not None:
        return f"{seat_label(state, state.forfeiter)} forfeits"
    how = HOW_IT_ENDED.get(state.ending or "", "")
    if state.winner is not None:
        return f"{state.rules.colours[state.winner]} wins{how}"
    if state.is_over:
        return "stopped at the turn limit" if state.truncated else f"drawn{how}"
    task = _TASKS.get(state.phase, "to draw or wait")
    return f"{seat_label(state, state.to_move)} {task}"


def summary(state: PublicState) -> str:
    parts = [state.rules.name, f"turn {state.turns}", f"deck {state.deck_size}"]
    if history := state.history:
        parts.append(f"last: seat {history[-1][0]}, {history[-1][1]}")
    return " · ".join(parts)


def sequence_counts(state: PublicState) -> list[int]:
    """By team. A last chip can make more than were needed, which would read as "3 of 2"."""
    teams, needed = [team for team, _ in state.sequences], state.rules.sequences_to_win
    return [min(teams.count(team), needed) for team in range(state.rules.teams)]


def printable(text: str) -> str:
    """Without the characters that would steer a terminal or are not allowed in XML."""
    return "".join(
        "?" if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _STEERING else char
        for char in unicodedata.normalize("NFC", text)
    )


_STEERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")
