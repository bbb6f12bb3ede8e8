"""The threads that help with one batch's loops."""

import os
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

from sequence_env.core.compiler.records import Bytes, aligned_bytes
from sequence_env.core.compiler.threads import MAILBOX, MAX_PARTS, assist

Result = TypeVar("Result")

_SMALLEST_PART = 16  # games


class ThreadPool:
    """Its threads start at the first call, again in a forked child, and end with it."""

    def __init__(self, threads: int, size: int) -> None:
        self._arguments = threads, size
        self._parts = max(1, min(threads, size // _SMALLEST_PART, MAX_PARTS))
        self._process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return ThreadPool, self._arguments

    def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a kernel whose first argument is the mailbox."""
        if self._process != os.getpid():
            self._start()
        with self._lock:
            while self._asleep:
                self._asleep.pop().put(True)
            return function(self._mailbox, *arguments)

    def _start(self) -> None:
        self._mailbox = aligned_bytes(1, MAILBOX.itemsize)
        self._mailbox.view(MAILBOX)["parts"] = self._parts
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
