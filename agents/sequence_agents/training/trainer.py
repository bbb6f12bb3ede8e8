"""One update after another: play games, learn from them, and now and then take a score."""

import time
from collections.abc import Iterator

import numpy as np
import torch

from sequence_agents.arena import evaluate
from sequence_agents.arena.entrants import Entrant, find_entrants
from sequence_agents.bots.ppo import PpoBot
from sequence_agents.network.weights import Weights
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.learner import Learner
from sequence_agents.training.opponents import NetworkOpponent, bot_opponent
from sequence_agents.training.selfplay import Experience, Opponent, play_games
from sequence_env import Batch
from sequence_env.support.seeds import derive_seed


def _read_clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


class Trainer:
    """Moves a `Checkpoint` on, in memory. Between two updates it is always fit to be saved."""

    def __init__(self, state: Checkpoint, yardstick: Entrant | None = None) -> None:
        """`yardstick` is the bot that the settings name, if its files have been moved."""
        self.state, self._settings, self._rules = state, state.settings, state.rules
        name = self._settings.yardstick
        self._yardstick = (yardstick or find_entrants([name])[0]).load(self._rules)
        self._bot = bot_opponent(name, self._yardstick) if self._settings.opponent else None
        torch.set_num_threads(self._settings.threads)
        self._learner = Learner(self._rules, self._settings)
        if state.latest:
            self._learner.load_weights(state.latest)
        self._learner.load_optimizer_state(state.optimizer)
        state.latest = self._learner.weights()
        self._warm_up()
        if not state.history:
            self._take_score({})

    def _warm_up(self) -> None:
        """Compile on a throwaway learner, so that the run's clock does not pay for it."""
        rng = np.random.default_rng(0)
        Learner(self._rules, self._settings).learn_from(self._play(2, rng), 0, rng)

    def updates(self) -> Iterator[None]:
        """Train until the run is finished, yielding after each update."""
        self._clocks = _read_clocks()
        while not self.state.is_finished:
            self._update()
            yield

    def _update(self) -> None:
        state, settings = self.state, self._settings
        rng = np.random.default_rng(derive_seed(settings.seed, "update", state.updates))
        experience = self._play(settings.games, rng)
        statistics = self._learner.learn_from(experience, state.progress, rng)
        state.latest = self._learner.weights()
        state.optimizer = self._learner.optimizer_state()
        state.updates += 1
        state.steps += len(experience)
        self._charge_time()
        marks = int(state.progress * settings.evaluations)
        if marks > state.scored_marks:
            state.scored_marks = marks
            self._take_score(statistics)
            self._join_league()
            self._charge_time()

    def _charge_time(self) -> None:
        before, self._clocks = self._clocks, _read_clocks()
        self.state.seconds += self._clocks[0] - before[0]
        self.state.cpu_seconds += self._clocks[1] - before[1]

    def _play(self, games: int, rng: np.random.Generator) -> Experience:
        rules, league = self._rules, self.state.league
        learner = self.state.latest_weights().network()
        opponent: Opponent = self._bot or NetworkOpponent(learner)
        share_against = 1.0 if self._bot else 0.0
        if league and not self._bot:
            past = Weights(self._settings.policy, rules, league[rng.integers(len(league))])
            opponent, share_against = NetworkOpponent(past.network()), self._settings.league_share
        # Against an opponent the learner plays one team; in the other games, every seat.
        teams = np.arange(rules.players) % rules.teams
        learns = teams == rng.integers(rules.teams, size=(games, 1))
        learns[rng.random(games) >= share_against] = True
        batch = Batch(rules, games, seed=int(rng.integers(1 << 63)), autoreset=False)
        return play_games(batch, learner, learns, opponent, self._settings.gae_lambda, rng)

    def _take_score(self, statistics: dict[str, float]) -> None:
        state = self.state
        learner = PpoBot(self._rules, weights=state.latest_weights())
        match = evaluate(
            {"the learner": learner, self._settings.yardstick: self._yardstick},
            self._rules,
            games=self._settings.evaluation_games,
            seed=derive_seed(self._settings.seed, "evaluation"),
            workers=0,
        ).matches[0]
        low, high = match.ci95
        row = {"steps": state.steps, "seconds": round(state.seconds, 2), "score": match.score}
        state.history.append(row | {"ci95_low": low, "ci95_high": high} | statistics)
        if state.best_row is state.history[-1]:
            state.best = state.latest

    def _join_league(self) -> None:
        if not self._bot and self._settings.league_size:
            members = [*self.state.league, self.state.latest]
            self.state.league = members[-self._settings.league_size :]
