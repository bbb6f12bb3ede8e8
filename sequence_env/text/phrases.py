"""The ways to write one move in English, as a pattern for each variant."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from sequence_env.variants.names import JACKS, fold_card, read_playing_card
from sequence_env.variants.rules import Rules

_START, _END = r"(?<![^\W_])", r"(?![^\W_])"  # of a word; an underscore is Markdown
CELL = rf"{_START}[a-z][0-9]{{1,3}}{_END}"
MARKUP = r"""(?:</?(?:b|i|em|strong|code)>|[ *_`"'“”\u2018()\[\]{}<>:=@$\\#|→\u2013\u2014-])"""

_RANK = "10|[2-9tjqka]"
_RANK_WORD = (
    "10|[2-9tjqk]|a(?= of)|two|three|four|five|six|seven|eight|nine|ten|jack|queen|king|ace"
)
_SUIT_WORD, _SUIT_SIGN = "(?:spade|heart|diamond|club)s?", "[♠♥♦♣♤♡♢♧❤]"
_PLAYING_CARD = (
    rf"(?:{_RANK_WORD})[ _-]?(?:of[ _-]?)?{_SUIT_WORD}|{_SUIT_WORD}[ _-](?:{_RANK_WORD})"
    rf"|(?:{_RANK}|[0x])(?:[shdc]| ?{_SUIT_SIGN})|{_SUIT_SIGN} ?(?:{_RANK})|[🂡-🃞]"
)
# J2 is a cell too, but not in "my two-eyed jack (J2)" or "the wild card J2".
_NAMED_AGAIN = r"(?:(?: ?\(|(?<=jack|wild)| card)[^\w\n]{0,4}(?-i:J[12])\b)?+"
_ALSO_ENGLISH = ("as", "ah", "ad", "As", "Ah", "Ad")
_LINKS = (
    "on|at|to|onto|in|into|from|off|the|my|a|an|it|card|chip|cell|square|space|position|wild|dead"
    "|play|place|placing|put|putting|cover|removes?|removing|their|opponent's"
)
_OPENINGS = f"{_LINKS}|use|choose|pick|select|go with|go for|playing|I|I'll|will"


class Phrase(NamedTuple):
    """A move that some words name, legal or not."""

    move: str  # in our notation
    start: int
    end: int
    is_also_english: bool  # as "as b3" and "wait" are


class Phrases:
    """Finds moves in text. Get it from `phrases(rules, phase)`."""

    def __init__(self, rules: Rules, phase: str) -> None:
        self._rules = rules
        self._cards = {"wild": rules.wild, "remove": rules.remove}
        for jack, eyes in (("J1", "one"), ("J2", "two")):
            if jack in rules.cards:
                self._cards |= {f"{eyes}-eyed jack": jack, f"{eyes} eyed jack": jack}
        self._cards |= {fold_card(card): card for card in rules.cards}
        spellings = {*self._cards, *(unicodedata.normalize("NFKC", c) for c in rules.cards)}
        names = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        card = f"{_START}(?:{names}|{_PLAYING_CARD}){_END}"
        links = "|".join([_LINKS, *map(re.escape, rules.colours)])
        # The groups are atomic, or a word in two lists would double the time with each repeat.
        # After a comma, a cell may as well begin a remark.
        alone = rf"(?!(?-i:J)){CELL}{MARKUP}*+(?:[.\n]|$)"
        comma = rf",(?= (?:and|placing|putting|removing)\b| ?{alone})"
        gap = rf"(?>{MARKUP}|{comma}|{_START}(?:{links}|and(?= p| r| c)){_END}){{0,30}}"
        ends = rf"(?:{MARKUP}|,|{_START}(?:and|to|through|from|the|cells|sequence){_END}){{0,12}}+"
        lock = rf"lock(?:ing)?{_END}" if rules.claims == "choose" else "(?!)"
        take = rf"{_START}(?:take|taking|draft|pick up|draw){gap}?" if rules.draft else "(?!)"
        # Where only that can be meant, the word may be left out.
        lock, take = f"(?:{lock}){'?' * (phase == 'lock')}", f"(?:{take}){'?' * (phase == 'take')}"
        move = (
            rf"(?P<card>{card}){_NAMED_AGAIN}{gap}(?P<cell>{CELL})"
            rf"|(?P<cell_first>{CELL}){MARKUP}{{1,6}}(?:with|using){gap}?(?P<card_last>{card})"
            rf"|{_START}(?:dead|exchange|discard|swap|(?:trade|turn) in){gap}?(?P<dead>{card})"
            rf"|{_START}{lock}(?P<lock>(?:{ends}{CELL}){{1,{rules.line}}}+)"
            rf"|{take}(?P<taken>{card}){_NAMED_AGAIN}"
            rf"|{_START}(?P<word>pass|draw|wait)(?: (?:a|my|the)(?: new)? (?:card|turn))?{_END}"
        )
        opening = rf"(?>{MARKUP}|\n|{_START}(?:{_OPENINGS}|{links}|text|json){_END}){{0,40}}?"
        self._anywhere = re.compile(move, re.IGNORECASE)
        self._opening = re.compile(f"{opening}(?:{move})", re.IGNORECASE)

    def at(self, text: str, start: int) -> Phrase | None:
        """The move with which the text goes on from `start`, after only such words as "play my"."""
        found = self._opening.match(text, start)
        return self._read(found) if found else None

    def within(self, text: str, start: int) -> list[Phrase]:
        """All moves named from `start` on, but for those that may be plain English."""
        named = map(self._read, self._anywhere.finditer(text, start))
        return [phrase for phrase in named if phrase and not phrase.is_also_english]

    def _read(self, found: re.Match[str]) -> Phrase | None:
        if found["word"]:
            return Phrase(found["word"].lower(), *found.span(), True)
        if found["lock"]:
            cells = re.findall(CELL, found["lock"].lower())
            ends = [cells[0], cells[-1]] if len(cells) == self._rules.line else cells
            is_one_cell = len(cells) == 1 and "lock" not in found[0].lower()
            return Phrase(" ".join(["lock", *ends]), *found.span(), is_one_cell)
        written = found["card"] or found["card_last"] or found["dead"] or found["taken"]
        playing_card = (read_playing_card(written) or "").lower()
        spellings = (fold_card(written), playing_card, JACKS.get(playing_card, ""))
        card = next((self._cards[name] for name in spellings if name in self._cards), None)
        cell = found["cell"] or found["cell_first"]
        move = f"{card} {cell.lower()}" if cell else f"{'dead' if found['dead'] else 'take'} {card}"
        return Phrase(move, *found.span(), written in _ALSO_ENGLISH) if card else None


@lru_cache(maxsize=16)
def phrases(rules: Rules, phase: str) -> Phrases:
    return Phrases(rules, phase)
