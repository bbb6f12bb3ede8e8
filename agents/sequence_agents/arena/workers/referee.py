"""Playing a plan's games: asking each bot for many moves at a time, and ruling on its faults."""

import contextlib
import itertools
import math
import multiprocessing
import sys
from collections import Counter
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from sequence_agents.arena.entrants import Entrant
from sequence_agents.arena.plan import Plan
from sequence_agents.arena.played import Played
from sequence_agents.arena.workers import generators
from sequence_agents.arena.workers.batch_calls import BatchCalls
from sequence_agents.arena.workers.bot_process import BotLost, BotProcess
from sequence_agents.arena.workers.clock import Clock
from sequence_agents.arena.workers.games import Games
from sequence_agents.arena.workers.headroom import Headroom
from sequence_agents.arena.workers.player import MOST_ROWS, Player
from sequence_env import Game, Rules, View
from sequence_env.core.api import Integers

PIECE_SECONDS = 0.25  # how long a range of games should take on this machine
# Of one plain bot at a time. A group's longest game goes on alone, at a call a move, so groups are
# large. In the caller's process, where a call costs less, they are a sixteenth of this.
MOST_INSTANCES = MOST_ROWS


class Referee:
    """Holds the games, with their hidden cards.

    Args:
        plan: The tournament; packed, if it `isolates`.
        isolates: Whether each bot that could do harm gets a process of its own.
    """

    def __init__(self, plan: Plan, *, isolates: bool) -> None:
        self._plan, self._isolates = plan, isolates
        self._clock = Clock(plan.move_timeout or math.inf)
        self._players: list[Any] = []  # by entrant: a Player or a BotProcess
        self._processes: list[BotProcess] = []
        self._headroom: dict[int, Headroom] = {}  # of the plain bots
        self._calls: dict[int, BatchCalls] = {}  # to the others
        self._memories: list[Any] = []  # of the plain bots' global generators
        self._seconds = 0.0  # spent on plain bots beyond their moves

    def load(self) -> None:
        """Load every entrant, or raise `InputError`."""
        plan, limit = self._plan, self._clock.limit
        # A fork would hold a copy of all that this process knows, the seed included.
        method = "fork" if sys.platform == "linux" and not plan.is_contest else "spawn"
        size = MOST_INSTANCES * generators.GAME_BYTES
        for entrant in plan.entrants:
            if plan.is_contest or not self._memories:  # Otherwise a game's bots share them.
                memory = multiprocessing.RawArray("B", size) if self._isolates else bytearray(size)
                self._memories.append(memory)
            if self._isolates and needs_a_process(plan, entrant):
                _load_kernels(plan.rules)
                self._processes.append(BotProcess(entrant, plan.rules, limit, memory, method))
                self._players.append(self._processes[-1])
            else:
                player = Player(entrant, plan.rules, self._clock, memory, is_alone=False)
                self._players.append(player)
        for process in self._processes:
            process.wait_until_loaded()
        for index, (entrant, each) in enumerate(zip(plan.entrants, self._players, strict=True)):
            if each.is_plain:
                self._headroom[index] = Headroom()
            else:
                self._calls[index] = BatchCalls(entrant, each, limit)

    def play(self, numbers: range) -> Iterator[Played]:
        """Those games, in order. They are the same whichever others are played beside them."""
        seats = Counter(self._plan.seatings(numbers[:1])[0].tolist())
        seated = sorted(seats)
        plain = [entrant for entrant in seated if entrant in self._headroom]
        instances = MOST_INSTANCES if self._isolates else MOST_INSTANCES // 16
        while numbers:
            limits = [min(self._headroom[bot].games, instances // seats[bot]) for bot in plain]
            groups = math.ceil(len(numbers) / max(min(limits, default=MOST_ROWS), 1))
            size = math.ceil(len(numbers) / groups)  # so that the last is no smaller
            began, self._seconds = perf_counter(), 0.0
            for calls in self._calls.values():
                calls.wasted = calls.fixed = 0.0
            games = Games(self._plan, numbers[:size], keeps_logs=bool(plain))
            lending = generators.borrowed() if plain else contextlib.nullcontext()
            with self._clock.excusing_compilation(), lending:
                self._play_all(games, np.arange(len(games.numbers)), seated, plain)
            yield self._report(games, perf_counter() - began)
            numbers = numbers[size:]

    def close(self, *, gently: bool) -> None:
        """End the bots' processes, from any thread. `gently` lets them write out their files."""
        deadline = perf_counter() + gently
        for process in self._processes if gently else ():
            process.dismiss()
        for process in self._processes:
            process.close(max(deadline - perf_counter(), 0))

    def _play_all(self, games: Games, slots: Integers, seated: list[int], plain: list[int]) -> None:
        if self._play_together(games, slots, seated, plain):
            return
        # A lost process takes its instances along, so their games start again. They do so in ever
        # smaller groups, or a bot that dies often would have each of them replayed many times.
        for group in filter(len, np.array_split(slots[~games.batch.is_over[slots]], 8)):
            games.deal(group)
            self._play_all(games, group, seated, plain)

    def _play_together(
        self, games: Games, slots: Integers, seated: list[int], plain: list[int]
    ) -> bool:
        """Whether they could be played to the end, with no plain bot's process lost."""
        began = perf_counter()
        try:
            if plain:
                self._seat_plain_bots(games, slots, plain)
            idle, entrants = 0, itertools.cycle(seated)
            while idle < len(seated):
                entrant = next(entrants)
                idle = 0 if self._move(games, entrant) else idle + 1
            for entrant in plain:
                self._headroom[entrant].learn(len(slots), self._players[entrant].pid)
        except BotLost:
            self._seconds += perf_counter() - began
            return False
        finally:
            for entrant in plain:
                self._players[entrant].leave()
        return True

    def _seat_plain_bots(self, games: Games, slots: Integers, plain: list[int]) -> None:
        plan, numbers = self._plan, games.numbers
        for index, states in enumerate(map(generators.Generators, self._memories)):
            # So that a bot which ignores its seed still plays the same on any worker.
            for slot in slots.tolist():
                user = "global generators"
                if plan.is_contest:
                    user += f" of seat {np.argmax(games.seatings[slot] == index)}"
                states.seed(slot, plan.bot_seed(numbers[slot], user))
        for seat in range(plan.rules.players):
            slots = slots[~games.batch.is_over[slots]]
            for entrant in plain:
                if own := slots[games.seatings[slots, seat] == entrant].tolist():
                    seeds = [plan.bot_seed(numbers[slot], seat) for slot in own]
                    try:
                        answer = self._players[entrant].sit(own, seat, seeds)
                    except BotLost as lost:
                        games.forfeit(own[max(lost.row, 0)], lost.failure, seat)
                        raise
                    self._seconds += answer.seconds
                    for row, failure in answer.failures.items():
                        games.forfeit(own[row], failure, seat)

    def _move(self, games: Games, entrant: int) -> bool:
        """Have an entrant move in every game that waits for it, and say whether any did."""
        is_waiting = games.movers == entrant
        if not len(slots := is_waiting.nonzero()[0]):
            return False
        views = games.batch.views(is_waiting)
        if entrant in self._calls:
            answer = self._calls[entrant].choose(views, games.seeds(slots), games.deals[slots])
        else:
            try:
                answer = self._players[entrant].choose_each(views, games.places(slots))
            except BotLost as lost:  # If it died while another bot moved, its next game is lost.
                games.forfeit(int(slots[max(lost.row, 0)]), lost.failure)
                raise
        games.play(entrant, slots, answer)
        return True

    def _report(self, games: Games, elapsed: float) -> Played:
        """Its `seconds` size the next piece, so they hold only what grows with the games.

        The rest, such as a network's time for a call, is shared among more games in a larger piece.
        So a piece should grow until its games cost as much, however long that makes it.
        """
        calls = self._calls.values()
        growing = games.thinking + self._seconds + sum(each.wasted - each.fixed for each in calls)
        played = games.report()
        scale = PIECE_SECONDS / max(elapsed - growing, PIECE_SECONDS)
        return played._replace(seconds=max(growing, 0) * scale + played.seconds)


def needs_a_process(plan: Plan, entrant: Entrant) -> bool:
    """A user's bot does. So does a timed built-in one, which settings can make very slow."""
    if entrant.recipe is None or not entrant.is_built_in:
        return True
    is_tuned = any(not key.startswith("weights") for key in entrant.recipe.settings)
    return is_tuned and plan.move_timeout is not None


def _load_kernels(rules: Rules) -> None:
    """Once, for every fork to inherit."""
    view = Game(rules, 0).view()
    View(rules, view.packed, b"", view.seat).legal_moves()
