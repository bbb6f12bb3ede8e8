"""What a bot thinks of a position."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.appraisal import appraise
from sequence_agents.search.guide import Guide
from sequence_env import Move, View
from sequence_env.core.api import Bytes, Seeds


@dataclass(frozen=True)
class Analysis:
    """A bot's opinion, from the view of the seat to move.

    Attributes:
        values: Of every legal move. Higher is better, and all moves that win at once are equal.
        win_chance: The team's expected score, from 0 to 1. A draw counts 1 / teams.
        unit: Of the values: "chance" for the expected score after the move, "log_probability"
            for a policy's, or "points" for a scale of the bot's own.
        errors: For values that were sampled, the standard error of each one's difference from the
            best. A review calls no move a mistake that is within three of them.
    """

    values: dict[Move, float]
    win_chance: float
    unit: str = "points"
    errors: dict[Move, float] = field(default_factory=dict)


@runtime_checkable
class Analyst(Protocol):
    """A bot that can coach."""

    def analyse(self, view: View) -> Analysis:
        """Value every legal move.

        Args:
            view: Of the seat to move.

        Returns:
            The same for the same bot and view. It has no effect on the bot's later moves.
        """


@runtime_checkable
class Evaluator(Protocol):
    """A built-in bot that values the moves of many positions at once, as a teacher does."""

    def evaluate_many(self, views: Bytes, seeds: Seeds) -> tuple[Floats, Floats]:
        """Nothing is checked.

        Args:
            views: Rows of `Batch.views()`, of games that are running.
            seeds: uint64, one for each.

        Returns:
            Logits [n, actions], of which the largest is a move that `choose_many` would play at
            temperature 0, with minus infinity for those that it never would; and the movers'
            expected rewards [n].
        """


def analyse_by_playing(guide: Guide, view: View, best: int, seed: int, deals: int) -> Analysis:
    """Chances from at most so many deals for each move, with the action `best` on top."""
    moves = view.legal_moves()
    actions = np.array([move.action for move in moves], np.int64)
    order = np.argsort(actions != best, kind="stable")
    measured = np.array(appraise(guide, view.packed, seed, actions[order], deals))
    chances, errors = (
        dict(zip(moves, row, strict=True)) for row in measured[:, order.argsort()].tolist()
    )
    return Analysis(chances, max(chances.values()), "chance", errors)
