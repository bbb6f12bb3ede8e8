"""The board for a terminal. Without colour it still tells everything, by its symbols."""

from __future__ import annotations

from wcwidth import wcswidth

from sequence_env.position.shared_facts import PublicState
from sequence_env.render import scene
from sequence_env.render.cards import playing_card
from sequence_env.render.chips import Rgb, is_light, team_colours
from sequence_env.render.console import wants_colour
from sequence_env.variants.names import BLOCKED, FREE

CHIP_SYMBOLS = "●■▲◆"
LINE_WIDTH = 80  # long names are cut short where that keeps the board this narrow
_SUIT_SYMBOLS = {"s": "♠", "h": "♥", "d": "♦", "c": "♣"}
_CELL_EXTRAS = 3  # a chip and two brackets
_SHORTEST_NAME, _LONGEST_NAME = 4, 12
_PAPER, _RED_ON_PAPER, _FREE_SPACE = "48;5;230;38;5;235", "48;5;230;38;5;160", "48;5;24;38;5;220"
_BLOCKED_CELL = "48;5;235;38;5;242"


def to_text(state: PublicState, seat: scene.Shown = None, *, colour: bool | None = None) -> str:
    """A position as lines of text, for a person at a terminal.

    Args:
        state: A `Game` or a `View`.
        seat: Whose hand shows: a seat, `"all"` or `"none"`. By default a view's own, or in a
            game that of the seat to move.
        colour: Whether to use ANSI colour codes. By default, only if standard output is a
            terminal; the variables `NO_COLOR` and `FORCE_COLOR` overrule that.

    Returns:
        The board, the scores, the hands and whose turn it is, without a final line end.

    Raises:
        InputError: If there is no such seat, or the view does not hold that hand.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> to_text(Game(load_rules("kids"), seed=7), colour=False).splitlines()[-1]
        'seat 0 (blue) to move'
    """
    colour = wants_colour() if colour is None else colour
    hands = scene.shown_hands(state, seat)
    lines = [scene.printable(scene.summary(state)), board_text(state, colour=colour)]
    lines += face_up_lines(state)
    for holder, cards in hands.items():
        title = f"hand of {scene.seat_label(state, holder)}"
        lines.append(scene.printable(f"{title}: {', '.join(cards) or 'empty'}"))
    lines.append(scene.printable(scene.status(state)))
    return "\n".join(lines)


def face_up_lines(state: PublicState) -> list[str]:
    """The draft and the known cards, under rules that have them."""
    piles = {"face up": state.draft}
    piles |= {scene.known_label(state, seat): cards for seat, cards in enumerate(state.known)}
    return [scene.printable(f"{title}: {', '.join(pile)}") for title, pile in piles.items() if pile]


def board_text(state: PublicState, *, colour: bool) -> str:
    """The grid, its key and each team's score."""
    rules, chips = state.rules, state.chips
    styles = [_chip_style(rgb) for rgb in team_colours(rules)]
    locked = {cell for _, cells in state.sequences for cell in cells}
    last = scene.last_play(state)
    margin = len(str(rules.rows))
    names = {card: _short_name(card) for card in (*rules.board_cards, FREE)} | {BLOCKED: "##"}
    shown = [*rules.shown.values()]
    board = [shown[first : first + rules.columns] for first in range(0, len(shown), rules.columns)]
    room = LINE_WIDTH - margin - 1 - _CELL_EXTRAS * rules.columns
    columns = zip(*board, strict=True)
    widths = _narrowed([max(wcswidth(names[card]) for card in cards) for cards in columns], room)
    gap = " " if sum(widths) + rules.columns <= room else ""

    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    def draw_cell(cell: str, card: str, width: int) -> str:
        team = chips.get(cell)
        is_last = last is not None and last[1].cell == cell
        left, right = "[]" if cell in locked else "()" if cell in rules.heart else "  "
        if is_last:
            left, right = ">", "]" if cell in locked else "<"
        symbol = " " if team is None else CHIP_SYMBOLS[team]
        style = _card_style(card) if team is None else styles[team]
        return paint(f"{left}{symbol}{_fitted(names[card], width)}{right}", style)

    letters = (f"  {cell[0]:<{width}} " for cell, width in zip(rules.cells, widths, strict=False))
    lines = [f"{'':{margin}} {gap.join(letters)}".rstrip()]
    for row, cards in enumerate(board):
        cells = rules.cells[row * rules.columns :]
        lines.append(f"{row + 1:>{margin}} {gap.join(map(draw_cell, cells, cards, widths))}")
    marks = {"** free": rules.free_cells, "## blocked": rules.blocked_cells, "(heart)": rules.heart}
    lines.append("  ".join(["[locked]  >last move<", *filter(marks.get, marks)]))
    for team, made in enumerate(scene.sequence_counts(state)):
        name = paint(f" {CHIP_SYMBOLS[team]} {scene.printable(rules.colours[team])} ", styles[team])
        score = f"sequences {made} of {rules.sequences_to_win}, chips left {state.chips_left[team]}"
        lines.append(f"{name} {score}")
    return "\n".join(lines)


def _short_name(card: str) -> str:
    parts = playing_card(card)
    return parts[0].upper() + _SUIT_SYMBOLS[parts[1]] if parts else scene.printable(card)


def _narrowed(widths: list[int], room: int) -> list[int]:
    caps = range(_LONGEST_NAME, _SHORTEST_NAME, -1)
    fitting = (cap for cap in caps if sum(min(width, cap) for width in widths) <= room)
    cap = next(fitting, _SHORTEST_NAME)
    return [max(1, min(width, cap)) for width in widths]


def _fitted(name: str, width: int) -> str:
    while wcswidth(name) > width:
        name = name.removesuffix("…")[:-1] + "…"
    return name + " " * (width - wcswidth(name))


def _card_style(card: str) -> str:
    if card in (FREE, BLOCKED):
        return _FREE_SPACE if card == FREE else _BLOCKED_CELL
    parts = playing_card(card)
    return _RED_ON_PAPER if parts and parts[1] in "hd" else _PAPER


def _chip_style(colour: Rgb) -> str:
    """In the 256-colour cube, which more terminals have than true colour."""
    red, green, blue = (max(0, round((part - 55) / 40)) for part in colour)
    return f"1;48;5;{16 + 36 * red + 6 * green + blue};38;5;{16 if is_light(colour) else 231}"
