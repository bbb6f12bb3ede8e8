"""The drawing as pixels, and as SVG, PNG and GIF files."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import Image

from sequence_env.errors import InputError
from sequence_env.game import Game
from sequence_env.position.shared_facts import PublicState
from sequence_env.render.lettering import document, font_file
from sequence_env.render.picture import PIXELS_PER_UNIT, TABLE, Picture, Stamp, to_svg
from sequence_env.render.scene import Shown
from sequence_env.support.files import write_atomically

FORMATS = (".svg", ".png", ".gif")
_LAST_FRAME_MS = 3000
_BLEED = 6  # pixels around a stamp, for its strokes and shadows
_LAST_BUNDLED_CHARACTER = "\u052f"  # the font covers Latin, Greek and Cyrillic


def to_pixels(state: PublicState, seat: Shown = None) -> NDArray[np.uint8]:
    """The drawing of `to_svg` as RGB, [height, width, 3]."""
    return np.array(_image(state, seat))


def save_picture(
    state: PublicState,
    path: str | os.PathLike[str],
    seat: Shown = None,
    *,
    seconds_per_move: float = 0.6,
) -> None:
    """Write an SVG or PNG of the position, or a GIF of a `Game` from its start."""
    suffix = check_format(path)
    if suffix == ".svg":
        write_atomically(path, to_svg(state, seat))
    elif suffix == ".png":
        file = io.BytesIO()
        _image(state, seat).save(file, "PNG")
        write_atomically(path, file.getvalue())
    else:
        states = state.replay() if isinstance(state, Game) else [state]
        write_atomically(path, to_gif(states, seat, seconds_per_move))


def check_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"cannot draw to {path}: the name must end in .svg, .png or .gif")
    return suffix


def to_gif(states: Iterable[PublicState], seat: Shown, seconds_per_move: float) -> bytes:
    if not 0.02 <= seconds_per_move <= 60:
        raise InputError(f"the seconds per move must be from 0.02 to 60, not {seconds_per_move}")
    frames = [_image(state, seat).quantize(method=Image.Quantize.FASTOCTREE) for state in states]
    durations = [round(1000 * seconds_per_move)] * len(frames)
    durations[-1] = max(durations[-1], _LAST_FRAME_MS)
    file = io.BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()


def _png(svg: str) -> bytes:
    # The machine's own fonts are slow to list, and needed only for other scripts.
    bundled = svg.isascii() or max(svg.replace("…", "")) <= _LAST_BUNDLED_CHARACTER
    fonts = [str(font_file())]
    return bytes(resvg_py.svg_to_bytes(svg_string=svg, font_files=fonts, skip_system_fonts=bundled))


@lru_cache(maxsize=512)
def _sprite(stamp: Stamp) -> Image.Image:
    zoom = stamp.scale * PIXELS_PER_UNIT
    width, height = (math.ceil(side * zoom) + 2 * _BLEED for side in (stamp.width, stamp.height))
    body = f'<g transform="translate({_BLEED} {_BLEED}) scale({zoom:g})">{stamp.shapes}</g>'
    return Image.open(io.BytesIO(_png(document(body, width, height)))).convert("RGBA")


def _image(state: PublicState, seat: Shown) -> Image.Image:
    """Pasted together from kept sprites, which is far quicker than drawing the whole SVG."""
    picture = Picture(state, seat)
    size = round(picture.width * PIXELS_PER_UNIT), round(picture.height * PIXELS_PER_UNIT)
    image = Image.new("RGB", size, TABLE)
    for stamp, x, y in picture.placed:
        sprite = _sprite(stamp)
        left, top = (math.floor(at * PIXELS_PER_UNIT + 0.51) - _BLEED for at in (x, y))
        image.paste(sprite, (left, top), sprite)
    return image
