"""How the names of cards are spelt, compared and checked."""

import re
import unicodedata
from typing import Any

FREE = "**"
MAX_NAME = 64
MOVE_WORDS = ("dead", "pass", "draw", "wait")
JACKS = {"jd": "j2", "jc": "j2", "js": "j1", "jh": "j1"}
PLAYING_CARD = re.compile(r"[2-9TJQKA][SHDC]|J[12]")

_SUITS = str.maketrans("♠♥♦♣♤♡♢♧", "shdcshdc", "\ufe0e\ufe0f")
_JOINERS = "\u200c\u200d"  # invisible, but part of some words and emoji


def fold_card(name: str) -> str:
    """The form in which two spellings of one card are equal, such as `10♥` and `th`."""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().translate(_SUITS).split())
    if len(folded) == 3 and folded.startswith("10") and folded[2] in "shdc":
        return f"t{folded[2]}"
    return folded


def spell_card(name: str) -> str:
    """The one spelling that output uses: playing cards in capitals, all else in small letters."""
    as_playing_card = fold_card(name).upper()
    if PLAYING_CARD.fullmatch(as_playing_card):
        return as_playing_card
    return " ".join(unicodedata.normalize("NFC", name.lower()).split())


def name_fault(name: Any) -> str | None:
    """Why this cannot name a variant, a card or a colour; `None` if it can."""
    if not isinstance(name, str):
        return "is not text"
    if not fold_card(name):
        return "is empty"
    if len(name) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    for character in "" if name.isprintable() else name:
        # Unassigned characters pass, as a newer Python may know them.
        unprintable = unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        if (unprintable and character not in _JOINERS) or character in "\ufffe\uffff":
            return f"holds the unprintable character U+{ord(character):04X}"
    if name != " ".join(name.split()):
        return "has stray spaces"
    return None


def card_fault(name: Any) -> str | None:
    """As `name_fault`, for a card, whose name must also fit into a move's text."""
    if fault := name_fault(name):
        return fault
    folded = fold_card(name)
    if folded in MOVE_WORDS or folded.startswith("dead "):
        return f"would read as the move {folded.split()[0]!r}"
    return "is the mark of a free space" if folded == FREE else None


def list_board_cards(board: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    """The cards that a board shows, in order of first appearance."""
    return tuple(dict.fromkeys(card for row in board for card in row if card != FREE))
