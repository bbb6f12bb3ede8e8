"""Saying why a move that the kernels refused is illegal."""

from sequence_env.moves import NO_CARD, Move, notation
from sequence_env.observation import split_observation
from sequence_env.position.seat_state import SeatState


def explain_illegal(view: SeatState, move: Move) -> str:
    """A sentence for the mover, which tells nothing that the mover cannot know."""
    return f"{move} (action {move.action}) is illegal: {_reason(view, move)}"


def _reason(view: SeatState, move: Move) -> str:
    rules = view.rules
    if view.is_over:
        return "the game is over"
    if view.phase == "lock":
        choices = " and ".join(f"'{choice}'" for choice in view.legal_moves())
        return f"seat {view.seat} must now choose between {choices}"
    if move.kind == "lock":
        return "there is no run of chips to choose a sequence from"
    if view.phase == "take":
        return f"seat {view.seat} must now take one of {', '.join(dict.fromkeys(view.draft))}"
    if move.kind == "take":
        return "a card is taken after a play, or for a dead card"
    if view.phase != "play":
        return f"seat {view.seat} must first decide to draw or wait"
    if move.kind in ("draw", "wait"):
        return "there is no card to decide on before playing"
    if move.kind == "pass":
        return "only a player with no play may pass"
    if move.cell is not None and rules.shown[move.cell] in NO_CARD:
        return f"{move.cell} {NO_CARD[rules.shown[move.cell]]}"
    if move.card not in view.hand:
        return f"seat {view.seat} holds no {move.card}"
    if move.cell is None:
        return _exchange_reason(view, move)
    owner = view.chips.get(move.cell)
    if move.kind != "remove":
        return "the team has no chips left" if owner is None else f"{move.cell} is covered"
    if owner is None:
        return f"there is no chip on {move.cell}"
    return f"the chip on {move.cell} is " + ("your team's" if owner == view.team else "locked")


def _exchange_reason(view: SeatState, move: Move) -> str:
    homes = (m.cell for m in notation(view.rules).moves if m.card == move.card and m.cell)
    open_cells = [cell for cell in homes if cell not in view.chips]
    if open_cells:
        return f"{move.card} is not dead while {open_cells[0]} is open"
    if not split_observation(view.rules, view.observation())["exchanges_left"]:
        return f"no exchange is left this turn (the rules allow {view.rules.exchanges})"
    return "there is no card to draw in its place"
