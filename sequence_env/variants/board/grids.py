"""Cutting a board into cells, where it has a row on each line: plain text, a sheet or a table."""

import csv
import html
import math
import re
from collections import Counter
from string import ascii_lowercase
from typing import NamedTuple

from sequence_env.variants.checks import SettingError
from sequence_env.variants.names import FREE, read_playing_card


class Row(NamedTuple):
    line: int  # of the board's text, from 0
    cells: list[str]  # as written


Rows = list[Row]

_NO_CELLS = re.compile(r'[\s,;"]*|\s*sep=.\s*|\s*```\w*\s*')  # also Excel's hint and a code fence
_WALL = re.compile(r"(?<!\\)[|│┃║]")
_RULE = re.compile(r"[\s|:+=\-\u2500-\u257f]*")
_LABEL = re.compile(r"(?:row|col|column)?\W*([0-9]{1,2}|[a-z])\W*")
_EMPHASIS = re.compile(r"(\*\*|__|`|\*(?!\*))(.*\w.*|[^*_]+|(?<=`)\*+)\1")


def split_table(text: str) -> Rows:
    """The rows of a table in Markdown, HTML or drawn lines. Nothing, if this is none."""
    if re.search("<t[dh][ >]", text, re.IGNORECASE) and "</t" in text.lower():
        rows = _html_rows(text)
    else:
        lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"))]
        lines = [(n, line) for n, line in lines if not _RULE.fullmatch(line)]
        rows = [Row(n, _WALL.split(line)) for n, line in lines if len(_WALL.findall(line)) > 1]
        # Walls part every two cells; a few among spaces or commas belong to names.
        crowded = sum(len(cell.replace(",", " ").split()) > 3 for row in rows for cell in row.cells)
        if len(rows) < max(2, len(lines) - 3) or crowded >= len(rows):
            return []
        for edge in (0, -1):
            if not any(row.cells[edge].strip() for row in rows):
                for row in rows:
                    del row.cells[edge]
    rows = [Row(line, [_unmarked(cell) for cell in cells]) for line, cells in rows]
    return _without_labels(_without_titles([row for row in rows if any(row.cells)]))


def _html_rows(text: str) -> Rows:
    rows: Rows = []
    line = 0
    for markup in re.split("(?i)(?=<tr[ >])", text):
        cells = re.split("(?i)<t[dh](?: [^<>]*)?>", markup)[1:]
        rows.append(Row(line, [html.unescape(re.sub("<[^<>]*>", "", cell)) for cell in cells]))
        line += markup.count("\n")
    return rows


def _unmarked(cell: str) -> str:
    cell = re.sub(r"\\(\W)", r"\1", cell.strip())
    emphasised = _EMPHASIS.fullmatch(cell[:200])
    return emphasised[2] if emphasised else cell


def split_grid(text: str) -> Rows:
    """The rows of text with spaces, tabs, commas or semicolons between its cells."""
    text = re.sub(r"[^\S\t\n]", " ", text)
    lines = {n: line for n, line in enumerate(text.split("\n")) if not _NO_CELLS.fullmatch(line)}
    marks = {n: _separator(line) for n, line in lines.items()}
    if tabs := [lines[n].count("\t") for n in lines if marks[n] == "\t"]:
        marks |= {n: "\t" for n in lines if marks[n] == " " and lines[n].count("\t") == tabs[0] > 2}
    separated = dict(_without_titles([Row(n, _split(n, lines[n], marks[n])) for n in lines]))
    lines = {n: lines[n] for n in separated}
    rows = _without_labels([Row(n, list(filter(None, row))) for n, row in separated.items()])
    if _lacks_corners(rows, separated):
        for row in (rows[0], rows[-1]):
            row.cells[:] = ["", *row.cells, ""]
        return rows
    _refuse_holes([Row(n, separated[n]) for n, _ in rows], lines)
    if _odd_rows(rows):
        # Spaces may then be separators too, as where tabs and spaces line the columns up.
        loose = [Row(n, _split(n, re.sub("[\t,;]", " ", line), " ")) for n, line in lines.items()]
        return min(rows, _without_labels(loose), key=_odd_rows)
    return rows


def refuse_empty(line: int, cells: list[str]) -> None:
    """An empty cell may be a free space or a slip, so the file has to say which."""
    if "" in cells:
        cause = f"cell {cells.index('') + 1} in this row of the board is empty"
        raise SettingError(f"{cause}; write {FREE} for a free space", "board", line)


def _separator(line: str) -> str:
    unquoted = re.sub('"[^"]*"', "_", line).strip()
    found = [mark for mark in ",;\t" if mark in unquoted.rstrip(",;")]
    return found[0] if found else next((mark for mark in ",;" if mark in unquoted), " ")


def _split(number: int, line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise SettingError(f"cannot read this row of the board: {error}", "board", number) from None
    return [cell.strip() for cell in cells]


def _odd_rows(rows: Rows) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return len(rows) - max(widths.values(), default=0)


def _without_titles(rows: Rows) -> Rows:
    """Drop the titles above the board and the notes below, which a sheet pads to its width."""
    filled = [list(filter(None, row.cells)) for row in rows]
    shortest = max(map(len, filled), default=0) - 2  # of the board's rows, with empty corners
    shown = {cell for cells in filled if len(cells) >= shortest for cell in cells}
    is_pack = 2 * sum(read_playing_card(cell) is not None for cell in shown) > len(shown)

    def is_title(row: Row, cells: list[str]) -> bool:
        # Among other names than playing cards, several cells could be the rest of a row.
        is_apart = len(cells) < shortest <= len(row.cells) and (is_pack or len(cells) == 1)
        return is_apart and not any(cell in shown or read_playing_card(cell) for cell in cells)

    kept = [place for place, row in enumerate(rows) if not is_title(row, filled[place])]
    return rows[kept[0] : kept[-1] + 1] if kept else rows


def _without_labels(rows: Rows) -> Rows:
    """Drop the labels of columns and of rows, if both are there."""
    if len(rows) < 2 or any(len(row.cells) < 2 for row in rows[1:]):
        return rows
    heads, sides = list(filter(None, rows[0].cells)), [row.cells[0] for row in rows[1:]]
    is_sheet = [head.lower() for head in heads] == list(ascii_lowercase[: len(heads)])
    is_sheet &= sides == [str(count) for count in range(1, len(rows))]
    if is_sheet or (len(heads) < len(rows[1].cells) and counts_up(heads) and counts_up(sides)):
        return [Row(line, cells[1:]) for line, cells in rows[1:]]
    return rows


def counts_up(cells: list[str]) -> bool:
    """Whether these number or letter some rows or columns."""
    labels = [found[1] if (found := _LABEL.fullmatch(cell.lower())) else "" for cell in cells]
    size = len(labels)
    runs = (range(size), range(1, size + 1), range(size, 0, -1), ascii_lowercase[:size])
    return size > 2 and any(labels == list(map(str, run)) for run in runs)


def squared(rows: Rows) -> Rows:
    """The same cells as a square. Nothing, if they fill none."""
    lines = [row.line for row in rows for _ in row.cells]
    cells = [cell for row in rows for cell in row.cells]
    side = math.isqrt(len(cells))
    starts = range(0, len(cells), side) if side**2 == len(cells) > 0 else ()
    return [Row(lines[at], cells[at : at + side]) for at in starts]


def _lacks_corners(rows: Rows, separated: dict[int, list[str]]) -> bool:
    """Whether the first and the last row are two cells short, with no gap among the rest."""
    if len(rows) < 4 or _odd_rows(rows[1:-1]):
        return False
    return all(
        len(cells) == len(rows[1].cells) - 2 and "\0".join(cells) in "\0".join(separated[line])
        for line, cells in (rows[0], rows[-1])
    )


def _refuse_holes(rows: Rows, lines: dict[int, str]) -> None:
    if _odd_rows(rows):
        # No spreadsheet wrote this: extra tabs line things up, and a last comma ends a row.
        rows = [row for row in rows if _separator(lines[row.line]) in ",;"]
        rows = [Row(line, cells if cells[-1] else cells[:-1]) for line, cells in rows]
    used = {column for row in rows for column, cell in enumerate(row.cells) if cell}
    for line, cells in rows:
        refuse_empty(line, [cell for column, cell in enumerate(cells) if column in used])
