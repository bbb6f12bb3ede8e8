"""The environments' render modes."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sequence_env.errors import InputError, suggest
from sequence_env.position.shared_facts import PublicState
from sequence_env.render.console import show
from sequence_env.render.picture import to_svg
from sequence_env.render.raster import to_pixels
from sequence_env.render.scene import Shown
from sequence_env.render.text import to_text

MODES = ("human", "ansi", "rgb_array")
_WINDOW_PAUSE = 0.25  # seconds, so that the eye can follow


class Renderer:
    """Shows positions in one of the environments' render modes.

    Args:
        mode: `"ansi"` returns text, which is coloured only if standard output is a terminal.
            `"rgb_array"` returns pixels. `"human"` keeps one picture up to date, in a notebook
            or a window; with neither, it prints.

    Raises:
        InputError: For any other mode.
    """

    def __init__(self, mode: str) -> None:
        if mode not in MODES:
            raise InputError(f"there is no render mode {mode!r}; {suggest(str(mode), MODES)}")
        self.mode = mode
        self._screen: _Notebook | _Window | _Console | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self.mode,)  # a copy opens its own window

    def render(self, game: PublicState, seat: Shown = None) -> str | NDArray[np.uint8] | None:
        """Show one position.

        Args:
            game: A `Game` or a `View`.
            seat: Whose hand shows, as for `to_svg`.

        Returns:
            The result of `to_text` or `to_pixels`, or `None` in the mode `"human"`.

        Raises:
            InputError: If there is no such seat, or the view does not hold that hand.
        """
        if self.mode == "ansi":
            return to_text(game, seat)
        if self.mode == "rgb_array":
            return to_pixels(game, seat)
        self._screen = self._screen or _find_screen()
        self._screen.show(game, seat)
        return None

    def close(self) -> None:
        """Close any window. A later `render` opens a new one."""
        if isinstance(self._screen, _Window):
            self._screen.close()
        self._screen = None


def _find_screen() -> _Notebook | _Window | _Console:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _Notebook()
    try:
        return _Window()
    except Exception:  # each window toolkit has its own error for a missing screen
        return _Console()


class _Console:
    def show(self, game: PublicState, seat: Shown) -> None:
        show(to_text(game, seat) + "\n")


class _Notebook:
    def __init__(self) -> None:
        self._output = sys.modules["IPython"].display.display({}, raw=True, display_id=True)

    def show(self, game: PublicState, seat: Shown) -> None:
        self._output.update({"image/svg+xml": to_svg(game, seat)}, raw=True)


class _Window:
    def __init__(self) -> None:
        from matplotlib import pyplot

        self._pyplot = pyplot
        self._figure = pyplot.figure(figsize=(7, 8.5), facecolor="#101c2b")
        if self._figure.canvas.required_interactive_framework is None:
            self.close()
            raise RuntimeError("Matplotlib found no screen")
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._figure.show()

    def show(self, game: PublicState, seat: Shown) -> None:
        if not self._pyplot.fignum_exists(self._figure.number):
            return  # closed by its user
        self._axes.clear()
        self._axes.set_axis_off()
        self._axes.imshow(to_pixels(game, seat))
        self._figure.canvas.draw_idle()
        self._figure.canvas.start_event_loop(_WINDOW_PAUSE)

    def close(self) -> None:
        self._pyplot.close(self._figure)
