"""What a bot thinks of a position."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from sequence_env import Move, View


@dataclass(frozen=True)
class Analysis:
    """From the view of the seat to move."""

    values: dict[Move, float]  # of every legal move; higher is better, on the bot's own scale
    win_chance: float  # the team's expected score, from 0 to 1; a draw counts 1 / teams


@runtime_checkable
class Analyst(Protocol):
    def analyse(self, view: View) -> Analysis:
        """The same for the same view, and with no effect on the bot's later moves."""
