"""The drawing as pixels, and as SVG, PNG and GIF files."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
import resvg_py
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image, ImageChops

from sequence_env.errors import InputError
from sequence_env.position.shared_facts import PublicState
from sequence_env.position.whole_state import WholeState
from sequence_env.render.lettering import document, font_file
from sequence_env.render.picture import PIXELS_PER_UNIT, TABLE, Picture, Stamp, to_svg
from sequence_env.render.scene import Shown
from sequence_env.support.files import open_atomically

FORMATS = (".svg", ".png", ".gif")
_LAST_FRAME_MS = 3000
_UNCHANGED = 255  # the transparent entry of a frame's palette
_BLEED = 6  # pixels around a stamp, for its strokes and shadows
_LAST_BUNDLED_CHARACTER = "\u052f"  # the font covers Latin, Greek and Cyrillic


def to_pixels(state: PublicState, seat: Shown = None) -> NDArray[np.uint8]:
    """The drawing of `to_svg` as pixels. Its size is the same all through a game.

    Args:
        state: A `Game` or a `View`.
        seat: Whose hand shows: a seat, `"all"` or `"none"`. By default a view's own, or in a
            game that of the seat to move.

    Returns:
        RGB, uint8 [height, width, 3]. Both sides are multiples of 16, as video encoders want.

    Raises:
        InputError: If there is no such seat, or the view does not hold that hand.
    """
    return np.array(_image(state, seat))


def save_picture(
    state: PublicState,
    path: str | os.PathLike[str],
    seat: Shown = None,
    *,
    seconds_per_move: float = 0.6,
) -> None:
    """Write an SVG or PNG of a position, or a GIF of a game from its start.

    Args:
        state: A `Game` or a `View`. The GIF of a view has one frame.
        path: The file, which is replaced in one step. It ends in `.svg`, `.png` or `.gif`.
        seat: Whose hand shows, as for `to_svg`.
        seconds_per_move: How long a GIF shows each move, from 0.02 to 60.

    Raises:
        InputError: For another ending, seat or time.
        OSError: If the file cannot be written.

    Example:
        >>> from sequence_env import Game, load_rules
        >>> save_picture(Game(load_rules("kids"), seed=7), "deal.svg", seat="all")
    """
    suffix = check_format(path)
    with open_atomically(path) as file:
        if suffix == ".svg":
            file.write(to_svg(state, seat).encode())
        elif suffix == ".png":
            _image(state, seat).save(file, "PNG")
        else:
            states = state.replay() if isinstance(state, WholeState) else [state]
            _write_gif(file, (_image(each, seat) for each in states), seconds_per_move)


def check_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"cannot draw to {path}: the name must end in .svg, .png or .gif")
    return suffix


def _write_gif(file: BinaryIO, images: Iterable[Image.Image], seconds_per_move: float) -> None:
    """Frame by frame, since Pillow's own `save_all` keeps every frame until the last."""
    if not 0.02 <= seconds_per_move <= 60:
        raise InputError(f"the seconds per move must be from 0.02 to 60, not {seconds_per_move}")
    before = None
    for image, following in pairwise(chain(images, [None])):
        assert image is not None
        if before is None:
            file.writelines(
                GifImagePlugin.getheader(Image.new("P", image.size), info={"loop": 0})[0]
            )
        frame, corner = _changes(before, image)
        duration = max(round(1000 * seconds_per_move), 0 if following else _LAST_FRAME_MS)
        options = {"include_color_table": True, "transparency": _UNCHANGED, "disposal": 1}
        file.writelines(GifImagePlugin.getdata(frame, corner, duration=duration, **options))
        before = image
    file.write(b";")


def _changes(before: Image.Image | None, image: Image.Image) -> tuple[Image.Image, tuple[int, int]]:
    """The part of `image` that differs, with the rest transparent, and its top left corner."""
    same = Image.new("L", image.size)
    box = (0, 0, *image.size)
    if before is not None:
        difference = ImageChops.difference(before, image)
        same = difference.convert("L").point([255] + [0] * 255)
        box = difference.getbbox() or (0, 0, 1, 1)
    frame = image.crop(box).quantize(_UNCHANGED, Image.Quantize.FASTOCTREE)
    frame.putpalette(bytes(frame.getpalette() or []).ljust(3 * 256, b"\0"))
    frame.paste(_UNCHANGED, mask=same.crop(box))
    return frame, box[:2]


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
