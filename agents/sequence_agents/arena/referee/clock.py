"""A bot's clock, which stands still while Numba compiles or loads code."""

import threading
from collections.abc import Callable
from time import perf_counter
from typing import Any

from numba.core import event


class Clock(event.Listener):
    """`announce` is told when it stops, with True, and when it goes on."""

    def __init__(self, announce: Callable[[bool], None] = lambda stands: None) -> None:
        self._announce, self._thread = announce, threading.get_ident()
        self._depth, self._stopped_at, self._excused = 0, 0.0, 0.0

    def now(self) -> float:
        return perf_counter() - self._excused

    def running(self) -> Any:
        """A context manager, within which compiling is excused."""
        return event.install_listener("numba:compiler_lock", self)

    def on_start(self, event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._depth += 1
            if self._depth == 1:
                self._stopped_at = perf_counter()
                self._announce(True)

    def on_end(self, event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._depth -= 1
            if self._depth == 0:
                self._announce(False)
                self._excused += perf_counter() - self._stopped_at
