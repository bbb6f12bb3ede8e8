"""Finished games, in the compact form that travels between processes and rests in the journal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.plan import Fixture, Terms
from sequence_env import Game, Rules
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
ACTION, LUCK = np.dtype("<i2"), np.dtype("<f4")
SAMPLE_GAMES = 64  # A fixture's first always keep their moves, so that its bots can be checked.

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
    """A piece of a fixture: games with consecutive numbers."""

    first: int
    packed_outcomes: bytes
    packed_actions: bytes  # game after game; empty if they are not kept
    faults: list[Fault]
    thinking: list[float]  # seconds, by member
    moves: list[int]  # by member
    seconds: float  # of work, by which later pieces are sized
    packed_luck: bytes = b""  # each team's in each game, if it is to be taken out

    @property
    def outcomes(self) -> NDArray[np.void]:
        return np.frombuffer(self.packed_outcomes, OUTCOME)

    @property
    def actions(self) -> NDArray[np.int16]:
        return np.frombuffer(self.packed_actions, ACTION)

    @property
    def games(self) -> range:
        return range(self.first, self.first + len(self.packed_outcomes) // OUTCOME.itemsize)

    @property
    def actions_by_game(self) -> list[NDArray[np.int16]]:
        return np.split(self.actions, np.cumsum(self.outcomes["moves"][:-1], dtype=np.int64))

    @property
    def lengths(self) -> list[int | None]:
        """Each game's moves; None where a time-out ended it, as that need not happen again."""
        late = {fault.game for fault in self.faults if fault.kind == "timeout"}
        lengths = zip(self.games, self.outcomes["moves"].tolist(), strict=True)
        return [None if game in late else moves for game, moves in lengths]

    def part(self, games: range) -> Played:
        """Some of its games, with their outcomes and actions alone."""
        start, stop = games.start - self.first, games.stop - self.first
        ends = np.concatenate([[0], np.cumsum(self.outcomes["moves"], dtype=np.int64)])
        outcomes, actions = self.outcomes[start:stop], self.actions[ends[start] : ends[stop]]
        return Played(games.start, outcomes.tobytes(), actions.tobytes(), [], [], [], 0.0)

    def with_luck(self, terms: Terms, fixture: Fixture) -> Played:
        if terms.luck is None:
            return self
        lengths = self.outcomes["moves"].astype(np.int64)
        luck = terms.luck.measure(fixture.deal_seeds(self.games), self.actions, lengths)
        return self._replace(packed_luck=luck.astype(LUCK).tobytes())

    def rebuild(self, rules: Rules, fixture: Fixture, only: int | None = None) -> Iterator[Game]:
        """Each game, or the one numbered `only`, replayed from its deal and its moves."""
        games = zip(self.games, self.actions_by_game, self.outcomes["forfeiter"], strict=True)
        for number, actions, seat in games:
            if only in (None, number):
                game = Game(rules, fixture.deal_seed(number))
                for action in actions.tolist():
                    game.play(action)
                if seat != NOBODY:
                    game.forfeit(int(seat))
                yield game
