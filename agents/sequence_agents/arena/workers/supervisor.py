"""A worker's outer process. It runs no bot, so it can always stop one, and notice a dead parent.

On Linux it forks each player from itself, so that a crash costs milliseconds and no import.
"""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import wait
from pathlib import Path
from time import perf_counter
from typing import IO, Any

import psutil

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import REPORT_SECONDS, Fault, Played, gather
from sequence_agents.arena.workers import bot_process
from sequence_agents.arena.workers.clock import Clock, clock_bytes
from sequence_agents.arena.workers.referee import Scoresheet, timeout_fault
from sequence_env import Game
from sequence_env.core.api import NOBODY
from sequence_env.errors import InputError
from sequence_env.opponents import RandomBot

_GRACE = 0.05  # seconds, in which a move that is only just late can end without a restart
_MOST_RETRIES = 3
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def main(orders_descriptor: int, answers_descriptor: int, parent: int) -> None:
    """Read a plan and then ranges of games. Answer with `Played`s, or a refusal as text."""
    orders, answers = os.fdopen(orders_descriptor, "rb"), os.fdopen(answers_descriptor, "wb", 0)
    if sys.platform == "linux":
        os.register_at_fork(after_in_child=answers.close)
    with contextlib.suppress(EOFError, BrokenPipeError, psutil.NoSuchProcess, Dismissed):
        supervisor = Supervisor(pickle.load(orders), psutil.Process(parent))
        try:
            signal.signal(signal.SIGTERM, _dismiss)
            while True:
                for played in gather(supervisor.play(pickle.load(orders))):
                    send(answers, played)
        except ValueError as error:
            send(answers, str(error))
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            supervisor.close()


def _dismiss(*_: Any) -> None:
    raise Dismissed


def send(pipe: IO[bytes], message: Any) -> None:
    unsent = memoryview(pickle.dumps(message))
    while unsent:
        unsent = unsent[pipe.write(unsent) :]
    pipe.flush()


def kill_family(pid: int) -> None:
    """End a child of ours, and all that it started."""
    with contextlib.suppress(psutil.Error):
        child = psutil.Process(pid)
        for process in (child, *child.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                process.kill()


class Dismissed(BaseException):
    """The parent died, or needs us no more."""


class PlayerLost(Exception):
    """The player died, or was stopped as `late`."""

    def __init__(self, late: bool) -> None:
        self.late = late


class Supervisor:
    def __init__(self, plan: Plan, parent: psutil.Process) -> None:
        self._plan, self._parent = plan, parent
        self._context: Any = multiprocessing.get_context(_START_METHOD)
        self._memory = self._context.RawArray("B", clock_bytes(plan))
        self._clock = Clock(plan, self._memory)
        self._player: Any = None
        self._late_place = self._clock.place
        self._parent_seen = perf_counter()
        descriptor, self._notes = tempfile.mkstemp(prefix="sequence-", suffix=".traceback")
        os.close(descriptor)
        game = Game(plan.rules, 0)  # Load the kernels once, for all players to inherit.
        game.play(RandomBot(plan.rules).choose(game.view()))
        game.view().legal_moves()
        game.forfeit()

    def play(self, games: range) -> Iterator[Played | None]:
        """Every game in order, with `None` whenever the player is silent for a while."""
        in_batch, retries = True, 0
        while games:
            self._start_player()
            began = perf_counter()
            try:
                with contextlib.suppress(OSError):  # A dead player shows when we listen.
                    self._orders.send((games, in_batch))
                while games:
                    if not self._wait():
                        yield None
                        continue
                    played = self._receive()
                    games, retries, began = games[len(played.games) :], 0, perf_counter()
                    yield played
            except PlayerLost as lost:
                ending = self._stop_player()
                forfeit = self._rule(games.start, lost.late, ending, retries, began)
                if forfeit is None:
                    in_batch, retries = False, retries + 1
                else:
                    games, retries = games[1:], 0
                    yield forfeit
                    yield None

    def close(self) -> None:
        if self._player is not None:
            if not self._clock.is_running:  # Let it flush the files that its bots left open.
                with contextlib.suppress(OSError):
                    self._orders.send(None)
                    self._player.join(1)
            self._stop_player()
        Path(self._notes).unlink(missing_ok=True)

    def _start_player(self) -> None:
        if self._player is not None:
            return
        self._clock.begin_game()
        Path(self._notes).write_bytes(b"")
        (self._orders, orders), (self._alarm, alarm) = self._context.Pipe(), self._context.Pipe()
        arguments = (self._plan, self._memory, orders, alarm, self._notes)
        process = self._context.Process(target=bot_process.serve, args=arguments)
        process.start()
        self._player = process
        orders.close()
        alarm.close()
        for entrant in self._plan.entrants:
            try:
                while not self._wait():
                    pass
                refusal = self._receive()
            except PlayerLost:
                refusal = f"{entrant.name} ended its process while loading ({self._stop_player()})"
            if refusal is not None:
                raise InputError(refusal)

    def _wait(self) -> bool:
        """Whether a message, or the player's end, came within a short while."""
        if perf_counter() - self._parent_seen > REPORT_SECONDS:
            if not _is_alive(self._parent):
                raise Dismissed
            self._parent_seen = perf_counter()
        if wait([self._orders], min(REPORT_SECONDS, self._clock.limit + _GRACE)):
            return True
        # A bot's own children may hold the pipe open after its death.
        if not self._player.is_alive() and not self._orders.poll():
            raise PlayerLost(late=False)
        if self._clock.overdue > _GRACE:
            self._late_place = self._clock.place
            with contextlib.suppress(OSError):
                self._alarm.send(None)
                self._alarm.poll(0.25)
            raise PlayerLost(late=True)
        return False

    def _receive(self) -> Any:
        try:
            return self._orders.recv()
        except (EOFError, OSError):
            self._player.join(1)
            raise PlayerLost(late=False) from None

    def _stop_player(self) -> str:
        """Returns how it ended."""
        if self._player.is_alive():
            kill_family(self._player.pid)
        self._player.join()
        code, self._player = self._player.exitcode, None
        self._orders.close()
        self._alarm.close()
        return f"exit status {code}" if code >= 0 else f"signal {-code}, {signal.strsignal(-code)}"

    def _rule(
        self, number: int, late: bool, ending: str, retries: int, began: float
    ) -> Played | None:
        """The forfeited game, or `None` to play it again because no bot is clearly to blame."""
        plan = self._plan
        playing, seat, actions = self._late_place if late else self._clock.place
        if playing != number or seat == NOBODY:
            if retries >= _MOST_RETRIES:
                raise InputError(f"a worker keeps dying ({ending}) outside any bot's move")
            return None
        entrant = plan.seating(number)[seat]
        caught_in_the_act = self._clock.is_running and not plan.entrants[entrant].is_built_in
        if not (late or caught_in_the_act or retries):
            return None
        game = Game(plan.rules, plan.deal_seed(number))
        sheet = Scoresheet(plan, number, game)
        for action in actions:
            ahead = game.clone()
            ahead.play(action)
            if ahead.is_over:  # The bot's death came before its game was reported.
                break
            game.play(action)
            sheet.actions.append(action)
        notes = Path(self._notes).read_text(encoding="utf-8", errors="replace")
        if late:
            fault = timeout_fault(number, seat, self._clock.limit, notes)
        else:
            # A crash's traceback starts at the innermost call; the arena's own calls are cut off.
            stack = notes.partition(f'  File "{Path(__file__).parent}')[0]
            fault = Fault(number, seat, "crash", ending, f"ended its process ({ending})", stack)
        return sheet.close(fault, perf_counter() - began)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
