"""Finished games, in the compact form that travels between processes and rests in the journal."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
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
REPORT_SECONDS = 0.1  # how long finished games may wait before they are passed on
POLL_SECONDS = 0.2  # how long a pool waits for games before it says that there are none

FaultKind = Literal["error", "illegal", "timeout", "crash"]


class Fault(NamedTuple):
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


def pack_outcome(game: Game, starter: int, moves: int) -> bytes:
    winner, forfeiter = (NOBODY if who is None else who for who in (game.winner, game.forfeiter))
    outcome = (winner, forfeiter, game.truncated, starter, game.turns, moves)
    return np.array(outcome, OUTCOME).tobytes()


def join(parts: Sequence[Played]) -> Played:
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


def gather(parts: Iterable[Played | None]) -> Iterator[Played]:
    """Join quick games into larger parts. `None` says that nothing is coming for now."""
    waiting: list[Played] = []
    seconds = 0.0
    for part in parts:
        if part is not None:
            waiting.append(part)
            seconds += part.seconds
        if waiting and (part is None or seconds >= REPORT_SECONDS):
            yield join(waiting)
            waiting, seconds = [], 0.0
    if waiting:
        yield join(waiting)


def bot_frames(frames: traceback.StackSummary) -> traceback.StackSummary:
    """What lies below the arena's last call."""
    here = str(Path(__file__).parent)
    ours = [depth for depth, frame in enumerate(frames) if frame.filename.startswith(here)]
    return traceback.StackSummary.from_list(frames[ours[-1] + 1 if ours else 0 :])
