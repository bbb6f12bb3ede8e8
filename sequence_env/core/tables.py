"""Turning a variant's rules into the lookup tables that the kernels read."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from sequence_env.core.compiler.constants import Constant
from sequence_env.core.compiler.records import Bytes, aligned_bytes
from sequence_env.core.layout import CARD, DEAD, DIRECTIONS, NOBODY, REMOVE, TABLE, WILD
from sequence_env.core.observe import list_parts

if TYPE_CHECKING:
    from collections.abc import Iterable

    from sequence_env.variants.rules import Rules

MANY_GAMES = 512  # from which some seconds of compiling, once for each variant, are repaid
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))  # (rows, columns) of each direction


def pack(cells: Iterable[int]) -> tuple[int, int]:
    """A set of cells as the two words of a bitboard."""
    high, low = divmod(sum(1 << cell for cell in set(cells)), 1 << 64)
    return low, high


def unpack(board: Any) -> list[int]:
    """The cells of a stored bitboard, in reading order."""
    bits = int.from_bytes(board.tobytes(), "little")
    return [cell for cell in range(bits.bit_length()) if bits >> cell & 1]


def list_windows(rules: Rules) -> list[tuple[int, tuple[int, ...]]]:
    """Every `line` unblocked cells in a row, as (direction, cells), by direction and first cell."""
    rows, columns, line = rules.rows, rules.columns, rules.line
    in_a_row = [
        (
            direction,
            tuple((row + k * down) * columns + column + k * right for k in range(line)),
        )
        for direction, (down, right) in enumerate(STEPS)
        for row in range(rows - (line - 1) * down)
        for column in range(columns)
        if 0 <= column + (line - 1) * right < columns
    ]
    blocked = set(_numbers(rules, rules.blocked_cells))
    return [(direction, cells) for direction, cells in in_a_row if blocked.isdisjoint(cells)]


def _numbers(rules: Rules, cells: Iterable[str]) -> Iterable[int]:
    return map(rules.cells.index, cells)


@lru_cache(maxsize=64)
def build_table(rules: Rules) -> Bytes:
    """One TABLE record, as a read-only row of bytes."""
    row = aligned_bytes(1, TABLE.itemsize)
    table = row.view(TABLE)[0]
    _fill_settings(table[0], rules)
    _fill_cards(table[0], rules)
    _fill_plays(table[0], rules)
    _fill_windows(table[0], rules)
    _fill_runs(table[0], rules)
    _fill_seal_keys(table)
    row.flags.writeable = False
    return row


def table_for(rules: Rules, games: int) -> Bytes | Constant:
    """The table for a loop over so many games. For many, the loop is compiled for these rules."""
    return _constant_table(rules) if games >= MANY_GAMES else rules.table


@lru_cache(maxsize=64)
def _constant_table(rules: Rules) -> Constant:
    return Constant(rules.table.tobytes())


def _fill_seal_keys(table: Any) -> None:
    """From all that gives a view's bytes their meaning, which is nearly the whole table."""
    meaning, keys = table.copy(), table[0]["seal_keys"]
    meaning["first"] = meaning["max_turns"] = 0
    keys[:] = np.frombuffer(hashlib.shake_128(meaning.tobytes()).digest(keys.nbytes), "<u8")


def _fill(array: Any, values: Iterable[int]) -> None:
    listed = list(values)
    array[: len(listed)] = listed


def _fill_settings(table: Any, rules: Rules) -> None:
    for key in table.dtype.names:  # a rule that is a number needs only a field of its name
        if isinstance(getattr(rules, key, None), int):
            table[key] = getattr(rules, key)
    table["actions"] = rules.action_count
    table["first_take"] = rules.action_count - (len(rules.cards) if rules.draft else 0)
    table["features"] = sum(prod(shape) for _, shape, _ in list_parts(rules))
    table["heart"] = pack(_numbers(rules, rules.heart))
    table["manual_draw"] = rules.draw == "manual"
    table["chosen_claims"] = rules.claims == "choose"
    table["first"] = NOBODY if rules.first == "cut" else rules.first
    _fill(table["team_of"], (seat % rules.teams for seat in range(rules.players)))
    _fill(
        table["next_seat"],
        ((seat + 1) % rules.players for seat in range(rules.players)),
    )
    _fill(table["next_team"], ((team + 1) % rules.teams for team in range(rules.teams)))
    _fill(table["chip_supply"], rules.chip_supply)


def _fill_cards(table: Any, rules: Rules) -> None:
    cell_faces = rules.cell_faces
    table["cells"] = len(cell_faces)
    table["board_faces"] = len(rules.board_cards)
    table["cards"] = sum(rules.copies)
    table["free"] = pack(_numbers(rules, rules.free_cells))
    table["spaces"] = pack(cell for cell, face in enumerate(cell_faces) if face is not None)
    table["ranked"] = rules.ranks is not None
    _fill(table["rank"], rules.ranks or ())
    _fill(table["face_at"], (face or 0 for face in cell_faces))
    _fill(table["copies"], rules.copies)
    _fill(table["new_deck"], np.repeat(range(len(rules.cards)), rules.copies))
    for face in range(len(rules.board_cards)):
        table["cells_of"][face] = pack(c for c, shown in enumerate(cell_faces) if shown == face)
        table["reach"][face, [CARD, DEAD]] = [table["cells_of"][face].item(), pack([face])]
    wild = len(rules.board_cards)
    table["reach"][wild, WILD] = table["reach"][wild + 1, REMOVE] = table["spaces"]
    for cell in range(len(cell_faces)):
        table["cell_bit"][cell] = pack([cell])


def _fill_plays(table: Any, rules: Rules) -> None:
    plays, cells, wild = table["plays"], len(rules.cells), len(rules.board_cards)
    plays["kind"] = DEAD
    for kind, faces in enumerate((table["face_at"][:cells], wild, wild + 1, range(cells))):
        block = plays[kind * cells :][:cells]
        block["kind"], block["target"], block["face"] = kind, range(cells), faces


def _fill_windows(table: Any, rules: Rules) -> None:
    windows = list_windows(rules)
    table["window_count"] = len(windows)
    free = set(_numbers(rules, rules.free_cells))
    table["shares_free_cells"] = any(len(free & {*cells}) > 1 for _, cells in windows)
    for direction, (down, right) in enumerate(STEPS):
        if starts := [cells[0] for along, cells in windows if along == direction]:
            table["steps"][direction] = down * rules.columns + right
            table["starts"][direction], table["starts_end"][direction] = (
                pack(starts),
                starts[-1] + 1,
            )
    through: list[list[list[int]]] = [[[] for _ in STEPS] for _ in rules.cell_faces]
    for window, (direction, cells) in enumerate(windows):
        table["windows"][window] = pack(cells)
        table["window_direction"][window] = direction
        table["window_from"][direction, cells[0]] = window
        _fill(table["window_cells"][window], cells)
        for cell in cells:
            through[cell][direction].append(window)
    for window, (direction, cells) in enumerate(windows):
        near = {other for cell in cells for other in through[cell][direction]}
        clashing = (windows[other][1] for other in near)
        table["clashes"][window] = pack(c[0] for c in clashing if len({*c} & {*cells}) > 1)
    for cell, by_direction in enumerate(through):
        _fill(
            table["through"][cell],
            (window for group in by_direction for window in group),
        )
        table["through_bounds"][cell, 1:] = np.cumsum([len(group) for group in by_direction])
        for direction in range(DIRECTIONS):
            table["rays"][cell, direction] = pack(
                other for window in by_direction[direction] for other in windows[window][1]
            )


def _fill_runs(table: Any, rules: Rules) -> None:
    """For the search for a run of chips, whose length grows with each round of shifts."""
    table["ray_words"] = np.hstack([table["rays"]["low"], table["rays"]["high"]])
    run = 1
    for shifts in table["run_shifts"]:
        longer = min(run, 2, rules.line - run)  # so that no shift passes a whole word
        shifts[:], run = longer * np.maximum(table["steps"], 1), run + longer
