"""The mean loss a move and its interval, from sums that take no more room with more games."""

import math
from collections.abc import Sequence


class Losses:
    """What some moves cost, in chance to win.

    Attributes:
        games: How many games had such a move.
        moves: How many there were.
        total: The sum of their losses, each from 0 to 1.
    """

    def __init__(self) -> None:
        self.games, self.moves, self.total = 0, 0, 0.0
        self._total_squares = self._products = self._move_squares = 0.0  # over games

    def add_game(self, losses: Sequence[float]) -> None:
        """Count one more game.

        Args:
            losses: Of each such move in it. There is at least one.
        """
        total, moves = math.fsum(losses), len(losses)
        self.games, self.moves, self.total = self.games + 1, self.moves + moves, self.total + total
        self._total_squares += total**2
        self._products += total * moves
        self._move_squares += moves**2

    @property
    def mean(self) -> float:
        """The loss a move."""
        return self.total / self.moves

    @property
    def ci95(self) -> tuple[float, float] | None:
        """The mean's 95% interval; `None` after a single game.

        It takes games as independent, and not moves: a threat that is overlooked for five turns
        is one mistake.
        """
        from scipy.special import stdtrit

        if self.games < 2:
            return None
        mean = self.mean
        squares = self._total_squares - 2 * mean * self._products + mean**2 * self._move_squares
        error = math.sqrt(max(squares, 0) * self.games / (self.games - 1)) / self.moves
        margin = float(stdtrit(self.games - 1, 0.975)) * error
        return max(mean - margin, 0.0), min(mean + margin, 1.0)
