"""Cutting a board into cells, where it is a list in a programming language. Nothing is run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby

from sequence_env.errors import brief
from sequence_env.variants.board.grids import Row, Rows, split_grid, squared
from sequence_env.variants.checks import SettingError
from sequence_env.variants.names import FREE, read_playing_card

_MOST_CHARACTERS, _DEEPEST = 100_000, 12
# Names may hold brackets too, but seldom in these places.
_SIGN_OF_CODE = re.compile(
    r"""^[ \t-]*+[\[{('\u2018“]|[=:][^\n=:\[{(]*+[\[{(]|\w[\[{(]\s*+["'\[{(]|",[ \t]*+(?://|#)""",
    re.MULTILINE,
)
_TOKEN = re.compile(
    r"""(?://|\#(?![ \t]*[,\]})])|--[ ](?=[a-z]))[^\n]*|/\*(?s:.)*?(?:\*/|\Z)
    |(?P<key>(?P<quote>["']?+)\w++(?P=quote)[ ]*+(?::(?!:)|=>?))
    |(?:(?<!\w)[@uLrb])?(?P<quoted>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`\n]++`
        |“[^”\n]*+”|\u2018[^\u2019\n]*+\u2019)
    |(?P<open>(?:new\s+)?[\w.:!<>?]*+[\[{(])|(?P<close>[\]})])|(?P<comma>[,;])
    |(?P<bare>(?:\\["']|[^\s"'\[\]{}(),;=])+)""",
    re.VERBOSE,
)
_PLACE_KEYS = ("id", "index", "row", "col", "column", "x", "y")
_NOTHING = ("null", "none", "nil", "nullptr", "undefined")


@dataclass(eq=False)
class _Word:
    line: int
    text: str
    is_quoted: bool


@dataclass(eq=False)
class _Group:
    """What stands between two brackets."""

    line: int
    between_commas: list[list[_Word | _Group]] = field(default_factory=lambda: [[]])

    @property
    def items(self) -> list[list[_Word | _Group]]:
        items = list(filter(None, self.between_commas))
        if len(items) == 1 and all(isinstance(part, _Word) for part in items[0]):
            return [[word] for word in items[0]]  # parted by spaces, as NumPy prints them
        return items

    @property
    def groups(self) -> list[_Group]:
        return [part for item in self.items for part in item if isinstance(part, _Group)]


_Cell = list[_Word]
_Reading = list[tuple[int, list[_Cell]]]  # each row's line and cells


def split_lists(text: str) -> Rows:
    """The rows of a list of lists, or of one flat list. Nothing, if this is neither.

    Every way to find rows among the brackets is tried, and the one with the most cards is taken.
    """
    if len(text) > _MOST_CHARACTERS or not _SIGN_OF_CODE.search(re.sub('"[^"\n]*"', '""', text)):
        return []
    whole, is_balanced = _parse(text)
    words = _words([whole])
    best = max(_readings(whole, is_whole=True), key=_merit, default=[])
    used = {word for _, cells in best for cell in cells for word in cell}
    if not used or 2 * len(used) < len(words):
        return []
    if not is_balanced and not any(word.is_quoted for word in used):
        return []
    for word in words:
        if (
            word not in used
            and word.is_quoted
            and (not is_balanced or read_playing_card(word.text))
        ):
            cause = f"{brief(word.text)} stands outside the board's rows; is a bracket missing?"
            raise SettingError(cause, "board", word.line)
    rows = [Row(line, [_name(cell) for cell in cells]) for line, cells in best]
    if not is_balanced and len({len(row.cells) for row in rows}) > 1:
        raise SettingError("the board's rows differ in length; is a bracket missing?", "board")
    return rows if len(rows) > 1 else _fold(best[0][1])


def _parse(text: str) -> tuple[_Group, bool]:
    """All of the text as a group, and whether its brackets pair up."""
    opened, is_balanced, line, seen, key = [_Group(0)], True, 0, 0, ""
    for token in _TOKEN.finditer(text):
        line, seen = line + text.count("\n", seen, token.start()), token.start()
        item = opened[-1].between_commas[-1]
        if token["open"]:
            if len(opened) > _DEEPEST:
                return _Group(0), False
            opened.append(_Group(line))
            item.append(opened[-1])
        elif token["close"]:
            is_balanced &= len(opened) > 1
            opened[1:] = opened[1:-1]
        elif token["comma"]:
            opened[-1].between_commas.append([])
        elif key not in _PLACE_KEYS and (token["quoted"] or token["bare"]):
            written = _unescaped(token["quoted"][1:-1]) if token["quoted"] else token["bare"]
            item.append(_Word(line, written, bool(token["quoted"])))
        key = re.sub(r"\W", "", token["key"] or "").lower()
    return opened[0], is_balanced and len(opened) == 1


def _unescaped(text: str) -> str:
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return re.sub(r"\\(\W)", r"\1", text).strip()


def _words(item: Iterable[_Word | _Group]) -> list[_Word]:
    found: list[_Word] = []
    for part in item:
        found += [part] if isinstance(part, _Word) else _words(chain(*part.between_commas))
    return found


def _readings(group: _Group, is_whole: bool = False) -> Iterator[_Reading]:
    """The group as a list of rows, then as one flat list, and so for each group inside."""
    rows = [row for row in map(_unwrapped, group.groups) if len(row.items) > 1]
    if len(rows) > 1:
        yield [(row.line, [_words(item) for item in row.items]) for row in rows]
    # Without brackets around it, only quotes tell a list from a plain grid.
    words = [part for item in group.items for part in item if isinstance(part, _Word)]
    if not is_whole or 2 * sum(word.is_quoted for word in words) > len(words):
        items = [[word] for word in words] if is_whole else group.items
        if len(items) > 1:
            yield [(group.line, [cell for cell in map(_words, items) if cell])]
    for inner in group.groups:
        yield from _readings(inner)


def _unwrapped(group: _Group) -> _Group:
    """The list in `add(List.of(...))`."""
    return _unwrapped(group.groups[-1]) if len(group.items) == 1 and group.groups else group


def _merit(reading: _Reading) -> tuple[int, int]:
    names = [_name(cell) for _, cells in reading for cell in cells]
    return sum(read_playing_card(name) is not None for name in names), len(names)


def _name(cell: _Cell) -> str:
    """One name for all that a program says of a cell, as in `Card(Rank.TWO, Suit.SPADES)`."""
    texts = [
        word.text if word.is_quoted else re.split(r"\.|::", word.text)[-1] or word.text
        for word in cell
        if word.is_quoted or word.text.lower() not in (*_NOTHING, "true", "false")
    ]
    if not texts:
        return FREE
    whole_cards = [text for text in texts if read_playing_card(text)]
    return whole_cards[0] if len(whole_cards) == 1 else " ".join(texts).strip()


def _fold(cells: list[_Cell]) -> Rows:
    """The rows of a flat list: its lines, unless they were plainly wrapped to fit a screen."""
    named = [(cell[0].line, _name(cell)) for cell in cells]
    if all(re.search(r"\S[\s,]+\S", name) and not read_playing_card(name) for _, name in named):
        rows = split_grid("\n".join(name for _, name in named))  # each text is a whole row
        return [Row(named[row.line][0], row.cells) for row in rows]
    lines = groupby(named, key=lambda entry: entry[0])
    rows = [Row(line, [name for _, name in entries]) for line, entries in lines]
    is_one_line, square = len(rows) in (1, len(named)), squared(rows)
    is_wrapped = is_one_line or len({len(row.cells) for row in rows}) > 1
    if square and (is_wrapped or square[0].cells[0] == square[0].cells[-1]):
        return square
    if is_one_line:
        cause = f"a list of {len(named)} cards makes no square; put each row on a line of its own"
        raise SettingError(cause, "board", rows[0].line)
    return rows
