"""From the value of `board` to rows of cards."""

from collections.abc import Callable, Collection
from typing import Any

from sequence_env.errors import brief
from sequence_env.variants.board.grids import Row, Rows, refuse_empty, split_grid, split_table
from sequence_env.variants.board.lists import split_lists
from sequence_env.variants.board.playing_cards import as_playing_cards, blocking_word
from sequence_env.variants.checks import SettingError, check_board
from sequence_env.variants.names import BLOCKED, FREE, FREE_MARKS, Board, fold_card, spell_card


def read_board(
    grid: Any, counted: Collection[str], special: Collection[str], warn: Callable[[str], None]
) -> Board:
    """The checked board. The `row` of a `SettingError` is a line of the grid, from 0.

    Args:
        grid: Text, or a list of rows, each a text or a list of cards.
        counted: The folded names that the file's deck counts, which are cards wherever they stand.
        special: The folded names of the wild and the remove card.
        warn: Gets a sentence for each guess that may be wrong.
    """
    rows = [
        Row(line, [BLOCKED if blocking_word(cell, counted) == "blocked" else cell for cell in row])
        for line, row in _split(grid)
    ]
    rows = as_playing_cards(rows, counted, special, warn) or rows
    for line, cells in rows:
        refuse_empty(line, cells)
    spellings = dict.fromkeys(FREE_MARKS, FREE)
    board = tuple(
        tuple(spellings.setdefault(fold_card(cell), spell_card(cell)) for cell in cells)
        for _, cells in rows
    )
    try:
        check_board(board)
    except SettingError as error:
        error.row = None if error.row is None else rows[error.row].line
        raise
    return board


def _split(grid: Any) -> Rows:
    if isinstance(grid, list) and all(isinstance(row, str) for row in grid):
        grid = "\n".join(grid)
    if isinstance(grid, str):
        text = grid.replace("\u200b", "").replace("\ufeff", "")
        return split_table(text) or split_lists(text) or split_grid(text)
    if isinstance(grid, list) and all(
        isinstance(row, list) and all(type(card) in (str, int) for card in row) for row in grid
    ):
        quoted = (('"' + str(card).replace('"', '""') + '"' for card in row) for row in grid)
        return split_grid("\n".join(map(",".join, quoted)))
    raise SettingError(f'board must be a grid of cards between """s, not {brief(grid)}', "board")
