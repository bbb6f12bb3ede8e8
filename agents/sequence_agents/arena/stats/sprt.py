"""A sequential test between two bots: the generalised SPRT, with the deal as the sample."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sequence_agents.arena.stats.histogram import Histogram
from sequence_agents.arena.stats.intervals import likelihood_loss
from sequence_agents.arena.stats.ratings import expected_score
from sequence_env.errors import InputError

Decision = Literal["H0", "H1", "undecided"]
DEALS_BETWEEN_LOOKS = 5
_LARGEST_ELO = 2000


@dataclass(frozen=True)
class Sprt:
    """A sequential test: is the first bot `elo1` stronger than the second, or only `elo0`?

    Attributes:
        elo0: The first bot's lead, in Elo, under the hypothesis H0.
        elo1: Its lead under H1. Near an even score, 7 Elo are one point of score.
        alpha: The chance of accepting H1 when H0 holds.
        beta: The chance of accepting H0 when H1 holds.

    Raises:
        InputError: `elo0` is not below `elo1`, either is beyond 2000, or a chance is not between
            0 and 0.5.

    Example:
        >>> [round(bound, 2) for bound in Sprt(elo0=0, elo1=7).bounds]
        [-2.94, 2.94]
    """

    elo0: float = 0.0
    elo1: float = 20.0
    alpha: float = 0.05
    beta: float = 0.05

    def __post_init__(self) -> None:
        if not -_LARGEST_ELO <= self.elo0 < self.elo1 <= _LARGEST_ELO:
            raise InputError(
                f"elo0 must be below elo1, and both within {_LARGEST_ELO} of 0; "
                f"they are {self.elo0:g} and {self.elo1:g}"
            )
        for name, chance in (("alpha", self.alpha), ("beta", self.beta)):
            if not 0 < chance < 0.5:
                raise InputError(f"{name} must lie between 0 and 0.5, not {chance:g}")

    @property
    def bounds(self) -> tuple[float, float]:
        """Wald's limits for the log-likelihood ratio: H0 is accepted below, and H1 above."""
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)


class SequentialTest:
    """It looks after fixed numbers of deals, so how they arrive changes nothing."""

    def __init__(self, settings: Sprt, teams: int, *, adjusted: bool = False) -> None:
        self.settings = settings
        self._means = expected_score(settings.elo0, teams), expected_score(settings.elo1, teams)
        self._seen: Histogram | Counter[float] = Histogram() if adjusted else Counter()
        self.deals = 0
        self.decision: Decision = "undecided"
        self.llr = 0.0

    def feed(self, scores: Sequence[float]) -> int:
        """Take deals' scores in order until the test decides. Returns how many it took."""
        lower, upper = self.settings.bounds
        taken = 0
        while taken < len(scores) and self.decision == "undecided":
            block = scores[taken : taken + DEALS_BETWEEN_LOOKS - self.deals % DEALS_BETWEEN_LOOKS]
            self._seen.update(block)
            taken, self.deals = taken + len(block), self.deals + len(block)
            if self.deals % DEALS_BETWEEN_LOOKS == 0:
                counts = self._seen if isinstance(self._seen, Counter) else self._seen.counts()
                null, alternative = (likelihood_loss(counts, mean) for mean in self._means)
                self.llr = null - alternative
                if not lower < self.llr < upper:
                    self.decision = "H1" if self.llr >= upper else "H0"
        return taken
