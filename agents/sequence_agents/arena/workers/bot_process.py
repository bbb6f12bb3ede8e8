"""The process in which bots run. A supervisor starts it, and replaces it when it dies."""

import atexit
import contextlib
import faulthandler
import gc
import io
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import bot_frames
from sequence_agents.arena.workers.clock import Clock
from sequence_agents.arena.workers.referee import Referee


def serve(plan: Plan, memory: Any, orders: Connection, alarm: Connection, notes: str) -> None:
    """Answer with `None` for each entrant loaded, or why it was not, and then with games.

    Where a bot was when it crashed, or when the alarm came, is written to the file `notes`.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_watch, args=(alarm, notes), daemon=True).start()
    with Path(notes).open("a") as crash_notes:
        faulthandler.enable(crash_notes, all_threads=False)
        referee = Referee(plan, Clock(plan, memory), has_own_process=True)
        try:
            for entrant in range(len(plan.entrants)):
                referee.load(entrant)
                orders.send(None)
        except ValueError as error:
            orders.send(str(error))
            return
        gc.freeze()  # A full collection of the libraries' objects would land on some bot's clock.
        while (order := orders.recv()) is not None:
            games, in_batch = order
            for played in referee.play(games, in_batch=in_batch):
                orders.send(played)
    _end_as_a_script_would()


def _end_as_a_script_would() -> None:
    """A forked process skips the exit handlers, and drops what open files have yet to write."""
    atexit._run_exitfuncs()
    gc.unfreeze()
    for thing in gc.get_objects():
        if type(thing) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                thing.flush()


def _watch(alarm: Connection, notes: str) -> None:
    supervisor = multiprocessing.parent_process()
    assert supervisor is not None
    if supervisor.sentinel in wait([alarm, supervisor.sentinel]):
        Path(notes).unlink(missing_ok=True)
        os._exit(1)
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    stack = "".join(bot_frames(traceback.extract_stack(frame)).format())
    Path(notes).write_text(f"Traceback (most recent call last):\n{stack}", encoding="utf-8")
    alarm.send(None)
