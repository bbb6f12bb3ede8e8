"""The drawing of a game: the score, the board and the hands. Its size depends only on the rules."""

from __future__ import annotations

import hashlib
import math
from html import escape

from sequence_env.public import PublicState
from sequence_env.render import scene
from sequence_env.render.cards import CARD_HEIGHT, hand_card, tile
from sequence_env.render.chips import GOLD, chip, css, last_move_mark, team_colours
from sequence_env.render.lettering import document, label

TABLE, FELT, BRIGHT, DIM = "#101c2b", "#1c3047", "#f6f1e4", "#93a9c0"
PITCH = 106  # from one tile to the next
MARGIN, BORDER = 24, 42  # around everything; around the tiles, for the coordinates
NARROWEST = 760
HEADING, SCORE_ROW, HAND_TITLE = 104, 62, 46
PIXELS_PER_UNIT = 0.64
VIDEO_BLOCK = 16  # encoders want both sides to be multiples of this


def to_svg(state: PublicState, seat: scene.Shown = None) -> str:
    """A `Game` or `View` as SVG. `seat` is whose hand shows: a number, `"all"` or `"none"`."""
    hands = scene.shown_hands(state, seat)
    return _Picture(state).draw(hands)


def _whole_blocks(length: float) -> float:
    block = VIDEO_BLOCK / PIXELS_PER_UNIT
    return math.ceil(length / block) * block


class _Picture:
    def __init__(self, state: PublicState) -> None:
        self.state, self.rules = state, state.rules
        self.colours = team_colours(self.rules)
        self.board_width = self.rules.columns * PITCH - 6 + 2 * BORDER
        self.width = _whole_blocks(max(self.board_width, NARROWEST) + 2 * MARGIN)
        self.inner_width = self.width - 2 * MARGIN
        self.parts: list[str] = []
        self.stamps: dict[str, str] = {}  # shapes that repeat, and their ids

    def draw(self, hands: dict[int, list[str]]) -> str:
        bottom = self._hands(hands, self._board(self._scores(self._heading())))
        height = _whole_blocks(bottom + MARGIN)
        stamps = "".join(f'<g id="{name}">{shapes}</g>' for shapes, name in self.stamps.items())
        title = escape(scene.printable(f"{self.rules.name}: {scene.status(self.state)}"))
        table = f'<rect width="{self.width:g}" height="{height:g}" fill="{TABLE}"/>'
        body = f"<title>{title}</title><defs>{stamps}</defs>{table}{''.join(self.parts)}"
        return document(body, self.width, height, PIXELS_PER_UNIT)

    def _stamp(self, shapes: str, x: float, y: float, scale: float = 1) -> None:
        # An id follows from the shapes, so that two pictures on one page cannot clash.
        name = f"s{hashlib.blake2b(shapes.encode(), digest_size=5).hexdigest()}"
        self.stamps[shapes] = name
        place = f"translate({x:g} {y:g}) scale({scale:g})"
        self.parts.append(f'<use xlink:href="#{name}" transform="{place}"/>')

    def _write(self, text: str, x: float, y: float, size: float, width: float, fill: str) -> None:
        self.parts.append(label(text, x, y, size=size, width=width, fill=fill, anchor="start"))

    def _panel(self, x: float, y: float, width: float, height: float, edge: str = "none") -> None:
        self.parts.append(
            f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" rx="18" '
            f'fill="{FELT}" stroke="{edge}" stroke-width="3"/>'
        )

    def _heading(self) -> float:
        status = scene.status(self.state)
        self._write(status[0].upper() + status[1:], MARGIN + 4, 54, 32, self.inner_width, BRIGHT)
        self._write(scene.summary(self.state), MARGIN + 4, 86, 19, self.inner_width, DIM)
        return HEADING

    def _scores(self, top: float) -> float:
        state, rules = self.state, self.rules
        across = rules.teams if self.inner_width / rules.teams > 330 else 2
        width = (self.inner_width + 10) / across - 10
        active = state.winner if state.is_over else rules.team_of(state.to_move)
        for team, made in enumerate(scene.sequence_counts(state)):
            x, y = MARGIN + team % across * (width + 10), top + team // across * (SCORE_ROW + 10)
            self._panel(x, y, width, SCORE_ROW, GOLD if team == active else "none")
            self._stamp(chip(team, self.colours[team]), x + 8, y + 5, 0.52)
            self._write(rules.colours[team], x + 68, y + 27, 21, width - 80, BRIGHT)
            score = f"{made} of {rules.sequences_to_win} · {state.chips_left[team]} chips left"
            self._write(score, x + 68, y + 50, 16, width - 80, DIM)
        return top + math.ceil(rules.teams / across) * (SCORE_ROW + 10) + 4

    def _board(self, top: float) -> float:
        rules = self.rules
        left, height = (self.width - self.board_width) / 2, rules.rows * PITCH - 6 + 2 * BORDER
        self._panel(left, top, self.board_width, height)
        corners = {}
        for index, cell in enumerate(rules.cells):
            row, column = divmod(index, rules.columns)
            x, y = corners[cell] = left + BORDER + column * PITCH, top + BORDER + row * PITCH
            self._stamp(tile(rules, rules.board[row][column]), x, y)
            if row == 0:
                self.parts.append(label(cell[0], x + 50, y - 13, size=20, width=40, fill=DIM))
            if column == 0:
                self.parts.append(label(cell[1:], x - 21, y + 57, size=20, width=34, fill=DIM))
        self._chips(corners)
        return top + height

    def _chips(self, corners: dict[str, tuple[float, float]]) -> None:
        sequences = self.state.sequences
        for team, cells in sequences:
            (x1, y1), (x2, y2) = corners[cells[0]], corners[cells[-1]]
            line = f'<path d="M{x1 + 50:g} {y1 + 50:g} {x2 + 50:g} {y2 + 50:g}" stroke='
            self.parts.append(f'{line}"{GOLD}" stroke-width="30"/>')
            self.parts.append(f'{line}"{css(self.colours[team])}" stroke-width="20"/>')
        locked = {cell for _, cells in sequences for cell in cells}
        for cell, team in self.state.chips.items():
            self._stamp(chip(team, self.colours[team], cell in locked), *corners[cell])
        if last := scene.last_play(self.state):
            self._stamp(last_move_mark(last[1].kind == "remove"), *corners[str(last[1].cell)])

    def _hands(self, hands: dict[int, list[str]], top: float) -> float:
        """Each hand has room for a full one, so that the picture never changes size."""
        scale, slots = (1.0 if len(hands) == 1 else 0.7), self.rules.hand_size
        step, row_height = 110 * scale, (CARD_HEIGHT + 10) * scale
        per_row = min(slots, int((self.inner_width + 10) // step))
        across = max(1, min(len(hands), int((self.inner_width + 30) // (per_row * step + 20))))
        block_width = self.inner_width / across
        block_height = HAND_TITLE + math.ceil(slots / per_row) * row_height
        for index, (seat, cards) in enumerate(hands.items()):
            middle = MARGIN + (index % across + 0.5) * block_width
            y = top + index // across * block_height + HAND_TITLE
            title = f"hand of {scene.seat_label(self.state, seat)}"
            self.parts.append(label(title, middle, y - 13, size=18, width=block_width, fill=DIM))
            for slot, card in enumerate(cards):
                row, column = divmod(slot, per_row)
                x = middle + (column - per_row / 2) * step + 5 * scale
                self._stamp(hand_card(self.rules, card), x, y + row * row_height, scale)
        return top + math.ceil(len(hands) / across) * block_height
