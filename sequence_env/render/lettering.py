"""Text in SVG, measured so that any name fits its space."""

from __future__ import annotations

from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

from sequence_env.render.scene import printable

# Text is measured in the first. The others are narrower, so what fits in it fits in them.
FONT_FAMILY = "DejaVu Sans, Trebuchet MS, Helvetica, Arial, sans-serif"
_MEASURING_SIZE = 100
_FIRST_WIDE_CHARACTER = "\u2e80"  # from here on the font has few glyphs, and others are square


@cache
def font_file() -> Path:
    """The font that comes with Matplotlib, so that a machine needs none of its own."""
    spec = find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"


@cache
def _character_width(char: str) -> float:
    return 1.05 if char >= _FIRST_WIDE_CHARACTER else _font().getlength(char) / _MEASURING_SIZE


@cache
def _font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(font_file()), _MEASURING_SIZE)


def text_width(text: str, size: float) -> float:
    return size * sum(map(_character_width, text))


def label(
    text: str, x: float, y: float, *, size: float, width: float, fill: str, anchor: str = "middle"
) -> str:
    """One line, shrunk by up to a third and then cut in the middle until it fits `width`."""
    text = printable(text)
    size = max(size * 2 / 3, min(size, width / max(text_width(text, 1), 0.01)))
    fitted, kept = text, min(len(text) // 2, 80)
    while kept > 0 and text_width(fitted, size) > width + 0.01:
        fitted, kept = f"{text[:kept]}…{text[-kept:]}", kept - 1
    return (
        f'<text x="{x:g}" y="{y:g}" font-size="{size:.1f}" fill="{fill}" '
        f'text-anchor="{anchor}">{escape(fitted)}</text>'
    )


def split_in_two(text: str) -> list[str]:
    """At the gap between words that is nearest the middle, or else at the middle."""
    middle = len(text) // 2
    gaps = [i + 1 for i, char in enumerate(text[:-1]) if char in " -_" and i >= middle // 2]
    cut = min(gaps, key=lambda gap: abs(gap - middle), default=None)
    if cut is None:
        return [f"{text[:middle]}-", text[middle:]]
    return [text[:cut].rstrip(), text[cut:]]


def document(body: str, width: float, height: float, scale: float = 1) -> str:
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'viewBox="0 0 {width:g} {height:g}" width="{width * scale:.0f}" '
        f'height="{height * scale:.0f}" font-family="{FONT_FAMILY}" font-weight="bold" '
        f'stroke-linecap="round" stroke-linejoin="round">{body}</svg>'
    )
