"""Finished games, in the compact form that travels between processes and rests in the journal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.plan import Plan
from sequence_env import Game
from sequence_env.core.api import NOBODY

OUTCOME = np.dtype(
    [
        ("winner", "i1"),  # a team, or NOBODY
        ("forfeiter", "i1"),  # a seat, or NOBODY
        ("truncated", "?"),
        ("starter", "i1"),  # the seat that moved first
        ("turns", "<u4"),
        ("moves", "<u4"),
    ]
)
ACTION = np.dtype("<i2")
POLL_SECONDS = 0.2  # how long a pool waits for games before it says that there are none

FaultKind = Literal["error", "illegal", "timeout", "crash"]


class Fault(NamedTuple):
    """Why a seat forfeited a game."""

    game: int
    seat: int
    kind: FaultKind
    cause: str  # the same for all faults that need only one report
    message: str
    traceback: str


class Played(NamedTuple):
    """Games with consecutive numbers, all of one fixture."""

    first: int
    packed_outcomes: bytes
    packed_actions: bytes  # game after game; empty unless the plan keeps moves
    faults: list[Fault]
    thinking: list[float]  # seconds, by entrant
    moves: list[int]  # by entrant
    seconds: float  # of work, by which later pieces are sized
    packed_luck: bytes = b""  # from `Plan.measure_luck`, if the plan has a value to judge luck by

    @property
    def outcomes(self) -> NDArray[np.void]:
        return np.frombuffer(self.packed_outcomes, OUTCOME)

    @property
    def actions(self) -> NDArray[np.int16]:
        return np.frombuffer(self.packed_actions, ACTION)

    @property
    def games(self) -> range:
        return range(self.first, self.first + len(self.packed_outcomes) // OUTCOME.itemsize)

    def rebuild(self, plan: Plan, only: int | None = None) -> Iterator[Game]:
        """Each game, or the one numbered `only`, replayed from its deal and its moves."""
        outcomes = self.outcomes
        actions = np.split(self.actions, np.cumsum(outcomes["moves"][:-1], dtype=np.int64))
        for number, moves, seat in zip(self.games, actions, outcomes["forfeiter"], strict=True):
            if only in (None, number):
                game = Game(plan.rules, plan.deal_seed(number))
                for action in moves.tolist():
                    game.play(action)
                if seat != NOBODY:
                    game.forfeit(int(seat))
                yield game


def join(parts: Sequence[Played]) -> Played:
    """Consecutive parts as one."""
    return Played(
        parts[0].first,
        b"".join(part.packed_outcomes for part in parts),
        b"".join(part.packed_actions for part in parts),
        [fault for part in parts for fault in part.faults],
        [sum(column) for column in zip(*(part.thinking for part in parts), strict=True)],
        [sum(column) for column in zip(*(part.moves for part in parts), strict=True)],
        sum(part.seconds for part in parts),
        b"".join(part.packed_luck for part in parts),
    )
