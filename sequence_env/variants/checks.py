"""What every `Rules` must satisfy. The kernels check no bounds, and rely on this."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from sequence_env.core.layout import (
    MAX_CARDS,
    MAX_CELLS,
    MAX_HELD,
    MAX_HELD_WITH_DRAFT,
)
from sequence_env.errors import RulesError, brief
from sequence_env.variants.names import BLOCKED, FREE, JACKS, card_fault, fold_card, name_fault

if TYPE_CHECKING:
    from sequence_env.variants.rules import Rules

MAX_COLUMNS = 26  # one letter each

Allowed: TypeAlias = range | tuple[Any, ...] | None  # None: `check_whole` has a check of its own


class SettingError(RulesError):
    """Names the key, and any row of the board, so that the loader can say where it stands."""

    def __init__(self, cause: str, key: str = "", row: int | None = None) -> None:
        super().__init__(cause)
        self.key, self.row = key, row


def check_value(key: str, value: Any, allowed: Allowed) -> None:
    if allowed is None or (type(value) is type(allowed[0]) and value in allowed):
        return
    if isinstance(allowed, range):
        wanted = f"a whole number from {allowed[0]} to {allowed[-1]}"
    else:
        wanted = " or ".join(map(repr, allowed)).lower()
    raise SettingError(f"{key} must be {wanted}, not {brief(value)}", key)


def check_name(key: str, name: Any) -> None:
    if fault := (card_fault if key in ("wild", "remove") else name_fault)(name):
        raise SettingError(f"{key}: the name {brief(name)} {fault}", key)


BY_TEAM: dict[str, Callable[[str, Any], None]] = {
    "chip_supply": partial(check_value, allowed=range(1, 256)),
    "colours": check_name,
}


def check_board(board: Any) -> None:
    if type(board) is not tuple or any(type(row) is not tuple for row in board):
        raise SettingError(f"board must be a tuple of rows of cards, not {brief(board)}", "board")
    if not any(board):
        raise SettingError("the board is empty", "board")
    widths = [len(row) for row in board]
    usual = max(widths[:MAX_CELLS], key=widths[:MAX_CELLS].count)
    for index, width in enumerate(widths):
        if width != usual:
            cause = f"row {index + 1} of the board has {width} cells, but row "
            raise SettingError(f"{cause}{widths.index(usual) + 1} has {usual}", "board", index)
    if sum(widths) > MAX_CELLS:
        cause = f"the board has {len(board)} × {usual} = {sum(widths)} cells"
        raise SettingError(f"{cause}; the limit is {MAX_CELLS}", "board")
    if usual > MAX_COLUMNS:
        cause = f"the board has {usual} columns; the limit is {MAX_COLUMNS}, a to z"
        raise SettingError(cause, "board")
    for index, row in enumerate(board):
        for column, card in enumerate(row):
            if card not in (FREE, BLOCKED) and (fault := card_fault(card)):
                cause = f"the card {brief(card)} in row {index + 1}, column {column + 1} {fault}"
                raise SettingError(cause, "board", index)


def check_whole(rules: Rules) -> None:
    """Raise `RulesError` unless the kernels can play these rules."""
    for key in ("name", "wild", "remove"):
        check_name(key, getattr(rules, key))
    for field in dataclasses.fields(rules):
        check_value(field.name, getattr(rules, field.name), field.metadata.get("allowed"))
    check_board(rules.board)
    _check_cards_differ(rules)
    _check_lines(rules)
    _check_teams(rules)
    _check_deck(rules)
    _check_first(rules)
    _check_draft(rules)
    _check_heart(rules)


def _check_cards_differ(rules: Rules) -> None:
    folded = [fold_card(card) for card in rules.cards]
    keys = ["board"] * len(rules.board_cards) + ["wild", "remove"]
    seen: dict[str, str] = {}
    for card, name, key in zip(rules.cards, folded, keys, strict=True):
        name = JACKS[name] if JACKS.get(name) in folded else name
        described = f"the {key} card {card!r}"
        if name in seen:
            raise SettingError(f"{described} and {seen[name]} are the same card", key)
        seen[name] = described


def _check_lines(rules: Rules) -> None:
    if not rules.windows and rules.line <= max(rules.rows, rules.columns):
        raise SettingError(f"the blocked cells leave no line of {rules.line}", "line")
    if not rules.windows:
        cause = f"a line of {rules.line} is longer than the {rules.rows} × {rules.columns} board"
        raise SettingError(cause, "line")
    free = set(map(rules.cells.index, rules.free_cells))
    for window in filter(free.issuperset, rules.windows):
        cells = " ".join(rules.cells[cell] for cell in window)
        cause = f"the free spaces {cells} make a line of {rules.line} with no chip"
        raise SettingError(cause, "line")


def _check_teams(rules: Rules) -> None:
    if rules.players % rules.teams:
        cause = f"{rules.players} players do not divide into {rules.teams} teams"
        raise SettingError(cause, "teams")
    for key, check in BY_TEAM.items():
        values = getattr(rules, key)
        if type(values) is not tuple or len(values) != rules.teams:
            cause = f"{key} needs one value for each of {rules.teams} teams, not {brief(values)}"
            raise SettingError(cause, key)
        for value in values:
            check(key, value)
    if len({colour.casefold() for colour in rules.colours}) < rules.teams:
        raise SettingError(f"two teams have the same colour in {list(rules.colours)}", "colours")


def _check_deck(rules: Rules) -> None:
    if type(rules.copies) is not tuple or len(rules.copies) != len(rules.cards):
        raise SettingError(f"the deck needs a count for each of {len(rules.cards)} cards", "deck")
    for card, copies in rules.deck.items():
        if type(copies) is not int or not 0 <= copies <= MAX_CARDS:
            cause = f"the deck's copies of {card!r} must be a whole number from 0 to {MAX_CARDS}"
            raise SettingError(f"{cause}, not {brief(copies)}", "deck")
        if copies == 0 and card in rules.board_cards:
            cell = rules.cells[rules.cell_faces.index(rules.cards.index(card))]
            raise SettingError(f"the card {card!r} on {cell} is missing from the deck", "deck")
    size, held = sum(rules.copies), rules.players * rules.hand_size
    if size > MAX_CARDS:
        raise SettingError(f"the deck has {size} cards; the limit is {MAX_CARDS}", "deck")
    dealt = f"{rules.players} players with a hand_size of {rules.hand_size} need {held} cards"
    if held > size:
        raise SettingError(f"too few cards to deal: {dealt}, but the deck has {size}", "hand_size")
    if held > MAX_HELD:
        raise SettingError(f"{dealt}; the limit is {MAX_HELD} in all hands", "hand_size")


def _check_first(rules: Rules) -> None:
    first = rules.first
    if type(first) not in (int, str) or first not in ("cut", *range(rules.players)):
        cause = f"first must be a seat from 0 to {rules.players - 1} or 'cut', not {brief(first)}"
        raise SettingError(cause, "first")


def _check_draft(rules: Rules) -> None:
    if not rules.draft:
        return
    size, held = sum(rules.copies), rules.players * rules.hand_size
    if rules.draw == "manual":
        raise SettingError("a draft replaces drawing, so draw cannot be 'manual'", "draft")
    if held + rules.draft > size:
        cause = f"the hands need {held} cards and the draft {rules.draft}, but the deck has {size}"
        raise SettingError(f"too few cards to deal: {cause}", "draft")
    if held > MAX_HELD_WITH_DRAFT:
        cause = f"the hands need {held} cards; with a draft, the limit is {MAX_HELD_WITH_DRAFT}"
        raise SettingError(cause, "draft")
    for card in rules.cards:
        if fold_card(card).split()[0] == "take":
            raise SettingError(f"the card {card!r} would read as the move 'take'", "draft")


def _check_heart(rules: Rules) -> None:
    heart = rules.heart
    if type(heart) is not tuple or any(type(cell) is not str for cell in heart):
        cause = f'heart must be a list of cells, such as ["b2", "c2"], not {brief(heart)}'
        raise SettingError(cause, "heart")
    if heart and not 2 <= len(heart) <= rules.line:
        cause = f"the heart must have from 2 to {rules.line} cells (the line), not {len(heart)}"
        raise SettingError(cause, "heart")
    for cell in heart:
        if cell not in rules.cells:
            fault = f"is not a cell; the board runs from a1 to {rules.cells[-1]}"
        elif rules.shown[cell] in (FREE, BLOCKED):
            fault = f"is {'a free space' if cell in rules.free_cells else 'blocked'}"
        else:
            fault = "is listed twice" if heart.count(cell) > 1 else ""
        if fault:
            raise SettingError(f"the heart's {brief(cell)} {fault}", "heart")
