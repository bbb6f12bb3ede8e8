"""What a bot thinks of a position."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from sequence_env import Move, View


@dataclass(frozen=True)
class Analysis:
    """A bot's opinion, from the view of the seat to move.

    Attributes:
        values: Of every legal move. Higher is better, and all moves that win at once are equal.
        win_chance: The team's expected score, from 0 to 1. A draw counts 1 / teams.
        unit: Of the values: "chance" for the expected score after the move, "log_probability"
            for a policy's, or "points" for a scale of the bot's own.
    """

    values: dict[Move, float]
    win_chance: float
    unit: str = "points"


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
