"""The ways in which a bot loses a game without playing it out."""

import contextlib
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

from sequence_agents.arena.played import FaultKind

_LONGEST_MESSAGE, _LONGEST_TRACEBACK = 500, 20_000
_ARENA = str(Path(__file__).parents[1])


class Failure(NamedTuple):
    """A `Fault` that has no game yet."""

    kind: FaultKind
    cause: str
    message: str
    traceback: str = ""


def raised(error: BaseException) -> Failure:
    """The traceback has only what lies below the arena's last call."""
    report = traceback.TracebackException.from_exception(error)
    ours = [depth for depth, frame in enumerate(report.stack) if frame.filename.startswith(_ARENA)]
    del report.stack[: ours[-1] + 1 if ours else 0]
    name, line = type(error).__name__, report.stack[-1].lineno if report.stack else 0
    message = f"raised {name}: {_text(error)}".removesuffix(": ")
    # The message may differ from game to game, so the cause is the type and the line.
    told = "".join(report.format())[-_LONGEST_TRACEBACK:]
    return Failure("error", f"{name} {line}", message, told)


def illegal(error: BaseException) -> Failure:
    return Failure("illegal", "illegal", f"played illegally: {_text(error)}")


def late(limit: float, dump: str = "") -> Failure:
    """`dump` is faulthandler's."""
    return Failure("timeout", "timeout", f"passed the move timeout of {limit:g} s", _stack(dump))


def crashed(ending: str, dump: str) -> Failure:
    return Failure("crash", ending, f"ended its process ({ending})", _stack(dump))


def is_our_doing(error: BaseException) -> bool:
    """Whether it was raised without passing through any code but ours and Python's own."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    packages = {str(frame.f_globals.get("__name__")).partition(".")[0] for frame in frames}
    return packages <= {"sequence_env", "sequence_agents", "numpy", *sys.stdlib_module_names}


def _stack(dump: str) -> str:
    """A dump starts at the innermost call, so the arena's own calls end it."""
    return dump.partition(f'  File "{_ARENA}')[0]


def _text(error: BaseException) -> str:
    with contextlib.suppress(Exception):
        return str(error)[:_LONGEST_MESSAGE]
    return "(its message cannot be shown)"
