"""Playing a plan's games in this process, and ruling on the faults that leave it alive."""

import random
import traceback
from collections.abc import Generator
from typing import Any

import numpy as np
from numba.core import event

from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import ACTION, Fault, Played, bot_frames, pack_outcome
from sequence_agents.arena.workers.batches import play_batch
from sequence_agents.arena.workers.clock import Clock
from sequence_env import Game
from sequence_env.moves import notation
from sequence_env.opponents import CompiledBot
from sequence_env.support.arguments import as_actions

_SMALLEST_BATCH = 4
_LONGEST_MESSAGE = 500


class Referee:
    def __init__(self, plan: Plan, clock: Clock, *, has_own_process: bool) -> None:
        self._plan, self._clock = plan, clock
        self._has_own_process = has_own_process
        self._bots: list[Any] = []

    def load(self, entrant: int) -> None:
        """Load the entrants in order, before any game."""
        self._bots.append(self._plan.entrants[entrant].load(self._plan.rules))

    def play(self, games: range, *, in_batch: bool = True) -> Generator[Played, None, None]:
        """The results are the same in a batch and one by one."""
        bots = {entrant: self._bots[entrant] for entrant in self._plan.seating(games.start)}
        compiled = all(isinstance(bot, CompiledBot) for bot in bots.values())
        with event.install_listener("numba:compiler_lock", self._clock):
            if compiled and in_batch and len(games) >= _SMALLEST_BATCH:
                try:
                    played = play_batch(self._plan, bots, games, self._clock)
                except BaseException as error:
                    self._let_ctrl_c_through(error)
                    self._clock.stop()
                else:
                    yield played
                    return
            for game in games:
                if not compiled:
                    # So that a bot which ignores its seed still plays the same on any worker.
                    seed = self._plan.bot_seed(game, "global generators")
                    random.seed(seed)
                    np.random.seed(seed)
                yield self._play_one(game)

    def _play_one(self, number: int) -> Played:
        plan, clock = self._plan, self._clock
        began = clock.now()
        clock.begin_game(number)
        game = Game(plan.rules, plan.deal_seed(number))
        sheet = Scoresheet(plan, number, game)
        fault = self._play_moves(number, game, sheet)
        return sheet.close(fault, clock.now() - began)

    def _play_moves(self, number: int, game: Game, sheet: "Scoresheet") -> Fault | None:
        plan, clock = self._plan, self._clock
        seating, read = plan.seating(number), notation(plan.rules).read
        bots = [self._bots[entrant] for entrant in seating]
        compiled = [isinstance(bot, CompiledBot) for bot in bots]
        first_seed = plan.move_seeds(range(number, number + 1)).item() if any(compiled) else 0
        seat = 0
        try:
            for seat in range(len(bots)):
                if not compiled[seat]:
                    clock.start(seat, loading=True)
                    bots[seat] = bots[seat](plan.rules, plan.bot_seed(number, seat))
                    clock.stop()
            while not game.is_over:
                view, index = game.view(), len(sheet.actions)
                seat = view.seat
                clock.start(seat)
                if compiled[seat]:
                    seeds = np.array([first_seed + index], np.uint64)
                    choice = bots[seat].choose_many(view.packed, seeds)
                else:
                    choice = bots[seat].choose(view)
                seconds = clock.stop()
                sheet.thinking[seating[seat]] += seconds
                sheet.moves[seating[seat]] += 1
                if seconds > clock.limit:
                    return timeout_fault(number, seat, clock.limit, "")
                try:
                    move = read(as_actions(choice, 1).item() if compiled[seat] else choice)
                    game.play(move)
                except ValueError as error:
                    message = f"played illegally: {_text(error)}"
                    return Fault(number, seat, "illegal", "illegal", message, "")
                sheet.actions.append(move.action)
                clock.note_move(index, move.action)
        except BaseException as error:
            self._let_ctrl_c_through(error)
            clock.stop()
            return _error_fault(number, seat, error)
        return None

    def _let_ctrl_c_through(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt) and not self._has_own_process:
            raise error


class Scoresheet:
    """What is noted of one game, from its deal on."""

    def __init__(self, plan: Plan, number: int, game: Game) -> None:
        self._plan, self._number, self._game, self._starter = plan, number, game, game.to_move
        self.actions: list[int] = []
        self.thinking, self.moves = [0.0] * len(plan.entrants), [0] * len(plan.entrants)

    def close(self, fault: Fault | None, seconds: float) -> Played:
        if fault is not None:
            self._game.forfeit(fault.seat)
        outcome = pack_outcome(self._game, self._starter, len(self.actions))
        kept = np.array(self.actions, ACTION).tobytes() if self._plan.keeps_moves else b""
        faults = [] if fault is None else [fault]
        return Played(self._number, outcome, kept, faults, self.thinking, self.moves, seconds)


def timeout_fault(game: int, seat: int, limit: float, stack: str) -> Fault:
    return Fault(game, seat, "timeout", "timeout", f"passed the move timeout of {limit:g} s", stack)


def _text(error: BaseException) -> str:
    try:
        return str(error)[:_LONGEST_MESSAGE]
    except Exception:
        return "(its message cannot be shown)"


def _error_fault(game: int, seat: int, error: BaseException) -> Fault:
    report = traceback.TracebackException.from_exception(error)
    report.stack = bot_frames(report.stack)
    name, line = type(error).__name__, report.stack[-1].lineno if report.stack else 0
    message = f"raised {name}: {_text(error)}".removesuffix(": ")
    # The message may differ from game to game, so the cause is the type and the line.
    return Fault(game, seat, "error", f"{name} {line}", message, "".join(report.format())[-20_000:])
