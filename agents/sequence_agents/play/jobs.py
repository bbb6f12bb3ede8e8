"""Running a bot's code so that neither its slowness nor its failure stops the game."""

import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from sequence_agents.bots.analysis import Analysis, Analyst
from sequence_agents.play.coach import make_coach
from sequence_env import Move, Rules, View
from sequence_env.errors import InputError

Result = TypeVar("Result")

_ABANDONED_SECONDS = 15


class Job(Generic[Result]):
    """A call on a daemon thread. Unlike an executor's, one that hangs lets the program end."""

    result: Result

    def __init__(self, work: Callable[[], Result]) -> None:
        self.error: BaseException | None = None
        self._began = time.monotonic()
        self._finished = threading.Event()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            self.result = work()
        except BaseException as error:  # a bot may even call sys.exit
            self.error = error
        self._finished.set()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def wait(self, seconds: float = 0) -> bool:
        """Whether it has finished, after waiting at most so long."""
        return self._finished.wait(seconds)


class Consultation(Generic[Result]):
    """A job for a coach. It passes for the coach, to time each position and to stop if unwanted."""

    def __init__(
        self,
        label: str,
        factory: Callable[[Rules, int], Any],
        rules: Rules,
        work: Callable[[Analyst], Result],
    ) -> None:
        self.label, self.judged = label, 0
        self._asked = self._judged_at = time.monotonic()

        def run() -> Result:
            self._coach = make_coach(factory, rules)
            return work(self)

        self.job = Job(run)

    def analyse(self, view: View) -> Analysis:
        return self._timed(self._coach.analyse, view)

    def compare(self, view: View, moves: list[Move]) -> Analysis:
        if hasattr(self._coach, "compare"):
            return self._timed(self._coach.compare, view, moves)
        return self.analyse(view)

    def _timed(self, judge: Callable[..., Analysis], *arguments: Any) -> Analysis:
        if not self.is_wanted:
            raise InputError("nobody waits for the answer")
        analysis = judge(*arguments)
        self.judged, self._judged_at = self.judged + 1, time.monotonic()
        return analysis

    @property
    def is_wanted(self) -> bool:
        return time.monotonic() - self._asked < _ABANDONED_SECONDS

    def has_ended(self, move_timeout: float) -> bool:
        """Whether it is done, or has spent too long on one position. Asking keeps it wanted."""
        self._asked = time.monotonic()
        return self.job.wait() or self._asked - self._judged_at > move_timeout

    def answer(self) -> Result:
        """Once it `has_ended`."""
        if not self.job.wait():
            raise InputError(f"{self.label} took longer over one move than --move-timeout allows")
        if self.job.error is not None:
            raise InputError(f"{self.label} {report_failure(self.label, self.job.error)}")
        return self.job.result


def report_failure(who: str, error: BaseException) -> str:
    """Print the traceback, and tell only the error's type: its text may tell a hidden hand."""
    print(f"{who} failed:", "".join(traceback.format_exception(error)), sep="\n", file=sys.stderr)
    return f"failed with {type(error).__name__} (the traceback is in the terminal)"
