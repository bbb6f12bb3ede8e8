"""Who sits at the learner's tables, and playing whole games there."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sequence_agents.network.kernels.layers import Floats
from sequence_env import Batch, Rules
from sequence_env.adapters.pool import read_pool
from sequence_env.core.api import NOBODY, WIN, Integers, Seeds, points
from sequence_env.errors import InputError
from sequence_env.players import Player, Positions, Table

LEARNER, PARTNER, FIRST_OPPONENT = range(3)  # who may have a seat
_DEALS_AT_ONCE = 1024


class Guest(Player):
    """A bot whose fault stops the run, because a forfeit would pay the learner for nothing."""

    def __init__(self, title: str, player: Player) -> None:
        self.title, self.player = title, player
        self.is_plain, self.history_length = player.is_plain, player.history_length

    def act(self, games: Positions, slots: Integers, seeds: Seeds) -> Integers:
        return self.ask(self.player.act, games, slots, seeds)

    def ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call the bot's code."""
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.title} failed: {type(error).__name__}: {error}") from error


@dataclass(frozen=True)
class Company:
    """The bots at the learner's tables. With no opponents it plays itself."""

    opponents: Sequence[Player] = ()
    chances: Any = None  # of each opponent
    partner: Player | None = None

    @classmethod
    def load(cls, find: Callable[[str], Player], opponent: Any, partner: str | None) -> "Company":
        """From the names in the settings."""
        names, chances = read_pool(opponent) if opponent else ([], None)
        opponents = [Guest(f"the opponent {name}", find(name)) for name in names]
        return cls(
            opponents, chances, Guest(f"the partner {partner}", find(partner)) if partner else None
        )

    def play(self, learner: Player, rules: Rules, games: int, rng: np.random.Generator) -> Floats:
        """Play new games to their end, and give their rewards."""
        rivals = np.full(games, LEARNER)
        if self.opponents:
            rivals = FIRST_OPPONENT + rng.choice(len(self.opponents), games, p=self.chances)
        own = rng.integers(rules.teams, size=games)
        deals = rng.integers(1 << 63, size=games)
        return self._play_out(learner, rules, deals, own, rivals, rng).rewards

    def score(
        self, learner: Player, rules: Rules, games: int, rng: np.random.Generator
    ) -> Counter[float]:
        """How many deals gave it each score. As in a match, it plays each team of each deal."""
        teams, scores = rules.teams, Counter[float]()
        count = -(-games // teams)
        for first in range(0, count, _DEALS_AT_ONCE):
            deals = np.arange(first, min(first + _DEALS_AT_ONCE, count))
            rivals = FIRST_OPPONENT + np.searchsorted(self.chances.cumsum(), (deals + 0.5) / count)
            own = np.tile(np.arange(teams), len(deals))
            seeds = rng.integers(1 << 63, size=len(deals)).repeat(teams)
            batch = self._play_out(learner, rules, seeds, own, rivals.repeat(teams), rng)
            earned = points(teams, own, batch.winner, NOBODY).reshape(-1, teams)
            scores.update((earned.sum(axis=1) / (WIN * teams)).tolist())
        return scores

    def _play_out(
        self,
        learner: Player,
        rules: Rules,
        deals: Integers,
        own: Integers,
        rivals: Integers,
        rng: np.random.Generator,
    ) -> Batch:
        """For each game: its seed, the learner's team, and who plays the other teams."""
        laps, team_of = np.divmod(np.arange(rules.players), rules.teams)
        seating = np.where(team_of == own[:, None], LEARNER, rivals[:, None])
        if self.partner:  # The learner keeps one seat of each of its teams.
            kept = rng.integers(laps[-1] + 1, size=(len(own), 1))
            seating[(seating == LEARNER) & (laps != kept)] = PARTNER
        players = [learner, self.partner or learner, *self.opponents]
        history = max(player.history_length for player in players)
        batch = Batch(rules, len(deals), autoreset=False, history=history)
        batch.deal(deals)
        Table(batch).play_out(seating, players, rng.integers(1 << 63, size=len(own), dtype="u8"))
        return batch
