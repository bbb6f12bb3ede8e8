"""What a worker serves: it loads the bots, plays pieces, and examines bots on stored games."""

import contextlib
import math
import os
import threading
from collections.abc import Iterator, Sequence
from time import perf_counter, sleep
from typing import Any

import psutil

from sequence_agents.arena.plan import Fixture, Terms
from sequence_agents.arena.played import Played
from sequence_agents.arena.referee.asking import Asker
from sequence_agents.arena.referee.bot_process import BotProcess
from sequence_agents.arena.referee.clock import Clock
from sequence_agents.arena.referee.failures import Failure
from sequence_agents.arena.referee.local_bot import Facts, LocalBot, borrowed_generators
from sequence_agents.arena.referee.piece import Piece
from sequence_agents.arena.referee.replay import Answers, Sample, Verdict, judge, replay
from sequence_agents.arena.referee.values import move_values
from sequence_agents.bots.loading.entrant import Entrant
from sequence_agents.workers.processes import allow_many_files
from sequence_agents.workers.watching import Seen
from sequence_env import Game, View
from sequence_env.errors import InputError

_FILES_A_PROCESS, _MOST_MEMORY = 8, 90  # with room to spare; percent
_TICK = 0.05  # seconds
Sightings = dict[int, Seen]  # what is new of each entrant's files, by its place


def needs_a_process(entrant: Entrant, terms: Terms) -> bool:
    """A user's bot does. So does a timed built-in one, which settings can make very slow."""
    if entrant.recipe is None or not entrant.is_built_in:
        return True
    is_tuned = any(not key.startswith("weights") for key in entrant.recipe.settings)
    return is_tuned and terms.move_timeout is not None


class Referee:
    """Each method gives its result, and what was seen of the bots' files meanwhile.

    Args:
        entrants: Whom it may be asked to seat. Orders name them by their places here.
        terms: Of the tournament.
        isolates: Whether each bot that could do harm gets a process of its own.
    """

    def __init__(self, entrants: Sequence[Entrant], terms: Terms, isolates: bool) -> None:
        self._terms, self._clock, limit = terms, Clock(), terms.move_timeout or math.inf
        self._askers = [
            Asker(
                BotProcess(entrant, terms)
                if isolates and needs_a_process(entrant, terms)
                else LocalBot(entrant, terms.rules, limit, self._clock),
                limit,
            )
            for entrant in entrants
        ]
        self._running: dict[BotProcess, None] = {}  # the longest idle first
        self._most_running = allow_many_files() // _FILES_A_PROCESS if isolates else 0
        if any(isinstance(asker.bot, BotProcess) for asker in self._askers):
            view = Game(terms.rules, 0).view()  # Every fork inherits the kernels that this loads.
            View(terms.rules, view.packed, b"", view.seat).legal_moves()
            threading.Thread(target=self._watch, daemon=True).start()

    def load(self) -> tuple[list[Facts | InputError], Sightings]:
        """Gives each entrant's facts, or why it cannot be loaded."""
        loaded: list[Facts | InputError] = []
        sightings, at_once = Sightings(), min(os.cpu_count() or 1, 8)
        for first in range(0, len(self._askers), at_once):
            places = range(len(self._askers))[first : first + at_once]
            self._start(places)
            for place in places:
                try:
                    loaded.append(self._askers[place].bot.load())
                except InputError as error:
                    loaded.append(InputError(str(error)))
            sightings |= self._report(places)
        return loaded, sightings

    def play(self, fixture: Fixture, bots: Sequence[int], games: range) -> tuple[Played, Sightings]:
        """`bots` are the fixture's members."""
        with self._seating(bots) as askers:
            return Piece(self._terms, fixture, games, askers).play(), self._report(bots)

    def examine(
        self, samples: Sequence[Sample], retries: bool, afresh: bool = False
    ) -> tuple[tuple[Verdict, Failure | None], Sightings]:
        """Gives the verdict of `judge`, and the bots' latest failure."""
        bots = sorted({place for sample in samples for place in sample.bots if place is not None})
        users = [self._askers[p] for p in bots if not self._askers[p].bot.entrant.is_built_in]

        def answer(sample: Sample, attempt: int) -> Answers:
            # A bot may remember its answers, so the first retry is of a bot that is loaded anew.
            for asker in users if (attempt, sample) == (1, samples[0]) else ():
                asker.bot.unload()
            with self._seating(sample.bots) as askers:
                if sample.has_actions:
                    return replay(self._terms.rules, sample, askers, attempt)
                games = range(sample.game, sample.game + 1)
                (length,) = Piece(self._terms, sample.fixture, games, askers).play().lengths
                return {} if length is None else {0: length}

        for asker in users if afresh else ():
            asker.bot.unload()
        with self._seating(bots):  # so that loading them takes none of the time
            verdict = judge(samples, answer, self._clock.now, retries=retries and bool(users))
        failure = next((asker.failure for asker in users if asker.failure), None)
        return (verdict, failure), self._report(bots)

    def finish(self) -> tuple[None, Sightings]:
        """End the bots' processes, to see what they write as they exit."""
        for process in self._running:
            process.unload()
        return None, self._report(range(len(self._askers)))

    def value_moves(
        self, fixture: Fixture, bots: Sequence[int | None], played: Played
    ) -> tuple[Any, Sightings]:
        with self._seating(bots) as askers:
            return move_values(self._terms.rules, fixture, played, askers), {}

    def close(self) -> None:
        """End the bots' processes, which have a second to write out their files."""
        processes, deadline = list(self._running), perf_counter() + 1
        for process in processes:
            process.dismiss()
        for process in processes:
            process.stop(max(deadline - perf_counter(), 0), for_good=True)

    @contextlib.contextmanager
    def _seating(self, bots: Sequence[int | None]) -> Iterator[list[Any]]:
        self._start([place for place in bots if place is not None])
        askers = [None if place is None else self._askers[place] for place in bots]
        for asker in filter(None, askers):
            asker.bot.load()
        is_plain_here = any(
            isinstance(asker.bot, LocalBot) and asker.bot.facts.is_plain
            for asker in filter(None, askers)
        )
        with self._clock.running(), contextlib.ExitStack() as stack:
            if is_plain_here:
                stack.enter_context(borrowed_generators())
            yield askers

    def _start(self, places: Sequence[int]) -> None:
        """Start these bots' processes, and end idle ones if files or memory would run out."""
        bots = (self._askers[place].bot for place in places)
        wanted = [bot for bot in bots if isinstance(bot, BotProcess)]
        for process in wanted:
            self._running[process] = self._running.pop(process, None)
        if not all(process.is_running for process in wanted):
            for idle in list(self._running)[: -len(wanted)]:
                is_full = len(self._running) > self._most_running
                if not (is_full or psutil.virtual_memory().percent > _MOST_MEMORY):
                    break
                idle.unload()
                del self._running[idle]
            for process in wanted:
                process.start()

    def _watch(self) -> None:
        while True:
            sleep(_TICK)
            for process in list(self._running):
                process.watch()

    def _report(self, places: Sequence[int]) -> Sightings:
        return {place: self._askers[place].bot.report() for place in places}
