"""What a bot thinks of a position."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.appraisal import appraise
from sequence_agents.search.guide import Guide, Roots
from sequence_env import IllegalMove, Move, View
from sequence_env.core.api import Bytes, Seeds

DEALS = 512  # the most for a move's analysis, by default


@dataclass(frozen=True)
class Analysis:
    """A bot's opinion, from the view of the seat to move.

    Attributes:
        values: Of every legal move. Higher is better, and all moves that win at once are equal.
        win_chance: The team's expected score, from 0 to 1. A draw counts 1 / teams.
        unit: Of the values: "chance" for the expected score after the move, "log_probability"
            for a policy's, or "points" for a scale of the bot's own.
        errors: For values that were sampled, the standard error of each one's difference from the
            bot's own choice. A review calls no move a mistake that is within three of them.
    """

    values: dict[Move, float]
    win_chance: float
    unit: str = "points"
    errors: dict[Move, float] = field(default_factory=dict)


@runtime_checkable
class Analyst(Protocol):
    """A bot that can coach.

    One that spends time on each move may also have `compare(view, moves)`, whose analysis values
    only those moves and its own choice. A review then asks that about the move that was played.
    """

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
            seeds: uint64, one for each. A bot with a `history_length` takes their history next.

        Returns:
            Logits [n, actions], of which the largest is a move that `choose_many` would play at
            temperature 0, with minus infinity for those that it never would; and the movers'
            expected rewards [n].
        """


def analyse_by_playing(
    guide: Guide, view: View, root: Roots, moves: list[Move], best: Move, deals: int = DEALS
) -> Analysis:
    """The chances of some legal moves and of the best, from so many deals at most."""
    for move in set(moves).difference(view.legal_moves()):
        raise IllegalMove(f"{move!r} is not one of view.legal_moves()")
    ordered = list(dict.fromkeys([best, *moves]))
    measured = appraise(guide, root, np.array([move.action for move in ordered], np.int64), deals)
    chances, errors = (dict(zip(ordered, row.tolist(), strict=True)) for row in measured)
    values = {move: chances[move] for move in [*moves, best]}
    return Analysis(values, max(values.values()), "chance", errors)
