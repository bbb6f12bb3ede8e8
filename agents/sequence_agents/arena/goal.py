"""When a tournament has played enough."""

import math
from dataclasses import dataclass
from numbers import Real

from sequence_agents.arena.stats.sprt import Sprt
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_count

GAMES, SPRT_GAMES, MOST_GAMES = 1000, 1_000_000, 10**12
_FINEST_PRECISION = 0.001


@dataclass(frozen=True)
class Goal:
    """Play ends with whichever of these is reached first."""

    games: int | None = None  # in each fixture
    precision: float | None = None  # in points of score
    minutes: float | None = None
    sprt: Sprt | None = None

    @property
    def is_fixed(self) -> bool:
        """Whether the number of games is known before the first."""
        return self.precision is None and self.minutes is None and self.sprt is None

    def deals(self, rotations: int) -> int:
        """The most to play in each fixture."""
        return -(-(self.games or MOST_GAMES) // rotations)


def check_goal(
    games: int | None,
    precision: float | None = None,
    minutes: float | None = None,
    sprt: Sprt | bool | None = None,
) -> Goal:
    if not isinstance(sprt, Sprt | bool | None):
        raise TypeError(f"sprt must be True or an Sprt, not {sprt!r:.60}")
    test = Sprt() if sprt is True else sprt or None
    if games is not None and (games := check_count("games", games)) > MOST_GAMES:
        raise InputError(f"games must be at most {MOST_GAMES:,}, not {games}")
    precision, minutes = check_positive("precision", precision), check_positive("minutes", minutes)
    if precision is not None and not _FINEST_PRECISION <= precision <= 50:
        raise InputError(
            f"precision is in points of score, from {_FINEST_PRECISION} to 50, not {precision:g}"
        )
    if test and precision:
        raise InputError("choose a sequential test or a precision: each decides when to stop")
    if games is None and precision is None and minutes is None:
        games = SPRT_GAMES if test else GAMES
    return Goal(games, precision, minutes, test)


def check_positive(what: str, value: float | None) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{what} must be a number above 0, not {value!r}")
    return float(value)
