"""The training loop: play, learn, and now and then take a score."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from sequence_agents.arena.stats.intervals import interval, mean_score
from sequence_agents.network.inference import Tensors
from sequence_agents.network.weights import NotFinite
from sequence_agents.training.checkpoint import Checkpoint
from sequence_agents.training.learner import latest_player, load_company, make_learner
from sequence_agents.training.named_code import NamedCode
from sequence_env.support.seeds import derive_seed


def updates(state: Checkpoint, code: NamedCode) -> Iterator[Checkpoint]:
    """Train until the run is finished, in memory, and yield each new state, fit to be saved.

    The first comes before any learning, once all that the run needs has been loaded and tried.
    Raises `NotFinite` in place of a state whose network has diverged.
    """
    settings = state.settings
    learner = make_learner(state, code)
    state = replace(state, latest=learner.weights())
    steps_a_game = _warm_up(state, code)
    if not state.history:
        state = _scored(replace(state, scored_marks=state.marks_due), code, {})
    yield state

    stopwatch = _Stopwatch()
    while not state.is_finished:
        # Every choice of an update follows from its number, so a resumed run goes on the same.
        rng = np.random.default_rng(derive_seed(settings.seed, "update", state.updates))
        past = state.league[rng.integers(len(state.league))] if state.league else None
        games = settings.games
        if settings.steps is not None:  # Games are played to their end, so the last rounds shrink.
            if state.steps and state.games:
                steps_a_game = state.steps / state.games
            games = min(games, math.ceil(max(settings.steps - state.steps, 1) / steps_a_game))

        steps, statistics = learner.update(games, past, state.progress, rng)

        weights = learner.weights()
        _check_finite(statistics, weights, state.latest)
        state = replace(
            stopwatch.charged(state),
            latest=weights,
            optimizer=learner.optimizer_state(),
            updates=state.updates + 1,
            games=state.games + games,
            steps=state.steps + steps,
        )
        if state.marks_due > state.scored_marks:
            state = _scored(replace(state, scored_marks=state.marks_due), code, statistics)
            if settings.league_size and not settings.opponent:
                state = replace(state, league=[*state.league, weights][-settings.league_size :])
            state = stopwatch.charged(state)
        yield state


def _warm_up(state: Checkpoint, code: NamedCode) -> float:
    """Compile on a throwaway learner, off the run's clock. Returns its steps for each game."""
    steps = 0
    with contextlib.suppress(NotFinite):  # The run itself will find that out, and keep its files.
        learner = make_learner(state, code)
        for progress in (0, 0.999) if state.settings.teacher else (0,):  # what follows it, too
            steps, _ = learner.update(2, None, progress, np.random.default_rng(0))
    return max(steps / 2, 1)


def _scored(state: Checkpoint, code: NamedCode, statistics: Mapping[str, float]) -> Checkpoint:
    """The state with a score for its latest weights, which are its best if none scored higher."""
    settings = state.settings
    company = load_company(state, code, settings.opponent or "greedy")
    rng = np.random.default_rng(derive_seed(settings.seed, "evaluation"))
    deals = company.score(latest_player(state, code), state.rules, settings.evaluation_games, rng)
    low, high = interval(deals)
    row = {"steps": state.steps, "seconds": round(state.seconds, 2), "score": mean_score(deals)}
    row |= {"ci95_low": low, "ci95_high": high}
    row |= {name: value for name, value in statistics.items() if math.isfinite(value)}
    state = replace(state, history=[*state.history, row])
    return replace(state, best=state.latest) if state.best_row is row else state


def _check_finite(statistics: Mapping[str, float], weights: Tensors, before: Tensors) -> None:
    if not all(math.isfinite(value) for name, value in statistics.items() if "loss" in name):
        raise NotFinite("the loss is not finite")
    for name, array in weights.items():  # A module may keep infinities on purpose, in a mask say.
        if not (np.isfinite(array).all() or np.array_equal(array, before[name])):
            raise NotFinite(f"{name} is not finite")


class _Stopwatch:
    def __init__(self) -> None:
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def charged(self, state: Checkpoint) -> Checkpoint:
        """The state, with the time since the last call added."""
        wall, cpu = self._wall, self._cpu
        self._wall, self._cpu = time.perf_counter(), time.process_time()
        return replace(
            state,
            seconds=state.seconds + self._wall - wall,
            cpu_seconds=state.cpu_seconds + self._cpu - cpu,
        )
