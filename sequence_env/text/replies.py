"""Finding the move in a piece of prose."""

import contextlib
import re
import unicodedata
from collections.abc import Collection, Iterator
from enum import IntEnum

from sequence_env.errors import IllegalMove, UnreadableMove
from sequence_env.moves import Move, notation
from sequence_env.position.illegal_moves import explain_illegal
from sequence_env.position.seat_state import SeatState
from sequence_env.variants.names import JACKS, fold_card, read_playing_card
from sequence_env.variants.rules import Rules

# A word, or one sign. Chinese and Japanese put no spaces around their words.
_TOKEN = re.compile(r"[^\W_\u3040-\u9fff]+|[^\s\ufe0e\ufe0f]|\n")
_CELL = re.compile("[a-z][0-9]{1,3}")
_MARKUP = {*"*_`\"'“”\u2018\u2019()[]{}<>:=@-\u2013\u2014→\\$"}
_BREAKS = {",", "\n"}
_LINKS = _MARKUP | {"on", "at", "to", "onto", "in", "into", "from", "the", "my", "card", "chip"}
_LINKS |= {"cell", "square", "space", "position", "remove", "removing", "place", "wild", "off"}
_BETWEEN_ENDS = _LINKS | {",", "and", "through", "cells", "sequence", "window"}
_MOST_LINKS = 10
_EXCHANGES = ("exchange", "exchanging", "discard", "swap", "trade", "turn")
_ALSO_ENGLISH = ("as", "ah", "ad", "As", "Ah", "Ad")
_NOT_AN_ANSWER_AFTER = ("then", "and", "a", "not", "t", "cannot", "than")


class _Counts(IntEnum):
    """When some words are taken for a move, since they may be plain talk."""

    IF_ALONE = 0
    IF_LEGAL = 1
    ALWAYS = 2


_Mention = tuple[str, _Counts]  # a move's text, in our notation


def read_move(view: SeatState, reply: str) -> Move:
    """The move of `View.read_move`."""
    if not isinstance(reply, str):
        raise TypeError(f"a reply is text, not {type(reply).__name__}")
    legal = view.legal_moves()
    if not legal:
        cause = "the game is over" if view.is_over else f"it is the turn of seat {view.to_move}"
        raise IllegalMove(f"no move can be made now: {cause}")
    last = None
    for text, counts in _Reply(view.rules, reply, view.phase == "lock").mentions():
        if counts is _Counts.IF_LEGAL:
            with contextlib.suppress(IllegalMove):
                return _legal_move(view, legal, text)
        elif counts is _Counts.ALWAYS:
            return _legal_move(view, legal, text)
        last = last or text
    if last is None:
        raise UnreadableMove(f"the reply names no move; write one in full, such as '{legal[0]}'")
    return _legal_move(view, legal, last)


def _legal_move(view: SeatState, legal: list[Move], text: str) -> Move:
    move = notation(view.rules).read(text)
    for choice in legal:
        if choice.action == move.action and move.last_cell in (None, choice.last_cell):
            return choice
    raise IllegalMove(explain_illegal(view, move))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def _folded(tokens: list[str]) -> tuple[str, ...]:
    return tuple(fold_card(token) or token for token in tokens)


class _Reply:
    """A reply's words. Each method looks back from `end`, the place after a phrase's last word."""

    def __init__(self, rules: Rules, text: str, is_locking: bool) -> None:
        self.rules, self.is_locking = rules, is_locking
        self.written = _tokens(text)
        self.words = _folded(self.written)
        names = {"wild": (rules.wild, _Counts.IF_LEGAL), "remove": (rules.remove, _Counts.IF_ALONE)}
        for card, eyes in (("J1", "one"), ("J2", "two")):
            if card in rules.cards:
                jack = card, _Counts.ALWAYS
                names |= {f"{eyes}-eyed jack": jack, f"{eyes} eyed jack": jack}
        names |= {card: (card, _Counts.ALWAYS) for card in rules.cards}
        self.names = {_folded(_tokens(name)): card for name, card in names.items()}
        self.longest = max(3, *map(len, self.names))

    def mentions(self) -> Iterator[_Mention]:
        """From the last to the first; of those that end together, the longest first."""
        for end in range(len(self.words), 0, -1):
            yield from self._locks(end)
            yield from self._plays(end)
            yield from self._card_last(end)
            yield from self._bare_words(end)

    def _is_cell(self, end: int) -> bool:
        return end > 0 and _CELL.fullmatch(self.words[end - 1]) is not None

    def _before(self, end: int, skipped: Collection[str]) -> range:
        """The places where a phrase may end, with only such words after it; the farthest first."""
        start = end
        while start > max(0, end - _MOST_LINKS) and self.words[start - 1] in skipped:
            start -= 1
        return range(max(start, 1), end + 1)

    def _cards(self, end: int) -> Iterator[tuple[int, str, _Counts]]:
        """Where a card's name starts, the card, and when it counts."""
        for start in range(max(0, end - self.longest), end):
            words, written = self.words[start:end], " ".join(self.written[start:end])
            if found := self.names.get(words) or self._playing_card(words, written):
                card, counts = found
                is_cell = words[0] in self.rules.cells and len(words) == 1
                is_doubtful = written in _ALSO_ENGLISH or (is_cell and written != card)
                yield start, card, _Counts.IF_LEGAL if is_doubtful else counts

    def _playing_card(self, words: tuple[str, ...], written: str) -> tuple[str, _Counts] | None:
        is_one_name = len(words) < 3 or (len(words) == 3 and words[1] in ("of", "-", "_"))
        is_one_name &= {words[0], words[-1]}.isdisjoint(_MARKUP | _BREAKS | {".", "card"})
        if not is_one_name or any(map(_CELL.fullmatch, words)) or written.startswith("a "):
            return None  # d6 is no six of diamonds, and "a heart" no ace.
        card = read_playing_card(written) or ""
        card = card if card in self.rules.cards else JACKS.get(card.lower(), "").upper()
        return (card, _Counts.ALWAYS) if card in self.rules.cards else None

    def _plays(self, end: int) -> Iterator[_Mention]:
        """As in "7H d6" and "the fox on b2"."""
        if not self._is_cell(end):
            return
        cell = self.words[end - 1]
        is_card = self.written[end - 1] in self.rules.cards  # J2 is a card, and j2 a cell
        for card_end in self._before(end - 1, _LINKS | _BREAKS):
            is_broken = not _BREAKS.isdisjoint(self.words[card_end : end - 1])
            for _, card, counts in self._cards(card_end):
                doubts = is_card + is_broken
                yield f"{card} {cell}", _Counts(max(0, counts - doubts))

    def _card_last(self, end: int) -> Iterator[_Mention]:
        """As in "dead 7H" and "d6 with my 7H"."""
        for start, card, counts in self._cards(end):
            for word_end in self._before(start, _LINKS):
                word = self.words[word_end - 1]
                if word == "dead":
                    yield f"dead {card}", counts
                elif word in _EXCHANGES and (word != "turn" or self.words[word_end] == "in"):
                    yield f"dead {card}", _Counts.IF_LEGAL
                elif word in ("with", "using"):
                    for cell_end in filter(self._is_cell, self._before(word_end - 1, _MARKUP)):
                        if not any(self._plays(cell_end)):
                            yield f"{card} {self.words[cell_end - 1]}", counts

    def _locks(self, end: int) -> Iterator[_Mention]:
        """As in "lock b3 f3", or with every cell of the sequence."""
        cells: list[str] = []
        while self._is_cell(end) and len(cells) < self.rules.line:
            cells.insert(0, self.words[end - 1])
            end = min(self._before(end - 1, _BETWEEN_ENDS), default=0)
        if not cells or self.rules.claims != "choose":
            return
        text = " ".join(["lock", *dict.fromkeys([cells[0], cells[-1]])])
        if end and self.words[end - 1] in ("lock", "locks", "locking"):
            if self.is_locking or ("lock",) not in self.names:
                yield text, _Counts.ALWAYS
        elif self.is_locking and len(cells) > 1:
            yield text, _Counts.IF_LEGAL

    def _bare_words(self, end: int) -> Iterator[_Mention]:
        """An illegal "pass" is an answer in "I pass.", but not in "7H d6 and pass the turn"."""
        word = self.words[end - 1]
        if word not in ("pass", "draw", "wait"):
            return
        following = [other for other in self.words[end : end + 4] if other not in _MARKUP]
        is_answer = following[:1] in ([], ["."], ["!"], ["\n"])
        is_answer &= end == 1 or self.words[end - 2] not in _NOT_AN_ANSWER_AFTER
        is_move = word == "pass" or self.rules.draw == "manual"
        yield word, _Counts.ALWAYS if is_answer and is_move else _Counts.IF_LEGAL
