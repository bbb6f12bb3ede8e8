"""The threads that help with one batch's loops."""

import os
import threading
import time
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from sequence_env.core.compiler.records import Bytes, aligned_bytes
from sequence_env.core.compiler.threads import MAILBOX, MAX_PARTS, assist

Result = TypeVar("Result")

_SMALLEST_PART = 16  # games
_MOST_SAVED = 0.02  # seconds, or owed
_REPAYMENT = 0.02  # of the time spent alone, which is all that trying to share again can waste
_HELPERS_WORTH = 0.75  # of a thread each, in the quickest call; more would forgive a loss
_FORGETTING = 1.0002  # a call
_PERIOD, _TRIALS = 1024, range(8, 12)  # calls made alone, in case no shared one runs undisturbed


class Ledger:
    """The seconds that sharing has saved of late. While it is in debt, one thread works alone.

    A helper whose core another process wants stops in the middle of its part, for many steps' time.
    """

    def __init__(self, parts: int) -> None:
        self._speed_up, self._saved = 1 + _HELPERS_WORTH * (parts - 1), _MOST_SAVED
        self._calls = 0
        self._alone: dict[Any, float] = {}  # the least that each loop would take one thread

    @property
    def should_share(self) -> bool:
        return self._saved >= 0 and self._calls % _PERIOD not in _TRIALS

    def enter(self, loop: Any, seconds: float) -> None:
        """Count a call that followed `should_share`."""
        at_most = seconds * self._speed_up if self.should_share else seconds
        alone = self._alone[loop] = min(at_most, self._alone.get(loop, at_most) * _FORGETTING)
        change = alone - seconds if self.should_share else _REPAYMENT * seconds
        self._calls += 1
        self._saved = max(-_MOST_SAVED, min(self._saved + change, _MOST_SAVED))


class ThreadPool:
    """Its threads start at the first call, again in a forked child, and end with it."""

    def __init__(self, threads: int, size: int) -> None:
        self._arguments = threads, size
        self._parts = max(1, min(threads, size // _SMALLEST_PART, MAX_PARTS))
        self._process, self._ledger = 0, Ledger(self._parts)

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, self._arguments

    def run(self, function: Callable[..., Result], *arguments: Any, steady: bool = True) -> Result:
        """Call a kernel whose first argument is the mailbox.

        A `steady` one takes much the same time at every call, and is shared only while that pays.
        """
        if self._process != os.getpid():
            self._start()
        with self._lock:
            if self._parts == 1:
                return function(self._private, *arguments)
            started, shares = time.perf_counter(), self._ledger.should_share or not steady
            while shares and self._asleep:
                self._asleep.pop().put(True)
            result = function(self._mailbox if shares else self._private, *arguments)
            if steady:
                self._ledger.enter(function, time.perf_counter() - started)
            return result

    def _start(self) -> None:
        self._mailbox, self._private = _new_mailbox(self._parts), _new_mailbox(1)
        self._lock = threading.Lock()
        bells: list[SimpleQueue[bool]] = [SimpleQueue() for _ in range(1, self._parts)]
        self._asleep = list(bells)
        if bells:
            assist(np.zeros_like(self._mailbox), 0)  # A fork must never find a helper compiling.
        helpers = [
            threading.Thread(
                target=_help, args=(self._mailbox, part, bell, self._asleep), daemon=True
            )
            for part, bell in enumerate(bells, start=1)
        ]
        for helper in helpers:
            helper.start()
        weakref.finalize(self, _dismiss, bells, helpers)
        self._process = os.getpid()


def _new_mailbox(parts: int) -> Bytes:
    mailbox = aligned_bytes(1, MAILBOX.itemsize)
    mailbox.view(MAILBOX)["parts"] = parts
    return mailbox


def _help(mailbox: Bytes, part: int, bell: SimpleQueue[bool], asleep: list[Any]) -> None:
    while bell.get():
        assist(mailbox, part)
        asleep.append(bell)


def _dismiss(bells: list[SimpleQueue[bool]], helpers: list[threading.Thread]) -> None:
    """Waits, so that no helper is in compiled code when Python frees it at exit."""
    for bell, helper in zip(bells, helpers, strict=True):
        if helper.is_alive():  # not in a forked child
            bell.put(False)
            if helper is not threading.current_thread():
                helper.join()
