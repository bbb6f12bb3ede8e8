"""How the names of cards are spelt, compared and checked."""

import re
import unicodedata
from functools import lru_cache
from typing import Any

Board = tuple[tuple[str, ...], ...]

FREE = "**"
FREE_MARKS = (FREE, "*", "free")  # on any board
BLOCKED = "(blocked)"  # in brackets, since stored rules may have a card called "blocked"
MAX_NAME = 64
MOVE_WORDS = ("dead", "pass", "draw", "wait")
JACKS = {"jd": "j2", "jc": "j2", "js": "j1", "jh": "j1"}
PLAYING_CARD = re.compile(r"[2-9TJQKA][SHDC]|J[12]")

_SUITS = str.maketrans("♠♥♦♣♤♡♢♧", "shdcshdc", "\ufe0e\ufe0f")
_JOINERS = "\u200c\u200d"  # invisible, but part of some words and emoji

_RANK_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_RANKS = {
    spelling: rank
    for number, (rank, word) in enumerate(
        zip("23456789TJQKA", (*_RANK_WORDS, "jack", "queen", "king", "ace"), strict=True), start=2
    )
    for spelling in (rank.lower(), word, str(number), f"{number:02}")
} | {"0": "T", "x": "T", "🔟": "T", "1": "1", "01": "1"}
_SUIT_SIGNS = str.maketrans("❤❣🧡🖤💖🔶🔷🔸🔹💎◆◇◊⬥☘🍀", "hhhhhdddddddddcc")
_RANK, _SUIT = "|".join(_RANKS), "[shdc]|(?:spade|heart|diamond|club|clover|diam)s?"
_ANY_PLAYING_CARD = re.compile(
    rf"(?:card)?(?:(?P<rank>{_RANK})(?:of)?(?P<suit>{_SUIT})|(?P<first>{_SUIT})(?P<last>{_RANK}))"
)
_PICTURE = re.compile(r"(?:.*/)?(.*)\.(?:png|svg|jpe?g|gif|webp)")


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


@lru_cache(maxsize=1024)
def read_playing_card(name: str, one: str = "A") -> str | None:
    """Our name for a playing card in any usual spelling; `None` for anything else.

    Args:
        name: Such as `10♥`, `H10`, `0h`, `hearts-10` or `ten of hearts`.
        one: The rank that a 1 stands for.

    Example:
        >>> [read_playing_card(name) for name in ("Ten of Hearts", "S2", "queens")]
        ['TH', '2S', None]
    """
    if len(name) > MAX_NAME:
        return None
    if len(name) == 1 and "🂡" <= name <= "🃞":
        name = unicodedata.name(name, "").removeprefix("PLAYING")
    folded = fold_card(name).translate(_SUIT_SIGNS)
    if picture := _PICTURE.fullmatch(folded):
        folded = picture[1]
    found = _ANY_PLAYING_CARD.fullmatch(re.sub(r"[^\w🔟]|_", "", folded))
    if not found or (found["suit"] == "s" and re.fullmatch("[a-z]{4,}", name.lower())):
        return None  # "kings" and "tens" are no spades.
    rank = _RANKS[found["rank"] or found["last"]]
    return (one if rank == "1" else rank) + (found["suit"] or found["first"])[0].upper()


def name_cell(row: int, column: int) -> str:
    return f"{chr(ord('a') + column)}{row + 1}"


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
    marks = {FREE: "is the mark of a free space", BLOCKED: "is the mark of a blocked cell"}
    return marks.get(folded)


def list_board_cards(board: Board) -> tuple[str, ...]:
    """The cards that a board shows, in order of first appearance."""
    shown = (card for row in board for card in row)
    return tuple(dict.fromkeys(card for card in shown if card not in (FREE, BLOCKED)))
