"""The teams' colours and their chips, each team's of another shape. A chip is 100 x 100."""

from __future__ import annotations

from typing import TypeAlias

from PIL import ImageColor

from sequence_env.variants.rules import Rules

Rgb: TypeAlias = tuple[int, int, int]

GOLD = "#ffc93c"
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
STAR = "M0-20 6-8 19-6 9.5 3 12 16 0 10-12 16-9.5 3-19-6-6-8Z"
_PALETTE = {
    "blue": (37, 110, 230),
    "green": (24, 160, 84),
    "red": (222, 52, 58),
    "yellow": (245, 190, 20),
    "purple": (140, 78, 210),
    "orange": (243, 124, 32),
}
# Around the origin: a disc, a square, a triangle and a diamond.
_SHAPES = (
    "M-37 0a37 37 0 1 0 74 0a37 37 0 1 0-74 0Z",
    "M-22-33H22Q33-33 33-22V22Q33 33 22 33H-22Q-33 33-33 22V-22Q-33-33-22-33Z",
    "M-9-39Q0-53 9-39L41 17Q48 31 32 31H-32Q-48 31-41 17Z",
    "M-8-39Q0-47 8-39L39-8Q47 0 39 8L8 39Q0 47-8 39L-39 8Q-47 0-39-8Z",
)


def team_colours(rules: Rules) -> list[Rgb]:
    """The colour that each team's name means, or else one that no other team has."""
    meant = [_meaning(name) for name in rules.colours]
    spare = (colour for colour in _PALETTE.values() if colour not in meant)
    return [
        next(spare) if colour is None or colour in meant[:team] else colour
        for team, colour in enumerate(meant)
    ]


def _meaning(name: str) -> Rgb | None:
    name = "".join(name.casefold().split())
    try:
        red, green, blue = _PALETTE.get(name) or ImageColor.getrgb(name)[:3]
    except ValueError:
        return None
    return min(red, 255), min(green, 255), min(blue, 255)


def css(colour: Rgb, towards: Rgb = WHITE, share: float = 0) -> str:
    mixed = (round(own + (other - own) * share) for own, other in zip(colour, towards, strict=True))
    return "#" + bytes(mixed).hex()


def is_light(colour: Rgb) -> bool:
    red, green, blue = colour
    return 0.3 * red + 0.59 * green + 0.11 * blue > 170


def chip(team: int, colour: Rgb, locked: bool = False) -> str:
    """A locked chip has a gold rim and a star."""
    shape, dark = _SHAPES[team], css(colour, BLACK, 0.38)
    trim = dark if is_light(colour) else "#fff"
    if locked:
        centre = f'<path d="{STAR}" fill="{trim}" transform="scale(1.05)"/>'
    else:
        centre = (
            f'<path d="{shape}" fill="none" stroke="{trim}" stroke-width="5" opacity=".85" '
            'stroke-dasharray="11 8.4" stroke-linecap="butt" transform="scale(.8)"/>'
            f'<path d="{shape}" fill="{css(colour, WHITE, 0.3)}" transform="scale(.5)"/>'
        )
    rim = f'stroke="{GOLD}" stroke-width="5"' if locked else f'stroke="{dark}" stroke-width="2"'
    return (
        f'<g transform="translate(50 49)"><path d="{shape}" opacity=".25" '
        'transform="translate(1 6) scale(1.04)"/>'
        f'<path d="{shape}" fill="{dark}" transform="translate(0 4)"/>'
        f'<path d="{shape}" fill="{css(colour)}" {rim}/>{centre}</g>'
    )


def veil(colour: Rgb) -> str:
    """Fades a covered tile into its team's colour."""
    pale = css(colour, WHITE, 0.76)
    return f'<rect width="100" height="100" rx="12" fill="{pale}" opacity=".86"/>'


def sequence_band(colour: Rgb, x1: float, y1: float, x2: float, y2: float) -> str:
    """From the middle of one tile to that of another, given by their corners."""
    line = f'<path d="M{x1 + 50:g} {y1 + 50:g} {x2 + 50:g} {y2 + 50:g}" stroke='
    return f'{line}"{GOLD}" stroke-width="30"/>{line}"{css(colour)}" stroke-width="20"/>'


def last_move_mark(removed: bool) -> str:
    """A frame around the cell, with a cross where a chip was taken off."""
    frame = '<rect x="1" y="1" width="98" height="98" rx="13" fill="none" stroke="#ff7a1a" '
    cross = '<path d="M68 12 88 32M88 12 68 32" '
    crosses = f'{cross}stroke="#fff" stroke-width="13"/>{cross}stroke="#ff7a1a" stroke-width="7"/>'
    return f'{frame}stroke-width="8"/>{crosses if removed else ""}'
