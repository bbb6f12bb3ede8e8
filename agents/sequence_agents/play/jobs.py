"""Running a bot's code so that neither its slowness nor its failure stops the game."""

import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")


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


def report_failure(who: str, error: BaseException) -> str:
    """Print the traceback, and return only the error's type: its text may tell a hidden hand."""
    print(f"{who} failed:", "".join(traceback.format_exception(error)), sep="\n", file=sys.stderr)
    return type(error).__name__
