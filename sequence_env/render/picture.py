"""The drawing of a game: the score, the board and the hands. Its size depends only on the rules."""

from __future__ import annotations

import hashlib
import math
from html import escape
from typing import NamedTuple

from sequence_env.position.shared_facts import PublicState
from sequence_env.render import scene
from sequence_env.render.cards import CARD_HEIGHT, hand_card, heart_mark, tile
from sequence_env.render.chips import GOLD, chip, last_move_mark, sequence_band, team_colours, veil
from sequence_env.render.lettering import document, label

TABLE, FELT, BRIGHT, DIM = "#101c2b", "#1c3047", "#f6f1e4", "#93a9c0"
GAP = 6.25  # between tiles: a whole number of pixels
PITCH = 100 + GAP
MARGIN, BORDER = 24, 42  # around everything; around the tiles, for the coordinates
NARROWEST = 760
HEADING, SCORE_ROW, HAND_TITLE = 104, 62, 46
DRAFT_SCALE, KNOWN_SCALE, KNOWN_TITLE = 0.8, 0.5, 340  # The last is the width that a title needs.
PIXELS_PER_UNIT = 0.64
VIDEO_BLOCK = 16  # encoders want both sides to be multiples of this


class Stamp(NamedTuple):
    """Shapes that fill `width` x `height` from the origin, give or take a stroke."""

    shapes: str
    width: float = 100
    height: float = 100
    scale: float = 1


def to_svg(state: PublicState, seat: scene.Shown = None) -> str:
    """A picture of a position: the scores, the board and the hands.

    Args:
        state: A `Game` or a `View`.
        seat: Whose hand shows: a seat, `"all"` or `"none"`. By default a view's own, or in a
            game that of the seat to move.

    Returns:
        A whole SVG document.

    Raises:
        InputError: If there is no such seat, or the view does not hold that hand.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> to_svg(Game(load_rules("kids"), seed=7).view()).startswith("<svg")
        True
    """
    picture = Picture(state, seat)
    # An id follows from the shapes, so that two pictures on one page cannot clash.
    ids = {
        stamp.shapes: "s" + hashlib.blake2b(stamp.shapes.encode(), digest_size=5).hexdigest()
        for stamp, _, _ in picture.placed
    }
    parts = [
        f"<title>{escape(scene.printable(f'{state.rules.name}: {scene.status(state)}'))}</title>",
        "<defs>",
        *(f'<g id="{name}">{shapes}</g>' for shapes, name in ids.items()),
        f'</defs><rect width="{picture.width:g}" height="{picture.height:g}" fill="{TABLE}"/>',
        *(
            f'<use xlink:href="#{ids[stamp.shapes]}" '
            f'transform="translate({x:g} {y:g}) scale({stamp.scale:g})"/>'
            for stamp, x, y in picture.placed
        ),
    ]
    return document("".join(parts), picture.width, picture.height, PIXELS_PER_UNIT)


def _whole_blocks(length: float) -> float:
    block = VIDEO_BLOCK / PIXELS_PER_UNIT
    return math.ceil(length / block) * block


class Picture:
    """Stamps and their places, from the back to the front. Most recur from move to move."""

    def __init__(self, state: PublicState, seat: scene.Shown) -> None:
        hands = scene.shown_hands(state, seat)
        self.state, self.rules = state, state.rules
        self.colours = team_colours(self.rules)
        self.board_width = self.rules.columns * PITCH - GAP + 2 * BORDER
        self.width = _whole_blocks(max(self.board_width, NARROWEST) + 2 * MARGIN)
        self.inner_width = self.width - 2 * MARGIN
        self.placed: list[tuple[Stamp, float, float]] = []
        bottom = self._board(self._scores(self._heading()))
        if self.rules.draft:
            bottom = self._cards({"face up": state.draft}, self.rules.draft, bottom, DRAFT_SCALE)
        titled = {f"hand of {scene.seat_label(state, seat)}": hands[seat] for seat in hands}
        bottom = self._cards(titled, self.rules.hand_size, bottom)
        if self.rules.draft:
            known = {
                scene.known_label(state, seat): cards for seat, cards in enumerate(state.known)
            }
            bottom = self._cards(known, self.rules.hand_size, bottom, KNOWN_SCALE)
        self.height = _whole_blocks(bottom + MARGIN)

    def _stamp(self, shapes: str, x: float, y: float, scale: float = 1) -> None:
        self.placed.append((Stamp(shapes, scale=scale), x, y))

    def _write(self, text: str, x: float, y: float, size: float, width: float, fill: str) -> None:
        shapes = label(text, 0, size, size=size, width=width, fill=fill, anchor="start")
        self.placed.append((Stamp(shapes, width, 1.3 * size), x, y - size))

    def _caption(self, text: str, middle: float, y: float, width: float) -> None:
        shapes = label(text, width / 2, 19, size=19, width=width, fill=DIM)
        self.placed.append((Stamp(shapes, width, 25), middle - width / 2, y - 19))

    def _panel(self, x: float, y: float, width: float, height: float, edge: str = "none") -> None:
        shapes = (
            f'<rect width="{width:g}" height="{height:g}" rx="18" fill="{FELT}" '
            f'stroke="{edge}" stroke-width="3"/>'
        )
        self.placed.append((Stamp(shapes, width, height), x, y))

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
        left, height = (self.width - self.board_width) / 2, rules.rows * PITCH - GAP + 2 * BORDER
        self._panel(left, top, self.board_width, height)
        corners = {}
        for index, cell in enumerate(rules.cells):
            row, column = divmod(index, rules.columns)
            x, y = corners[cell] = left + BORDER + column * PITCH, top + BORDER + row * PITCH
            self._stamp(tile(rules, rules.shown[cell]), x, y)
            if row == 0:
                self._caption(cell[0], x + 50, y - 13, 40)
            if column == 0:
                self._caption(cell[1:], x - 21, y + 57, 34)
        self._chips(corners)
        return top + height

    def _chips(self, corners: dict[str, tuple[float, float]]) -> None:
        chips, sequences = self.state.chips, self.state.sequences
        for cell, team in chips.items():
            self._stamp(veil(self.colours[team]), *corners[cell])
        for team, cells in sequences:
            (x1, y1), (x2, y2) = corners[cells[0]], corners[cells[-1]]
            left = min(x1, x2)
            band = sequence_band(self.colours[team], x1 - left, 0, x2 - left, y2 - y1)
            self.placed.append((Stamp(band, abs(x2 - x1) + 100, y2 - y1 + 100), left, y1))
        locked = {cell for _, cells in sequences for cell in cells}
        for cell, team in chips.items():
            self._stamp(chip(team, self.colours[team], cell in locked), *corners[cell])
        for cell in self.rules.heart:
            self._stamp(heart_mark(), *corners[cell])
        if last := scene.last_play(self.state):
            self._stamp(last_move_mark(last[1].kind == "remove"), *corners[str(last[1].cell)])

    def _cards(
        self, hands: dict[str, list[str]], slots: int, top: float, scale: float = 0
    ) -> float:
        """Cards under their titles, with room for `slots`, so that the size never changes."""
        scale = scale or (1.0 if len(hands) == 1 else 0.7)
        step, row_height = 110 * scale, (CARD_HEIGHT + 10) * scale
        per_row = min(slots, int((self.inner_width + 10) // step))
        narrowest = KNOWN_TITLE if scale == KNOWN_SCALE else 0
        across = max(
            1, min(len(hands), int((self.inner_width + 30) // max(per_row * step + 20, narrowest)))
        )
        block_width = self.inner_width / across
        block_height = HAND_TITLE + math.ceil(slots / per_row) * row_height
        for index, (title, cards) in enumerate(hands.items()):
            middle = MARGIN + (index % across + 0.5) * block_width
            y = top + index // across * block_height + HAND_TITLE
            self._caption(title, middle, y - 13, block_width - 20)
            for slot, card in enumerate(cards):
                row, column = divmod(slot, per_row)
                x = middle + (column - per_row / 2) * step + 5 * scale
                stamp = Stamp(hand_card(self.rules, card), 100, CARD_HEIGHT, scale)
                self.placed.append((stamp, x, y + row * row_height))
        return top + math.ceil(len(hands) / across) * block_height
