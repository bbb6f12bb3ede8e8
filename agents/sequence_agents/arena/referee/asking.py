"""The referee's side of a bot: what it is shown, and which games a batch's failure is due to."""

import math
import sys
from collections.abc import Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sequence_agents.arena.plan import Fixture
from sequence_agents.arena.referee.bot_process import BotProcess
from sequence_agents.arena.referee.failures import Failure
from sequence_agents.arena.referee.local_bot import MOST_ROWS, LocalBot, Reply, Rows
from sequence_env import View
from sequence_env.core.api import NOBODY, Integers
from sequence_env.history import history_of
from sequence_env.position.shared_facts import raw_log, raw_state


class Answer(NamedTuple):
    actions: Integers  # Whether they are legal is yet to be judged.
    failures: dict[int, Failure]  # by row
    seconds: float  # inside the bot


class Asker:
    """A row fails only if it fails when it is asked about alone, so batch sizes decide no game.

    Args:
        bot: Whom it asks.
        limit: The seconds allowed for a move. A batch that takes longer is asked again in parts.

    Attributes:
        extra: The seconds so far of calls that failed, less those that a user's network would
            have taken for a single row a call.
        failure: Its latest.
        is_quick: Whether its latest games took too little thought to gain from several cores.
    """

    def __init__(self, bot: LocalBot | BotProcess, limit: float) -> None:
        self.bot, self._limit, self.extra = bot, limit, 0.0
        self._most_rows, self._quickest, self._has_warned = MOST_ROWS, math.inf, False
        self.failure: Failure | None = None
        self.is_quick = False

    def ask(self, order: str, *arguments: Any) -> Reply:
        reply = self.bot.ask(order, *arguments)
        self.failure = reply[1] or self.failure
        return reply

    def about(self, view: View, order: str, *more: Any) -> Reply:
        """Give an order about one position."""
        return self.ask(order, raw_state(view).tobytes(), raw_log(view), view.seat, *more)

    def rows(self, views: Sequence[View], seeds: Sequence[int], deals: ArrayLike) -> Rows:
        history: Any = np.empty((len(views), 0, 2))
        if length := self.bot.facts.history_length:
            history = np.concatenate([history_of(view, view.seat, length) for view in views])
        states = np.concatenate([raw_state(view) for view in views])
        return Rows(states, np.array(seeds, np.uint64), np.full(len(views), deals), history)

    def choose(self, rows: Rows) -> Answer:
        """Of a bot that moves in batches."""
        count, began = len(rows.views), perf_counter()
        if count > self._most_rows:
            return self._in_parts(rows, self._most_rows)
        losses = self.bot.losses
        actions, failure, seconds = self.ask("choose_together", *rows)
        if failure is None:
            self._learn(count, seconds)
            return Answer(actions, {}, seconds)
        self.extra += perf_counter() - began
        if count == 1:
            return Answer(np.array([NOBODY]), {0: failure}, 0.0)
        is_lost = self.bot.losses > losses  # Halves would lose it again and again.
        answer = self._in_parts(rows, 1 if is_lost else -(-count // 2))
        if not answer.failures:
            self._shrink(count, failure)
        return answer

    def _in_parts(self, rows: Rows, size: int) -> Answer:
        firsts = range(0, len(rows.views), size)
        parts = {first: self.choose(rows.part(slice(first, first + size))) for first in firsts}
        return Answer(
            np.concatenate([part.actions for part in parts.values()]),
            {
                i + row: failure
                for i, part in parts.items()
                for row, failure in part.failures.items()
            },
            sum(part.seconds for part in parts.values()),
        )

    def _learn(self, count: int, seconds: float) -> None:
        if not self.bot.entrant.is_built_in:
            self._quickest = min(self._quickest, seconds)
            self.extra -= self._quickest
        if count == self._most_rows and seconds < self._limit / 4 < math.inf:
            self._most_rows = min(2 * count, MOST_ROWS)

    def _shrink(self, count: int, failure: Failure) -> None:
        """No row was to blame, so the batch was too large, unless this was a single mishap."""
        if failure.kind == "timeout" or self._has_warned:
            self._most_rows = min(self._most_rows, count // 2)
            return
        self._has_warned = True
        print(
            f"Asked about {count} games at once, {self.bot.entrant.name} {failure.message}\n"
            f"{failure.traceback}None fails alone. If this recurs, its batches get smaller.",
            file=sys.stderr,
        )


def seat_plain_bots(
    askers: Sequence[Asker | None], fixture: Fixture, game: int, reseed: int = 0
) -> tuple[int, Failure] | None:
    """Make their instances for a game. Returns the first seat whose bot fails, and how."""
    seating = fixture.seating(game)
    for seat, member in enumerate(seating):
        if (asker := askers[member]) and asker.bot.facts.is_plain:
            is_first = seating.index(member) == seat
            shared = fixture.generators_seed(game, seat) ^ reseed if is_first else None
            if failure := asker.ask("sit", seat, fixture.bot_seed(game, seat), shared)[1]:
                return seat, failure
    return None
