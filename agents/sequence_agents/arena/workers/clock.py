"""Timing a bot's calls, in memory that the referee can read even after the bot has crashed."""

import math
from time import perf_counter
from typing import Any

from numba.core import event

from sequence_env.core.api import NOBODY

_DEADLINE, _ROW = range(2)
CLOCK_BYTES = 16
# These two are only so that a bot which hangs outside its moves cannot stall a timed match.
LOADING_SECONDS = 600.0
_BETWEEN_CALLS = 10.0


class Clock(event.Listener):
    """It stands still while Numba compiles or loads code, within `excusing_compilation`.

    Args:
        limit: The seconds allowed for a move; infinite if there is no limit.
        memory: `CLOCK_BYTES` that another process shares.
    """

    def __init__(self, limit: float, memory: Any = None) -> None:
        self.limit = limit
        self._cells = memoryview(memory or bytearray(CLOCK_BYTES)).cast("B").cast("d")
        self._started, self._compiling, self._paused_at, self._time_left = 0.0, 0, 0.0, 0.0

    def start(self, row: int, seconds: float) -> None:
        """Begin a call for that row of an order. The bot is stopped if it takes over `seconds`."""
        self._started = now = perf_counter()
        self._cells[_DEADLINE], self._cells[_ROW] = now + seconds, row

    def stop(self) -> float:
        """The seconds since `start`."""
        now = perf_counter()
        self._cells[_DEADLINE] = now + self.limit + _BETWEEN_CALLS
        return now - self._started

    def excusing_compilation(self) -> Any:
        """A context manager."""
        return event.install_listener("numba:compiler_lock", self)

    def on_start(self, event: Any) -> None:
        self._compiling += 1
        if self._compiling == 1:
            self._paused_at = now = perf_counter()
            self._time_left, self._cells[_DEADLINE] = self._cells[_DEADLINE] - now, math.inf

    def on_end(self, event: Any) -> None:
        self._compiling -= 1
        if self._compiling == 0:
            now = perf_counter()
            self._started += now - max(self._paused_at, self._started)
            if self._cells[_DEADLINE] == math.inf:  # Else a thread of the bot's was compiling.
                self._cells[_DEADLINE] = now + self._time_left

    # For the process that watches.

    def begin_order(self, seconds: float = _BETWEEN_CALLS) -> None:
        """The bot has that long, beyond a move's limit, to begin its first call."""
        self.start(NOBODY, self.limit + seconds)

    @property
    def overdue(self) -> float:
        """The seconds since the deadline."""
        return perf_counter() - self._cells[_DEADLINE]

    @property
    def row(self) -> int:
        """Of the latest call; `NOBODY` if the order has had none."""
        return int(self._cells[_ROW])
