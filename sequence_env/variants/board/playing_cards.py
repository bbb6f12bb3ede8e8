"""Boards of playing cards, in which much that is no card can be told from the cards."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from sequence_env.variants.board.grids import Row, Rows, counts_up, squared
from sequence_env.variants.checks import MAX_COLUMNS
from sequence_env.variants.names import (
    BLOCKED,
    FREE,
    FREE_MARKS,
    JACKS,
    PLAYING_CARD,
    fold_card,
    read_playing_card,
    spell_card,
)

_MOSTLY = 0.8
_MOST_CELLS = 2000  # beyond any board with its labels
_USUAL_MARK = re.compile(
    r"\W+|_+|x+|w+|f+|0+|-1|jk|fs|fr|wild|corner|blank|bonus|empty|null|none|nil|free.?space"
)
_SURELY_FREE = re.compile(r".*(?:free|wild|corner|joker|jack|star|bonus|sequence).*|any|all")
_BLOCKING = re.compile(
    r"\W*+(blocked|block|wall|void|closed|disabled|unused|unusable|unplayable|forbidden)"
    r"(?:[ _-]?(?:cell|space|square|corner))?\W*+"
    "|([🚫⛔])"
)


def blocking_word(cell: str, counted: Collection[str] = ()) -> str | None:
    """The word, if it says that the cell counts for nobody. Only "blocked" cannot be a card."""
    found = _BLOCKING.fullmatch(fold_card(cell))
    return found[1] or found[2] if found and found[0] not in counted else None


def as_playing_cards(
    rows: Rows, counted: Collection[str], special: Collection[str], warn: Callable[[str], None]
) -> Rows:
    """The rows with each card in our spelling, and free corners. Nothing, for other boards."""
    if sum(len(row.cells) for row in rows) > _MOST_CELLS:
        return []
    rows = _without_margins(rows)
    size = sum(len(row.cells) for row in rows)
    if len(rows) in (1, size) and size > MAX_COLUMNS:  # a flat list
        rows = squared(rows) or rows
    written = [
        BLOCKED if blocking_word(cell, counted) else cell for row in rows for cell in row.cells
    ]
    corners = corner_places([row.cells for row in rows])
    inner = [cell for place, cell in enumerate(written) if place not in corners]
    if not are_playing_cards(inner):
        return []
    # A 1 is the ace, unless the board has aces and no other tens.
    ranks = {card[0] for cell in inner if (card := read_playing_card(cell, one="?"))}
    one = "T" if "A" in ranks and "T" not in ranks else "A"
    names = [read_playing_card(cell, one) or cell for cell in written]
    free = _free_places(written, corners, counted, special)
    if len(marks := {fold_card(written[place]) for place in free}) == 1 and _is_doubtful(*marks):
        warn(f"the corners' {written[free[0]]!r} is read as a free space; write {FREE} or blocked")
    for place in free:
        names[place] = FREE
    in_order = iter(names)
    return [Row(line, [next(in_order) for _ in cells]) for line, cells in rows]


def are_playing_cards(names: Sequence[str]) -> bool:
    """Whether most are, marks aside. Names like `c2` and `d7` are, only in all four suits."""
    names = [name for name in names if fold_card(name) not in (*FREE_MARKS, BLOCKED)]
    cards = {name: card for name in names if (card := read_playing_card(name))}
    if not cards or sum(name in cards for name in names) < _MOSTLY * len(names):
        return False
    could_be_codes = all(re.fullmatch(r"(?i)[shdc]\W?[0-9]+|[0-9]+[shdc]", name) for name in cards)
    is_our_spelling = all(PLAYING_CARD.fullmatch(spell_card(name)) for name in cards)
    return is_our_spelling or not could_be_codes or len({c[1] for c in cards.values()}) == 4


def corner_places(rows: Sequence[Sequence[str]]) -> list[int]:
    """The four corners' numbers in reading order. None, if the board is a strip."""
    if len(rows) < 2 or len(rows[0]) < 2 or len(rows[-1]) < 2:
        return []
    size = sum(map(len, rows))
    return [0, len(rows[0]) - 1, size - len(rows[-1]), size - 1]


def is_usual_mark(name: str) -> bool:
    """Whether programs write this for a free space, and hardly anyone for a card."""
    return _USUAL_MARK.fullmatch(fold_card(name)) is not None


def _is_doubtful(mark: str) -> bool:
    """Whether it is a word that might as well mean a cell that counts for nobody."""
    word = "".join(filter(str.isalpha, mark))
    is_known = read_playing_card(mark) or is_usual_mark(word) or _SURELY_FREE.fullmatch(word)
    return len(word) > 1 and not is_known


def _free_places(
    written: list[str], corners: list[int], counted: Collection[str], special: Collection[str]
) -> list[int]:
    folded = [fold_card(cell) for cell in written]
    numbered = [re.fullmatch("([a-z]+)([0-4])", folded[place]) for place in corners]
    is_series = all(numbered) and len({found[1] for found in numbered if found}) == 1
    is_series &= {found[2] for found in numbered if found} in (set("0123"), set("1234"))
    knows_our_mark = not set(folded).isdisjoint(FREE_MARKS)

    def is_mark(name: str) -> bool:
        card = (read_playing_card(name) or name).lower()
        if name == BLOCKED:
            return False
        if name in special or JACKS.get(card) in special:
            return True  # No board shows those cards.
        if knows_our_mark and not is_usual_mark(name):
            return name in FREE_MARKS
        return name not in counted and (is_series or read_playing_card(name) is None)

    marked = [place for place in corners if is_mark(folded[place])]
    if len(marked) < 2:
        return []  # One alone is more likely a slip.
    inside = {name for place, name in enumerate(folded) if place not in corners}
    # A mark that also stands inside the board is free there too, or else is a card everywhere.
    everywhere = {folded[place] for place in marked if is_usual_mark(folded[place])}
    marked = [
        place for place in marked if is_series or not folded[place] or folded[place] not in inside
    ]
    return marked + [place for place, name in enumerate(folded) if name in everywhere]


def _without_margins(rows: Rows) -> Rows:
    """Drop titles, comments, and the labels of rows and of columns."""
    rows = [Row(line, _before_comment(cells)) for line, cells in rows]
    has_cards = [any(map(read_playing_card, row.cells)) for row in rows]
    widths = Counter(len(row.cells) for row, has in zip(rows, has_cards, strict=True) if has)
    if not widths or max(widths) == 1:
        return rows
    usual = widths.most_common(1)[0][0]

    def is_margin(cells: list[str]) -> bool:
        is_heading = counts_up(cells) or counts_up(cells[1:])
        return is_heading or abs(len(cells) - usual) > 1 or cells[0].startswith(("#", "//"))

    rows = [
        row for row, has in zip(rows, has_cards, strict=True) if has or not is_margin(row.cells)
    ]
    for edge, kept in ((0, slice(1, None)), (-1, slice(-1))):
        if counts_up([row.cells[edge] for row in rows if row.cells]):
            rows = [Row(line, cells[kept]) for line, cells in rows]
    return rows


def _before_comment(cells: list[str]) -> list[str]:
    """A # is a corner's mark too, but then it begins or ends a row of cards."""
    for place, cell in enumerate(cells[1:-1], start=1):
        rest = cells[place + 1 :]
        if cell in ("#", "//") and rest[0] != "#" and not any(map(read_playing_card, rest)):
            return cells[:place]
    return cells
