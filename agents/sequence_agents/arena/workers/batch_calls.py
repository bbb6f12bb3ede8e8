"""Asking a bot about many games in one call, and finding out which of them a failure is due to."""

import math
import sys
from time import perf_counter
from typing import Any

import numpy as np

from sequence_agents.arena.entrants import Entrant
from sequence_agents.arena.workers.bot_process import BotLost
from sequence_agents.arena.workers.player import MOST_ROWS, Answer, Failure
from sequence_env.core.api import NOBODY, Bytes, Integers, Seeds


class BatchCalls:
    """A row fails only if it fails when it is asked about alone, so batch sizes decide no game.

    Args:
        entrant: Whose bot it is.
        player: Its `Player` or `BotProcess`.
        limit: The seconds allowed for a move. A batch that takes longer is asked again in parts.

    Attributes:
        wasted: The seconds so far of calls that failed, and of loading the bot again.
        fixed: The seconds so far that a `choose_batch` bot would have taken for one row a call.
    """

    def __init__(self, entrant: Entrant, player: Any, limit: float) -> None:
        self._entrant, self._player, self._limit = entrant, player, limit
        self._most_rows, self._quickest, self._has_warned = MOST_ROWS, math.inf, False
        self.wasted = self.fixed = 0.0

    def choose(self, views: Bytes, seeds: Seeds, deals: Integers) -> Answer:
        """As `Player.choose_together`, but with each failure at its own row."""
        rows, count, began = (views, seeds, deals), len(views), perf_counter()
        if count > self._most_rows:
            return self._in_parts(self._most_rows, *rows)
        try:
            answer: Answer = self._player.choose_together(*rows)
        except BotLost as lost:
            self.wasted += perf_counter() - began
            if lost.row == NOBODY and count > 1 and not self._entrant.is_built_in:
                # It died while another bot moved, which costs it the next game that it has.
                rest = self._in_parts(count // 2, views[1:], seeds[1:], deals[1:])
                return _joined([_failed(lost.failure), rest])
            failure, size = lost.failure, 1  # Halves would lose the process again and again.
        else:
            if not answer.failures:
                self._learn(count, answer.seconds)
                return answer
            self.wasted += answer.seconds
            failure, size = answer.failures[NOBODY], -(-count // 2)
        if count == 1:
            return _failed(failure)
        answer = self._in_parts(size, *rows)
        if not answer.failures:
            self._shrink(count, failure)
        return answer

    def _in_parts(self, size: int, *rows: Any) -> Answer:
        firsts = range(0, len(rows[0]), size)
        return _joined([self.choose(*(column[i : i + size] for column in rows)) for i in firsts])

    def _learn(self, count: int, seconds: float) -> None:
        if self._player.takes_floats:
            self._quickest = min(self._quickest, seconds)
            self.fixed += self._quickest
        if count == self._most_rows and seconds < self._limit / 4 < math.inf:
            self._most_rows = min(2 * count, MOST_ROWS)

    def _shrink(self, count: int, failure: Failure) -> None:
        """No row was to blame, so the batch was too large, unless this was a single mishap."""
        if failure.kind == "timeout" or self._has_warned:
            self._most_rows = min(self._most_rows, count // 2)
            return
        self._has_warned = True
        print(
            f"Asked about {count} games at once, {self._entrant.name} {failure.message}\n"
            f"{failure.traceback}None fails alone. If this recurs, its batches get smaller.",
            file=sys.stderr,
        )


def _failed(failure: Failure) -> Answer:
    return Answer([NOBODY], {0: failure}, 0.0)


def _joined(parts: list[Answer]) -> Answer:
    failures: dict[int, Failure] = {}
    first = 0
    for part in parts:
        failures |= {first + row: failure for row, failure in part.failures.items()}
        first += len(part.actions)
    actions = np.concatenate([part.actions for part in parts])
    return Answer(actions, failures, sum(part.seconds for part in parts))
