"""The game in plain words. Nothing here reads more than it is given: a view, or public facts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from sequence_env import Game, Move, Rules, View
from sequence_env.errors import IllegalMove, PositionError
from sequence_env.moves import fold_card
from sequence_env.position.shared_facts import PublicState
from sequence_env.render.cards import playing_card
from sequence_env.support.files import FileInUse
from sequence_env.variants.description import describe_removal
from sequence_env.variants.wording import HOW_IT_ENDED

_RANKS = {"t": "10", "q": "queen", "k": "king", "a": "ace"}
_SUITS = {"s": "spades", "h": "hearts", "d": "diamonds", "c": "clubs"}
_JACKS = {"j2": "two-eyed jack", "j1": "one-eyed jack"}
_CODE = re.compile(r"(?<![\w'])(?:[2-9TQKA][SHDC]|J[12])(?![\w'])")


def card_title(card: str) -> str:
    if parts := playing_card(card):
        return f"{_RANKS.get(parts[0], parts[0])} of {_SUITS[parts[1]]}"
    return _JACKS.get(fold_card(card), card)


def listing(items: Iterable[str], conjunction: str) -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def goal(rules: Rules) -> str:
    return f"A sequence is {rules.line} chips in a row. {rules.goal}"


def cut_story(game: Game, names: Sequence[str]) -> str:
    first = f"First to play: {names[game.to_move]}."
    if game.rules.first != "cut" or game.seed is None:
        return first
    dealer = names[(game.to_move - 1) % game.rules.players]
    if not game.cut:
        return f"The dealer is drawn by lot: {dealer}. {first}"
    again = " Those who tied cut again." if len(game.cut) > 1 else ""
    return f"The lowest card deals, and aces are high.{again} Dealer: {dealer}. {first}"


def deed(move: Move) -> str:
    """What a player did, to follow their name."""
    if move.kind == "lock":
        return f"locked {move.cell} to {move.last_cell}"
    card = card_title(move.card or "")
    return {
        "card": f"played the {card} on {move.cell}",
        "wild": f"used the {card} on {move.cell}",
        "remove": f"used the {card} to take the chip off {move.cell}",
        "dead": f"turned in the dead {card}",
        "take": f"took the {card}",
        "pass": "had no play and passed",
        "draw": "drew a card",
        "wait": "did not draw",
    }[move.kind]


def move_title(move: Move) -> str:
    if move.kind == "lock":
        return f"lock {move.cell} to {move.last_cell}"
    if move.card is None:
        return move.kind
    card = card_title(move.card)
    verb = "take" if move.kind == "take" else "turn in"
    return f"{card} on {move.cell}" if move.cell else f"{verb} the {card}"


def outcome(state: PublicState, names: Sequence[str]) -> str:
    rules = state.rules
    forfeit = "" if state.forfeiter is None else f"{names[state.forfeiter]} forfeited. "
    how = HOW_IT_ENDED.get(state.ending or "", "")
    if state.winner is not None:
        winners = " and ".join(names[state.winner :: rules.teams])
        return f"{forfeit}{winners} won{how}, playing {rules.colours[state.winner]}!"
    if state.truncated:
        return f"No winner: the game reached its limit of {rules.max_turns} turns."
    return forfeit.strip() or f"A draw{how or ': nobody had a play left'}."


def prompt(view: View) -> str:
    """What the seat to move has to do."""
    if view.phase == "lock":
        return f"The run is longer than {view.rules.line}. Choose which chips are the sequence."
    if view.phase == "take":
        return "Take one of the face-up cards."
    if view.phase == "draw":
        return "Draw a card. If you wait, you get one last chance, after the next player's move."
    if view.phase == "late_draw":
        return "Last chance to draw. If you wait again, you play on with one card fewer."
    kinds = {move.kind for move in view.legal_moves()}
    if "pass" in kinds:
        exchange = "turn in a dead card or " if "dead" in kinds else ""
        return f"None of your cards can be played, so {exchange}pass. A pass draws no card."
    dead = " You may first turn in a dead card for a new one." if "dead" in kinds else ""
    return f"Choose a card, then its cell.{dead}"


def is_dead(view: View, card: str) -> bool:
    homes = {cell for cell, there in view.rules.shown.items() if there == card}
    return bool(homes) and homes <= view.chips.keys()


def card_note(view: View, card: str) -> str:
    """What a card in the mover's hand can do now, or why it can do nothing."""
    rules, the_card = view.rules, f"The {card_title(card)}"
    moves = [move for move in view.legal_moves() if move.card == card]
    if is_dead(view, card):
        dead = f"{the_card} is dead: every cell that shows it is covered."
        if moves:
            return f"{dead} Turn it in for a new card, then play as usual."
        if view.deck_size == 0 and not (rules.reshuffle or rules.draft):
            return f"{dead} The deck is empty, so there is no new card for it."
        return f"{dead} No exchange is left this turn."
    if card == rules.remove:
        power = f"{the_card} {describe_removal(rules)}"
        return power if moves else f"{power} There is no such chip now."
    if view.chips_left[view.team] == 0:
        return f"{the_card} cannot be played: all your team's chips are on the board."
    if card == rules.wild:
        power = f"{the_card} is wild: it puts your chip on any open cell."
        return power if moves else f"{power} None is open now."
    return f"{the_card} goes on {' or '.join(str(move.cell) for move in moves)}."


def refusal(error: Exception) -> str:
    """An error as a sentence for a player, who has no use for action numbers."""
    if isinstance(error, OSError) and error.strerror and not isinstance(error, FileInUse):
        return f"{f'cannot use {error.filename}: ' if error.filename else ''}{error.strerror}."
    _, illegal, reason = str(error).partition(" is illegal: ")
    text = f"That move is not allowed: {reason}" if illegal else str(error)
    return text if text.endswith(("?", ".")) else f"{text}."


def spelt_out(error: Exception, names: Sequence[str] = ()) -> str:
    """As `refusal`, for the page, which shows cards as pictures and seats by `names`."""
    text = refusal(error)
    if not isinstance(error, IllegalMove | PositionError):
        return text
    for seat, name in enumerate(names):
        text = re.sub(rf"\bseat {seat}\b", "your seat" if name == "You" else name, text)
    return _CODE.sub(lambda code: card_title(code[0]), text)
