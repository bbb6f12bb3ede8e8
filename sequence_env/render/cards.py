"""The cards, as SVG shapes: a 100 x 100 tile on the board and a 100 x 140 card in the hand."""

from __future__ import annotations

import colorsys
import re
from functools import cache
from importlib.resources import files

from sequence_env.moves import fold_card
from sequence_env.render.chips import GOLD, STAR
from sequence_env.render.lettering import label, split_in_two, text_width
from sequence_env.variants.names import BLOCKED, FREE
from sequence_env.variants.rules import Rules

CARD_HEIGHT = 140
PAPER, INK, RED = "#fffaf0", "#232838", "#d22b3a"
HEART = "#7a3cff"

# Strokes, 36 high.
_RANKS = {
    "2": "M2 9C2-2 22-3 22 9 22 18 6 24 2 36H23",
    "3": "M3 0H21L10 14C27 12 27 37 11 36 7 36 3 34 1 31",
    "4": "M18 36V0L1 25H25",
    "5": "M21 0H5L3 16C12 10 23 14 23 25 23 38 7 39 1 31",
    "6": "M19 1C7-2 1 10 1 25a11 11 0 0 0 22 0 11 11 0 0 0-22 0",
    "7": "M1 0H23L9 36",
    "8": "M12 16C0 16 0 0 12 0S24 16 12 16C-3 16-3 36 12 36S27 16 12 16",
    "9": "M5 35C17 38 23 26 23 11a11 11 0 0 0-22 0 11 11 0 0 0 22 0",
    "t": "M0 5 6 0V36M27 0C13 0 13 36 27 36S41 0 27 0",
    "j": "M18 0V25C18 39 2 39 1 27",
    "q": "M14 0C-4 0-4 36 14 36S32 0 14 0M17 26 28 39",
    "k": "M3 0V36M22 0 3 21M10 14 23 36",
    "a": "M0 36 13 0 26 36M5 25H21",
}
# Around the origin, 100 across.
_SUITS = {
    "s": "M0-50C-14-28-46-14-46 10-46 32-18 38-5 21-6 34-10 43-18 50H18C10 43 6 34 5 21"
    " 18 38 46 32 46 10 46-14 14-28 0-50Z",
    "h": "M0 48C-14 28-48 8-48-19-48-48-10-54 0-24 10-54 48-48 48-19 48 8 14 28 0 48Z",
    "d": "M0-52Q17-24 41 0 17 24 0 52-17 24-41 0-17-24 0-52Z",
    "c": "M-15-9A23 23 0 1 1 15-9 23 23 0 1 1 5 20C6 34 10 43 18 50H-18C-10 43-6 34-5 20"
    "A23 23 0 1 1-15-9Z",
}
_PLAYING_CARD = re.compile(r"[2-9tqka][shdc]")
_ART_FILE = re.compile(r'<svg [^>]*style="background:(#\w+)"[^>]*>(.*)</svg>', re.DOTALL)
_JACKS = {"j2": "two-eyed-jack", "j1": "one-eyed-jack"}


def playing_card(card: str) -> tuple[str, str] | None:
    """The rank and the suit, as lower-case letters."""
    folded = fold_card(card)
    return (folded[0], folded[1]) if _PLAYING_CARD.fullmatch(folded) else None


@cache
def _artwork() -> dict[str, tuple[str, str]]:
    """The background colour and the shapes of each file in art/, by its name."""
    found = {}
    for file in (files(__package__) / "art").iterdir():
        if match := file.name.endswith(".svg") and _ART_FILE.match(file.read_text("utf-8")):
            found[file.name.removesuffix(".svg")] = match[1], match[2].replace("\n", "")
    return found


def _illustration(rules: Rules, card: str) -> tuple[str, str]:
    """A background colour and a picture. A name that we have no art for gets its initials."""
    folded = fold_card(card)
    stand_in = {rules.wild: "wild", rules.remove: "remove"}.get(card, "")
    if art := _artwork().get(_JACKS.get(folded, folded)) or _artwork().get(stand_in):
        return art
    hue = rules.cards.index(card) * 0.381966 % 1  # the golden angle keeps neighbours apart
    pale, deep = (
        "#" + bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue, light, 0.62)).hex()
        for light in (0.89, 0.31)
    )
    words = re.split(r"[ _-]+", card.strip(" _-")) if len(card) > 3 else [card]
    initials = words[0][:1] + words[-1][:1] if len(words) > 1 else card[:2].capitalize()
    letters = label(card if len(card) <= 3 else initials, 50, 65, size=40, width=72, fill="#fff")
    return pale, f'<circle cx="50" cy="51" r="43" fill="{deep}"/>{letters}'


def _placed(shapes: str, x: float, y: float, scale: float) -> str:
    return f'<g transform="translate({x:g} {y:g}) scale({scale:g})">{shapes}</g>'


def _sheet(colour: str, height: int) -> str:
    return f'<rect width="100" height="{height}" rx="12" fill="{colour}"/>'


def _rank(rank: str, colour: str) -> str:
    return f'<path d="{_RANKS[rank]}" fill="none" stroke="{colour}" stroke-width="6.5"/>'


def _rank_and_suit(rank: str, suit: str) -> tuple[str, str]:
    colour = RED if suit in "hd" else INK
    return _rank(rank, colour), f'<path d="{_SUITS[suit]}" fill="{colour}"/>'


def _captioned(picture: str, name: str, top: float, bottom: float) -> str:
    """The picture as large as fits above its name, which takes one line or two."""
    lines = [name] if text_width(name, 10) <= 92 else split_in_two(name)
    side = min(96, bottom - top - 13 * len(lines))
    captions = (
        label(line, 50, bottom - 13 * below, size=13, width=92, fill=INK)
        for below, line in enumerate(reversed(lines))
    )
    return _placed(picture, 50 - side / 2, top, side / 100) + "".join(captions)


def tile(rules: Rules, card: str) -> str:
    if card == BLOCKED or (card == FREE and not rules.free_spaces):
        cross = '<path d="M32 32 68 68M68 32 32 68" stroke="#3b4c60" stroke-width="7"/>'
        return _sheet("#142131", 100) + cross
    if card == FREE:
        ring = f'<circle cx="50" cy="50" r="38" fill="none" stroke="{GOLD}" stroke-width="3"/>'
        star = _placed(f'<path d="{STAR}" fill="{GOLD}"/>', 50, 51, 1.45)
        return _sheet("#33506b", 100) + ring + star
    if parts := playing_card(card):
        rank, suit = _rank_and_suit(*parts)
        return _sheet(PAPER, 100) + _placed(rank, 13, 13, 0.95) + _placed(suit, 67, 67, 0.48)
    background, picture = _illustration(rules, card)
    return _sheet(background, 100) + _captioned(picture, card, 2, 94)


def heart_mark() -> str:
    """Laid over a tile of the heart, and over its chip too."""
    frame = '<rect x="1" y="1" width="98" height="98" rx="12" fill="none" stroke-width="6" '
    sign = f'<path d="{_SUITS["h"]}" fill="{HEART}" stroke="#fff" stroke-width="12"/>'
    return f'{frame}stroke="{HEART}"/>{_placed(sign, 86, 15, 0.22)}'


def hand_card(rules: Rules, card: str) -> str:
    if parts := playing_card(card):
        rank, suit = _rank_and_suit(*parts)
        face = _placed(rank, 13, 13, 0.9) + _placed(suit, 80, 24, 0.2) + _placed(suit, 50, 90, 0.62)
        background = PAPER
    else:
        background, picture = _illustration(rules, card)
        face = _captioned(picture, card, 20, 128)
    return _sheet(background, CARD_HEIGHT) + face + _power_badge(rules, card)


def _power_badge(rules: Rules, card: str) -> str:
    """A plus on the card that adds a chip anywhere, and a minus on the one that takes one off."""
    if card not in (rules.wild, rules.remove):
        return ""
    colour, sign = ("#7b45d1", "M75 17H89M82 10V24") if card == rules.wild else (RED, "M75 17H89")
    jack = _placed(_rank("j", INK), 11, 10, 0.6) if fold_card(card) in _JACKS else ""
    return (
        f'<circle cx="82" cy="17" r="12.5" fill="{colour}"/>'
        f'<path d="{sign}" stroke="#fff" stroke-width="4"/>{jack}'
    )


def card_back() -> str:
    frame = '<rect x="8" y="8" width="84" height="124" rx="7" fill="none" stroke="#8fb0cc" '
    dots = "".join(
        f'<circle cx="{26 + 16 * step}" cy="{103 - 22 * step}" r="8" fill="{GOLD}"/>'
        for step in range(4)
    )
    return f'{_sheet("#33506b", CARD_HEIGHT)}{frame}stroke-width="2.5"/>{dots}'
