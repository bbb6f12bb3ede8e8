"""Ending processes and all that they started, and passing errors between them, on any system."""

import contextlib
import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

import psutil

from sequence_env.errors import InputError
from sequence_env.support.extras import MissingExtra

_OPEN_FILES = 8192

# For `Popen`: out of reach of the terminal's Ctrl-C, and of a kill aimed at the caller's group.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP = {"process_group": 0}


def kill_family(pid: int, *, is_alive: bool = True) -> None:
    """End a child of ours, or this very process, with all that it started.

    Args:
        pid: The process. Outside Windows it leads a group, which also holds its orphans.
        is_alive: False once it has been waited for, when another process may have its number.
    """
    family = []
    with contextlib.suppress(psutil.Error):
        if is_alive:
            head = psutil.Process(pid)
            family = [head] * (pid != os.getpid()) + head.children(recursive=True)
    for process in family:
        with contextlib.suppress(psutil.Error):
            process.kill()
    if sys.platform == "win32":  # where killing returns at once, and files stay open till the end
        psutil.wait_procs(family, timeout=3)
    else:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def lead_a_group(lifeline: int) -> None:
    """Lead a group of processes, so that a signal to it reaches no other bot.

    Args:
        lifeline: A pipe from the parent, to which nothing is written. Linux kills the group when it
            closes, even if no thread here can run because one holds the interpreter's lock.
    """
    if sys.platform != "win32":
        os.setpgid(0, 0)
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


@contextlib.contextmanager
def sharing_a_core(pids: Sequence[int]) -> Iterator[None]:
    """Keep this thread and those processes' main threads on the core that it is on, on Linux.

    Processes that take quick turns spend most of their time waking another core.
    """
    if sys.platform != "linux" or not pids:
        yield
        return

    def allow(cores: set[int]) -> None:
        for pid in (0, *pids):
            with contextlib.suppress(OSError):  # It has ended.
                os.sched_setaffinity(pid, cores)

    usual = os.sched_getaffinity(0)
    allow({psutil.Process().cpu_num()})
    try:
        yield
    finally:
        allow(usual)


def use_every_core() -> None:
    """In a process that may have been started within `sharing_a_core`: take its grandparent's."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, psutil.Error):
            os.sched_setaffinity(0, os.sched_getaffinity(psutil.Process(os.getppid()).ppid()))


def allow_many_files() -> int:
    """Raise this process's limit of open files, which is 256 on macOS, and return the limit."""
    if sys.platform == "win32":
        return _OPEN_FILES
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
    if 0 <= allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
    return wanted


def describe_ending(code: int) -> str:
    """How a process ended, from its return code."""
    if code < 0:
        return f"signal {-code}, {signal.strsignal(-code)}"
    return f"exit status {code:#x}" if code > 255 else f"exit status {code}"  # Windows' are in hex


def portable(error: BaseException) -> Exception:
    """An error for the parent to raise. Any but the user's is ours, and keeps its traceback."""
    for kind in (InputError, OSError, MemoryError, MissingExtra):
        if isinstance(error, kind):
            return kind(str(error))
    report = "".join(traceback.format_exception(error))
    return RuntimeError(f"sequence-env failed in one of its own processes:\n{report}")
