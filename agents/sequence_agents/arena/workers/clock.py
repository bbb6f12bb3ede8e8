"""Timing moves, in memory that another process can read even after a crash."""

import math
from time import perf_counter
from typing import Any

from numba.core import event

from sequence_agents.arena.plan import Plan
from sequence_env.core.api import NOBODY

_DEADLINE, _GAME, _SEAT, _MOVES, _CELLS = range(5)
_MOST_MOVES = 1 << 22
_IDLE = -1.0
LOADING_SECONDS = 600.0  # only so that a constructor that hangs cannot stall a timed match


def clock_bytes(plan: Plan) -> int:
    longest_turn = plan.rules.exchanges + 3  # and a play, a draw and a late draw
    return 8 * _CELLS + 2 * min(plan.rules.max_turns * longest_turn, _MOST_MOVES)


class Clock(event.Listener):
    """As a listener to Numba's compiler, it stands still while code compiles or loads."""

    def __init__(self, plan: Plan, memory: Any = None) -> None:
        shared = memoryview(bytearray(clock_bytes(plan)) if memory is None else memory).cast("B")
        self._cells, self._actions = shared[: 8 * _CELLS].cast("d"), shared[8 * _CELLS :].cast("h")
        self.limit = math.inf if plan.move_timeout is None else plan.move_timeout
        self._loading_limit = max(self.limit, LOADING_SECONDS)
        self._compiling, self._compiled_for, self._started = 0, 0.0, 0.0
        self._paused_at, self._paused_deadline = 0.0, _IDLE

    def now(self) -> float:
        return perf_counter() - self._compiled_for

    def begin_game(self, game: int = NOBODY) -> None:
        """By default a batch, or nothing, which has no one game to forfeit."""
        cells = self._cells
        cells[_DEADLINE], cells[_GAME], cells[_SEAT], cells[_MOVES] = _IDLE, game, NOBODY, 0

    def start(self, seat: int, loading: bool = False) -> None:
        now = perf_counter()
        self._started = now - self._compiled_for
        self._cells[_SEAT] = seat
        self._cells[_DEADLINE] = now + (self._loading_limit if loading else self.limit)

    def stop(self) -> float:
        """The seconds since `start`."""
        self._cells[_DEADLINE] = _IDLE
        return perf_counter() - self._compiled_for - self._started

    def note_move(self, index: int, action: int) -> None:
        if index < len(self._actions):
            self._actions[index] = action
            self._cells[_MOVES] = index + 1

    def on_start(self, event: Any) -> None:
        self._compiling += 1
        if self._compiling == 1:
            self._paused_at, self._paused_deadline = perf_counter(), self._cells[_DEADLINE]
            if self._paused_deadline != _IDLE:
                self._cells[_DEADLINE] = math.inf

    def on_end(self, event: Any) -> None:
        self._compiling -= 1
        if self._compiling == 0:
            pause = perf_counter() - self._paused_at
            self._compiled_for += pause
            if self._paused_deadline != _IDLE and self.is_running:
                self._cells[_DEADLINE] = self._paused_deadline + pause

    # For the process that watches.

    @property
    def is_running(self) -> bool:
        return self._cells[_DEADLINE] != _IDLE

    @property
    def overdue(self) -> float:
        deadline = self._cells[_DEADLINE]
        return 0.0 if deadline == _IDLE else perf_counter() - deadline

    @property
    def place(self) -> tuple[int, int, list[int]]:
        """The game, the seat whose bot ran last, and the moves so far."""
        game, seat, moves = (int(self._cells[cell]) for cell in (_GAME, _SEAT, _MOVES))
        return game, seat, list(self._actions[:moves].tolist())
