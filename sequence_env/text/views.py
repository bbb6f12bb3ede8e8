"""What one seat sees, in words."""

from collections.abc import Iterator

from sequence_env.position.seat_state import SeatState
from sequence_env.text.replies import FORM
from sequence_env.variants.wording import HOW_IT_ENDED, board_lines, counted, listed

_FEWEST_RECENT = 6
_TASKS = {
    "play": "It is your turn.",
    "lock": "Your run is longer than a sequence. Choose which cells lock, by their two ends.",
    "take": "Take one of the face-up cards.",
    "draw": "You have played. Decide to draw a new card now, or to wait.",
    "late_draw": "This is your last chance to draw. If you wait again, the card is lost for good.",
}


def describe_view(view: SeatState) -> str:
    """The text of `View.describe`."""
    parts = (_board(view), _table(view), _recent_moves(view), _decision(view))
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _seat(view: SeatState, seat: int) -> str:
    team = view.rules.team_of(seat)
    whose = ", you" if seat == view.seat else ", your team-mate" if team == view.team else ""
    return f"seat {seat} ({view.rules.colours[team]}{whose})"


def _board(view: SeatState) -> Iterator[str]:
    rules = view.rules
    marks = {cell: ", in a sequence" for _, cells in view.sequences for cell in cells}
    marks |= dict.fromkeys(view.protected, ", locked")
    yield f"You are seat {view.seat}, and your chips are {rules.colours[view.team]}."
    yield f"The board after {counted(view.turns, 'turn')}, with each chip's colour in brackets:"
    notes = {
        cell: f" [{rules.colours[team]}{marks.get(cell, '')}]" for cell, team in view.chips.items()
    }
    yield from board_lines(rules.shown, rules.columns, notes)
    if rules.heart:
        yield f"The heart is {listed(rules.heart)}."


def _table(view: SeatState) -> Iterator[str]:
    rules = view.rules
    for team, colour in enumerate(rules.colours):
        made = [f"{cells[0]} to {cells[-1]}" for owner, cells in view.sequences if owner == team]
        where = f" ({', '.join(made)})" * bool(made)
        score = f"{counted(len(made), 'sequence')}{where}, with {rules.sequences_to_win} needed"
        yield f"Team {colour} has {score}, and {counted(view.chips_left[team], 'chip')} left."
    for seat, (size, pile) in enumerate(zip(view.hand_sizes, view.discards, strict=True)):
        discarded = ", ".join(pile) or "nothing"
        yield f"S{_seat(view, seat)[1:]} holds {counted(size, 'card')}. Its discards: {discarded}."
        if view.known[seat]:
            yield f"Everyone knows that it holds {', '.join(view.known[seat])}."
    if rules.draft:
        yield f"The face-up cards: {', '.join(view.draft) or 'none'}."
    yield f"The deck has {counted(view.deck_size, 'card')}."


def _recent_moves(view: SeatState) -> Iterator[str]:
    if recent := view.history[-max(_FEWEST_RECENT, 2 * view.rules.players) :]:
        yield "Recent moves, the latest last:"
        yield from (f"- {_seat(view, seat)}: {move}" for seat, move in recent)


def _decision(view: SeatState) -> Iterator[str]:
    rules = view.rules
    kinds = {rules.wild: " (wild)", rules.remove: " (removes a chip)"}
    yield f"Your hand: {', '.join(card + kinds.get(card, '') for card in view.hand) or 'empty'}."
    how = HOW_IT_ENDED.get(view.ending or "", "")
    if view.forfeiter is not None:
        yield f"The game is over: {_seat(view, view.forfeiter)} forfeited."
    elif view.winner is not None:
        yield f"The game is over: team {rules.colours[view.winner]} won{how}."
    elif view.is_over:
        yield f"The game is over: {'the turns ran out' if view.truncated else 'it is drawn'}{how}."
    elif view.to_move != view.seat:
        yield f"It is the turn of {_seat(view, view.to_move)}, so you have no move now."
    else:
        yield _TASKS[view.phase]
        yield f"Your legal moves: {', '.join(map(str, view.legal_moves()))}"
        yield "End your reply with this line, with exactly one of those moves in place of MOVE:"
        yield FORM
