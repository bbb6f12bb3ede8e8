"""Our jobs: random legal actions, in two-player classic by default, through the public API."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import sequence_env as se
from sequence_agents.bench.timing import Job
from sequence_env import sequence_v0

VECTOR_GAMES = 1024
_REPEATS = 1000  # of a call that takes microseconds


def batch(size: int, threads: int = 1, variant: str = "classic", **overrides: Any) -> Job:
    games = se.Batch(se.load_rules(variant, **overrides), size, threads=threads)
    step = games.reset()
    # Games in step with each other are easier to predict, and none of them ends. A large batch is
    # mixed by copying, since playing it apart would take minutes.
    played = games if size <= 4096 else se.Batch(games.rules, 4096)
    for _ in range(400):
        played.step(played.random_actions())
    if played is not games:
        for slot in range(played.size):
            games.fill(played.game(slot), slot)
        games.copy_slots(np.arange(size) % played.size, np.arange(size))

    def job() -> int:
        games.step(games.random_actions(), out=step)
        return size

    return job


def fill(size: int) -> Job:
    """The machine's limit: only writing as many bytes as a step's observations and masks have."""
    rules = se.load_rules("classic")
    memory = np.empty(size * (se.observation_layout(rules).size + rules.action_count), np.uint8)

    def job() -> int:
        memory.fill(1)
        return size

    return job


def aec_loop(env: Any) -> Job:
    """A game of any PettingZoo environment, in the loop that its documentation gives."""
    seeds = itertools.count()
    for agent in env.possible_agents:
        env.action_space(agent).seed(0)

    def job() -> int:
        env.reset(seed=next(seeds))
        moves = 0
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(env.action_space(agent).sample(observation["action_mask"]))
                moves += 1
        return moves

    return job


def pettingzoo() -> Job:
    return aec_loop(sequence_v0.env())


def whole_games(bot: str, *, count_moves: bool = False) -> Job:
    games = se.Batch(se.load_rules("classic"), 4096)

    def job() -> int:
        games.restart()
        games.play_out(bot)
        return int(games.turns.sum()) if count_moves else games.size

    return job


def _random_legal(masks: Any, rng: np.random.Generator) -> Any:
    """For the libraries' own vector environments, which have no `random_actions`."""
    legal = np.cumsum(masks, axis=1, dtype=np.int16)
    return (legal > (rng.random(len(legal)) * legal[:, -1])[:, None]).argmax(axis=1)


def _vector_job(step: Callable[[], int]) -> Job:
    for _ in range(30):  # into the middle of the games, where some end at each step
        step()
    return step


def gymnasium_vector(mode: str, opponent: Any = "greedy") -> Job:
    envs: Any = gymnasium.make_vec(
        "sequence_env:Sequence-v0", VECTOR_GAMES, mode, opponent=opponent
    )
    infos, rng, restarting = envs.reset(seed=0)[1], np.random.default_rng(0), 0

    def step() -> int:
        nonlocal infos, restarting
        is_sync = mode == "sync"
        actions = _random_legal(infos["action_mask"], rng) if is_sync else envs.random_actions()
        moves = VECTOR_GAMES - restarting  # a step that only restarts a game is not counted
        _, _, terminated, truncated, infos = envs.step(actions)
        restarting = int(np.count_nonzero(terminated | truncated))
        return moves

    return _vector_job(step)


def sb3_vector(*, native: bool) -> Job:
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.vec_env import DummyVecEnv

    from sequence_env.adapters.sb3 import SequenceVecEnv

    singles: list[Any] = [partial(gymnasium.make, "sequence_env:Sequence-v0")] * VECTOR_GAMES
    envs: Any = SequenceVecEnv(num_envs=VECTOR_GAMES) if native else DummyVecEnv(singles)
    envs.seed(0)
    envs.reset()
    rng = np.random.default_rng(0)

    def step() -> int:
        masks = envs.action_masks() if native else get_action_masks(envs)
        envs.step(envs.random_actions() if native else _random_legal(masks, rng))
        return VECTOR_GAMES

    return _vector_job(step)


def _midgame() -> se.Game:
    game = se.Game(se.load_rules("classic"), seed=0)
    for _ in range(30):
        game.play(game.legal_moves()[0])
    return game


def clone() -> Job:
    game = _midgame()

    def job() -> int:
        for _ in range(_REPEATS):
            game.clone()
        return _REPEATS

    return job


def sample() -> Job:
    view = _midgame().view()

    def job() -> int:
        for seed in range(_REPEATS):
            view.sample(seed)
        return _REPEATS

    return job
