"""What a pool's workers are given, and what a pool does."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from sequence_agents.bots.loading.entrant import Entrant

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Job:
    """Each worker makes one `kind(entrants, *arguments)`, whose methods the pool calls.

    That object's `close()` may be called from another thread, in the middle of a call.
    """

    kind: Callable[..., Any]
    entrants: tuple[Entrant, ...]
    arguments: tuple[Any, ...] = ()
    named_paths: frozenset[Path] = frozenset()  # before any bot has run, and perhaps begun a log

    @staticmethod
    def of(kind: Callable[..., Any], entrants: Iterable[Entrant], *arguments: Any) -> "Job":
        entrants = tuple(entrants)
        named = frozenset(path for entrant in entrants for path in entrant.named_paths)
        return Job(kind, entrants, arguments, named)

    def packed(self) -> "Job":
        return replace(self, entrants=tuple(entrant.packed() for entrant in self.entrants))

    def start(self) -> Any:
        return self.kind(self.entrants, *self.arguments)


class Pool:
    """Takes calls, each with a tag of the caller's, and gives back their results in any order.

    Attributes:
        room: How many unfinished calls keep it busy.
        call_seconds: How long a call should take, for the cost of sending it to be small.
    """

    room, call_seconds = 1, 0.25

    def __init__(self) -> None:
        self.unfinished = 0
        self._answers: SimpleQueue[tuple[Any, Any]] = SimpleQueue()  # a result or an exception

    def submit(self, tag: Any, method: str, *arguments: Any) -> None:
        self.unfinished += 1
        self._start(tag, method, arguments)

    def collect(self) -> Iterator[tuple[Any, Any]]:
        """The next tag and result, if one comes within a short wait. Raises what its call did."""
        try:
            tag, result = self._answers.get(timeout=_POLL_SECONDS)
        except Empty:
            return
        self.unfinished -= 1
        if isinstance(result, BaseException):
            raise result
        yield tag, result

    def call(self, method: str, *arguments: Any, times: int = 1) -> Any:
        """One call's result, while nothing else runs. Several `times` reach several workers."""
        for _ in range(times):
            self.submit(None, method, *arguments)
        results = []
        while self.unfinished:
            results += [result for _, result in self.collect()]
        return results[0]

    def close(self) -> None:
        """End every process that it started, whatever they are doing."""
        raise NotImplementedError

    def _start(self, tag: Any, method: str, arguments: tuple[Any, ...]) -> None:
        raise NotImplementedError
