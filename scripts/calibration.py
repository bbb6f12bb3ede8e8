"""Checking the statistics on simulated deals whose truth is known.

`python scripts/calibration.py` prints the tables of docs/statistics.md.
"""

import argparse
import itertools
import math
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequence_agents.arena.luck import find_luck
from sequence_agents.arena.stats.histogram import Histogram
from sequence_agents.arena.stats.intervals import Counts, interval, mean_score
from sequence_agents.arena.stats.precision import FIRST_LOOK, next_look, reach
from sequence_agents.arena.stats.ratings import ELO, Pairing, expected_score, rate
from sequence_agents.arena.stats.sprt import SequentialTest, Sprt
from sequence_agents.arena.tournament import evaluate
from sequence_env import Rules, load_rules
from sequence_env.errors import InputError
from sequence_env.record import load_games

_SIZES = (10, 100, 1000)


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

    def deals(self, generator: np.random.Generator, count: int) -> list[float]:
        """The scores of so many deals."""
        wins = generator.choice(self.teams + 1, count, p=self.chances())
        return list((wins / self.teams).tolist())


class Judged(NamedTuple):
    """A match whose scores have the luck taken out, by a value that takes the bots for equals.

    A game is won if the bot's lead, the cards and the rest, all normal, add up to more than 0.
    """

    score: float
    cards: float = 0.8  # their share of the variance
    error: float = 0.1  # the value's own, which has mean zero and heavy tails
    forfeits: float = 0.0  # the share of games that the bot throws away, whatever its cards
    teams: int = 2

    def deals(self, generator: np.random.Generator, count: int) -> list[float]:
        """The adjusted scores of so many deals."""
        from scipy.special import ndtr, ndtri

        shape, spread = (count, self.teams), math.sqrt(1 - self.cards)
        cards = math.sqrt(self.cards) * generator.normal(size=shape)
        lead = ndtri(self.score / (1 - self.forfeits))
        won = lead + cards + spread * generator.normal(size=shape) > 0
        won &= generator.random(shape) >= self.forfeits
        luck = ndtr((ndtri(1 / self.teams) + cards) / spread) - 1 / self.teams
        luck += self.error * generator.laplace(scale=math.sqrt(0.5), size=shape)
        return list((won - luck).mean(axis=1).tolist())


class Sampled(NamedTuple):
    """The adjusted scores of a match that was played, taken as all the deals that there are."""

    scores: NDArray[np.float64]
    teams: int = 2

    @classmethod
    def play(cls, bots: list[str], rules: Rules, games: int) -> "Sampled":
        """From the match's records, and so by another road than the arena's own counts."""
        with tempfile.TemporaryDirectory() as folder:
            evaluate(bots, rules, games=games, workers=0, records=Path(folder, "games.jsonl"))
            played = load_games(Path(folder, "games.jsonl"))
        luck = find_luck(rules).measure(
            np.array([game.seed for game in played], np.uint64),
            np.array([move.action for game in played for _, move in game.history], np.int16),
            np.array([len(game.history) for game in played]),
        )
        own = [(number, number % rules.teams) for number in range(len(played))]
        scores = [played[number].scores[team] - luck[number, team] for number, team in own]
        return cls(np.reshape(scores, (-1, rules.teams)).mean(axis=1), rules.teams)

    @property
    def score(self) -> float:
        return float(self.scores.mean())

    def deals(self, generator: np.random.Generator, count: int) -> list[float]:
        return list(generator.choice(self.scores, count).tolist())


Source = Duel | Judged | Sampled


def coverage(duel: Source, deals: int, trials: int, seed: int = 0) -> float:
    """How often the 95% interval holds the true score."""
    generator = np.random.default_rng(seed)
    if isinstance(duel, Duel):
        samples = generator.multinomial(deals, duel.chances(), trials).tolist()
        limits = [_interval(tuple(sample)) for sample in samples]
    else:
        limits = [interval(_counts(duel, duel.deals(generator, deals))) for _ in range(trials)]
    return sum(low <= duel.score <= high for low, high in limits) / trials


def precision_coverage(duel: Source, points: float, trials: int, seed: int = 0) -> float:
    """How often the interval holds the true score, when play ends as soon as it is that narrow."""
    generator, held = np.random.default_rng(seed), 0
    for _ in range(trials):
        scores: list[float] = []
        wanted = FIRST_LOOK
        while len(scores) < wanted:
            scores += duel.deals(generator, wanted - len(scores))
            counts = _counts(duel, scores)
            low, high = interval(counts)
            wanted = next_look(wanted, reach(mean_score(counts), (low, high)), points / 100)
        held += low <= duel.score <= high
    return held / trials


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


def league_coverage(
    elos: list[float], deals: int, trials: int, seed: int = 0, *, linked: bool = True
) -> float:
    """As `rating_coverage`, with every match on the same deals, and as alike as they can be.

    Each bot has one form for each game, and beats all whose form is lower. Without `linked`, the
    matches are rated as if they were independent.
    """
    generator, held = np.random.default_rng(seed), 0
    pairs = list(itertools.combinations(range(len(elos)), 2))
    for _ in range(trials):
        form = np.array(elos) / ELO + generator.gumbel(size=(deals, 2, len(elos)))
        wins = np.array([(form[..., a] > form[..., b]).sum(axis=1) for a, b in pairs])
        pairings = [
            Pairing(a, b, row.mean() / 2, *_interval(tuple(np.bincount(row, minlength=3).tolist())))
            for (a, b), row in zip(pairs, wins, strict=True)
        ]
        deviations = (wins - wins.mean(axis=1, keepdims=True)) / 2 if linked else None
        ratings = zip(elos[1:], rate(pairings, 2 * deals, 2, 0, deviations)[1:], strict=True)
        held += sum(low <= elo - elos[0] <= high for elo, (_, low, high) in ratings)
    return held / (trials * (len(elos) - 1))


def sprt_outcomes(sprt: Sprt, duel: Source, trials: int, seed: int = 0) -> tuple[float, float]:
    """How often the test accepts H1, and its mean number of games."""
    generator = np.random.default_rng(seed)
    accepted = deals = 0
    for _ in range(trials):
        test = SequentialTest(sprt, duel.teams, adjusted=not isinstance(duel, Duel))
        while test.decision == "undecided":
            test.feed(duel.deals(generator, 500))
        accepted, deals = accepted + (test.decision == "H1"), deals + test.deals
    return accepted / trials, deals * duel.teams / trials


def _counts(duel: Source, scores: list[float]) -> Counts:
    if isinstance(duel, Duel):
        return Counter(scores)
    histogram = Histogram()
    histogram.update(scores)
    return histogram.counts()


@lru_cache(maxsize=1 << 16)
def _interval(sample: tuple[int, ...]) -> tuple[float, float]:
    return interval({wins / (len(sample) - 1): deals for wins, deals in enumerate(sample) if deals})


def _print_scores(trials: int) -> None:
    print(f"Coverage of a score's interval, with {_SIZES} deals")
    for duel in (
        Duel(0.5),
        Duel(0.55, luck=0.5),
        Duel(0.6, sweep=1.0),
        Duel(0.9),
        Duel(0.995),
        Duel(0.4, luck=0.3, teams=3),
    ):
        print(duel, *(f"{coverage(duel, deals, 5 * trials):.1%}" for deals in _SIZES))


def _print_ratings(trials: int) -> None:
    print(f"Coverage of a rating's interval, with {_SIZES} deals a match")
    for elos, teams in (([0.0, 30, 100, -700], 2), ([0.0, 50, 120], 3)):
        shares = (rating_coverage(elos, teams, deals, trials // 4) for deals in _SIZES)
        print(elos, f"{teams} teams", *(f"{share:.1%}" for share in shares))


def _print_league(trials: int) -> None:
    print(f"Coverage of a rating's interval in a league, with {_SIZES} deals a match")
    elos = [0.0, 10, 30, 100, -200]
    for linked in (True, False):
        shares = (league_coverage(elos, deals, trials // 4, linked=linked) for deals in _SIZES)
        print(elos, "linked" if linked else "as if independent", *(f"{s:.1%}" for s in shares))


def _print_adjusted(trials: int) -> None:
    print(f"Coverage of an adjusted score's interval, with {_SIZES} deals")
    for duel in (
        Judged(0.5),
        Judged(0.62),
        Judged(0.995),
        Judged(0.5, cards=0.98, error=0.02, forfeits=0.01),
        Judged(0.4, teams=3),
    ):
        print(duel, *(f"{coverage(duel, deals, 2 * trials):.1%}" for deals in _SIZES))


def _print_played(trials: int) -> None:
    print(f"With real adjusted scores: coverage with {_SIZES} deals; wrong decisions of Sprt()")
    for bots, variant in (
        (["ppo", "greedy"], "classic"),
        (["greedy", "random"], "classic"),
        (["ppo", "heuristic"], "kids"),
    ):
        match = Sampled.play(bots, load_rules(variant), 4 * trials)
        print(variant, *bots, *(f"{coverage(match, deals, 2 * trials):.1%}" for deals in _SIZES))
        null, alternative = (
            Sampled(match.scores - match.score + expected_score(elo, 2)) for elo in (0, 20)
        )
        wrong = sprt_outcomes(Sprt(), null, trials)[0]
        print(f"  {wrong:.1%} {1 - sprt_outcomes(Sprt(), alternative, trials)[0]:.1%}")


def _print_precision(trials: int) -> None:
    print("Coverage of the interval at which play ends, for a precision of 5 and of 2 points")
    for duel in (Duel(0.55, luck=0.5), Duel(0.95), Judged(0.55)):
        print(duel, *(f"{precision_coverage(duel, points, trials):.1%}" for points in (5, 2)))


def _print_sprt(trials: int, *, adjusted: bool = False) -> None:
    print(f"The SPRT's wrong decisions, and its mean games{', adjusted' * adjusted}")
    for sprt, luck, teams in ((Sprt(), 0.3, 2), (Sprt(0, 100), 0.3, 2), (Sprt(0, 50), 0.0, 3)):
        for elo in (sprt.elo0, sprt.elo1):
            score = expected_score(elo, teams)
            duel = Judged(score, teams=teams) if adjusted else Duel(score, luck, teams=teams)
            accepted, games = sprt_outcomes(sprt, duel, trials)
            wrong = accepted if elo == sprt.elo0 else 1 - accepted
            print(sprt, f"{teams} teams, true Elo {elo:g}: {wrong:.1%}, {games:,.0f} games")


def main() -> None:
    tables: dict[str, Callable[[int], None]] = {
        "scores": _print_scores,
        "ratings": _print_ratings,
        "sprt": _print_sprt,
        "adjusted": _print_adjusted,
        "adjusted-sprt": partial(_print_sprt, adjusted=True),
        "played": _print_played,
        "precision": _print_precision,
        "league": _print_league,
    }
    parser = argparse.ArgumentParser(description="Simulate the arena's intervals and its SPRT.")
    parser.add_argument(
        "--trials", type=int, default=2000, help="more for scores, fewer for ratings"
    )
    parser.add_argument("--only", choices=tables, action="append", help="print just this table")
    arguments = parser.parse_args()
    if arguments.trials < 4:
        parser.error("--trials must be 4 or more")
    for name in arguments.only or tables:
        tables[name](arguments.trials)


if __name__ == "__main__":
    main()
