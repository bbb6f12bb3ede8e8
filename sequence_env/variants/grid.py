"""Reading a board as people type it, or paste it from a spreadsheet."""

import csv
import re
from collections import Counter
from string import ascii_lowercase
from typing import Any

from sequence_env.errors import brief
from sequence_env.variants.checks import SettingError, check_board
from sequence_env.variants.names import FREE, fold_card, spell_card

Board = tuple[tuple[str, ...], ...]
_Rows = dict[int, list[str]]  # by the line of the grid, from 0

_FREE_MARKS = (FREE, "*", "free")
_NO_CELLS = re.compile(r'[\s,;"]*|\s*sep=.\s*')  # Excel's hint at the separator is no row


def read_board(grid: Any) -> Board:
    """The checked board. The `row` of a `SettingError` is a line of the grid, from 0."""
    rows = _split_grid(_as_text(grid))
    spellings = dict.fromkeys(_FREE_MARKS, FREE)
    board = tuple(
        tuple(spellings.setdefault(fold_card(cell), spell_card(cell)) for cell in cells)
        for cells in rows.values()
    )
    try:
        check_board(board)
    except SettingError as error:
        error.row = None if error.row is None else list(rows)[error.row]
        raise
    return board


def _as_text(grid: Any) -> str:
    """A board may also be a list of rows, each a text or a list of cards."""
    if isinstance(grid, str):
        return grid
    if isinstance(grid, list) and all(isinstance(row, str) for row in grid):
        return "\n".join(grid)
    if isinstance(grid, list) and all(
        isinstance(row, list) and all(isinstance(card, str) for card in row) for row in grid
    ):
        quoted = (('"' + card.replace('"', '""') + '"' for card in row) for row in grid)
        return "\n".join(map(",".join, quoted))
    raise SettingError(f'board must be a grid of cards between """s, not {brief(grid)}', "board")


def _split_grid(text: str) -> _Rows:
    text = re.sub(r"[^\S\t\n]", " ", text.replace("\u200b", "").replace("\ufeff", ""))
    lines = {n: line for n, line in enumerate(text.split("\n")) if not _NO_CELLS.fullmatch(line)}
    separated = {n: _split(n, line, _separator(line)) for n, line in lines.items()}
    cells = _without_labels({n: list(filter(None, row)) for n, row in separated.items()})
    _refuse_holes({n: separated[n] for n in cells}, lines)
    if _odd_rows(cells):
        # Spaces may then be separators too, as where tabs and spaces line the columns up.
        loose = {n: _split(n, re.sub("[\t,;]", " ", line), " ") for n, line in lines.items()}
        return min(cells, _without_labels(loose), key=_odd_rows)
    return cells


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


def _odd_rows(rows: _Rows) -> int:
    widths = Counter(map(len, rows.values()))
    return len(rows) - max(widths.values(), default=0)


def _without_labels(rows: _Rows) -> _Rows:
    """Drop a spreadsheet's column letters and row numbers, if both are there."""
    if len(rows) < 2:
        return rows
    (_, letters), *rest = rows.items()
    lettered = [letter.lower() for letter in letters] == list(ascii_lowercase[: len(letters)])
    numbered = all(
        cells[:1] == [str(count)] and len(cells) > 1 for count, (_, cells) in enumerate(rest, 1)
    )
    return {n: cells[1:] for n, cells in rest} if lettered and numbered else rows


def _refuse_holes(rows: _Rows, lines: dict[int, str]) -> None:
    """An empty cell may be a free space or a slip, so the file has to say which."""
    if _odd_rows(rows):
        # No spreadsheet wrote this: extra tabs line things up, and a last comma ends a row.
        rows = {n: cells for n, cells in rows.items() if _separator(lines[n]) in ",;"}
        rows = {n: cells if cells[-1] else cells[:-1] for n, cells in rows.items()}
    used = {column for cells in rows.values() for column, cell in enumerate(cells) if cell}
    for number, cells in rows.items():
        for place, cell in enumerate(cell for column, cell in enumerate(cells) if column in used):
            if not cell:
                cause = f"cell {place + 1} in this row of the board is empty"
                raise SettingError(f"{cause}; write {FREE} for a free space", "board", number)
