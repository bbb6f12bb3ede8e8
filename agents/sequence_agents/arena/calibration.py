"""Checking the statistics on simulated deals whose truth is known.

`python -m sequence_agents.arena.calibration` prints the tables of docs/arena.md.
"""

import argparse
import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.stats.intervals import interval
from sequence_agents.arena.stats.ratings import Pairing, expected_score, rate
from sequence_agents.arena.stats.sprt import SequentialTest, Sprt
from sequence_env.errors import InputError


class Duel(NamedTuple):
    """A bot's true score in a match, and how alike the games of one deal are."""

    score: float
    luck: float = 0.0  # the chance that the cards alone decide a deal, so that it scores par
    sweep: float = 0.0  # the chance, otherwise, that all its games go the same way
    teams: int = 2

    def chances(self) -> NDArray[np.float64]:
        """Of a deal with 0, 1, ... wins."""
        from scipy.stats import binom

        contested = (self.score - self.luck / self.teams) / (1 - self.luck)
        if not 0 <= contested <= 1:
            raise InputError(f"no bot can score {self.score} with so much luck")
        chances = (1 - self.sweep) * binom.pmf(range(self.teams + 1), self.teams, contested)
        chances[[0, -1]] += self.sweep * np.array([1 - contested, contested])
        chances *= 1 - self.luck
        chances[1] += self.luck
        return np.asarray(chances)


def coverage(duel: Duel, deals: int, trials: int, seed: int = 0) -> float:
    """How often the 95% interval holds the true score."""
    samples = np.random.default_rng(seed).multinomial(deals, duel.chances(), trials).tolist()
    limits = (_interval(tuple(sample)) for sample in samples)
    return sum(low <= duel.score <= high for low, high in limits) / trials


def rating_coverage(elos: list[float], teams: int, deals: int, trials: int, seed: int = 0) -> float:
    """How often a rating's 95% interval holds the truth. The first bot is the anchor."""
    generator = np.random.default_rng(seed)
    chances = {
        (a, b): Duel(expected_score(elos[a] - elos[b], teams), teams=teams).chances()
        for a, b in itertools.combinations(range(len(elos)), 2)
    }
    held = 0
    for _ in range(trials):
        pairings = []
        for (a, b), wins in chances.items():
            sample = generator.multinomial(deals, wins)
            score = float(sample @ np.arange(teams + 1)) / (deals * teams)
            pairings.append(Pairing(a, b, score, *_interval(tuple(sample.tolist()))))
        ratings = zip(elos[1:], rate(pairings, deals * teams, teams, anchor=0)[1:], strict=True)
        held += sum(low <= elo - elos[0] <= high for elo, (_, low, high) in ratings)
    return held / (trials * (len(elos) - 1))


def sprt_outcomes(sprt: Sprt, duel: Duel, trials: int, seed: int = 0) -> tuple[float, float]:
    """How often the test accepts H1, and its mean number of games."""
    generator, chances = np.random.default_rng(seed), duel.chances()
    accepted = deals = 0
    for _ in range(trials):
        test = SequentialTest(sprt, duel.teams)
        while test.decision == "undecided":
            test.feed((generator.choice(duel.teams + 1, 500, p=chances) / duel.teams).tolist())
        accepted, deals = accepted + (test.decision == "H1"), deals + test.deals
    return accepted / trials, deals * duel.teams / trials


@lru_cache(maxsize=1 << 16)
def _interval(sample: tuple[int, ...]) -> tuple[float, float]:
    return interval({wins / (len(sample) - 1): deals for wins, deals in enumerate(sample) if deals})


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate the arena's intervals and its SPRT.")
    parser.add_argument("--trials", type=int, default=2000, help="five times as many for scores")
    trials = parser.parse_args().trials
    sizes = (10, 100, 1000)
    print(f"Coverage of a score's interval, with {sizes} deals")
    for duel in (
        Duel(0.5),
        Duel(0.55, luck=0.5),
        Duel(0.6, sweep=1.0),
        Duel(0.9),
        Duel(0.995),
        Duel(0.4, luck=0.3, teams=3),
    ):
        print(duel, *(f"{coverage(duel, deals, 5 * trials):.1%}" for deals in sizes))
    print(f"Coverage of a rating's interval, with {sizes} deals a match")
    for elos, teams in (([0.0, 30, 100, -700], 2), ([0.0, 50, 120], 3)):
        shares = (rating_coverage(elos, teams, deals, trials // 4) for deals in sizes)
        print(elos, f"{teams} teams", *(f"{share:.1%}" for share in shares))
    print("The SPRT's wrong decisions, and its mean games")
    for sprt, luck, teams in ((Sprt(), 0.3, 2), (Sprt(0, 100), 0.3, 2), (Sprt(0, 50), 0.0, 3)):
        for elo in (sprt.elo0, sprt.elo1):
            duel = Duel(expected_score(elo, teams), luck, teams=teams)
            accepted, games = sprt_outcomes(sprt, duel, trials)
            wrong = accepted if elo == sprt.elo0 else 1 - accepted
            print(sprt, f"{teams} teams, true Elo {elo:g}: {wrong:.1%}, {games:,.0f} games")


if __name__ == "__main__":
    main()
