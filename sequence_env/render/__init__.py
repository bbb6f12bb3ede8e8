"""Pictures of a game or a view: SVG, pixels, coloured text, a window and files."""

from sequence_env.render.picture import to_svg
from sequence_env.render.raster import save_picture, to_pixels
from sequence_env.render.renderer import MODES, Renderer
from sequence_env.render.text import to_text

__all__ = ["MODES", "Renderer", "save_picture", "to_pixels", "to_svg", "to_text"]
