"""The three single-learner environments behind one face, so that one test can run on each."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pytest

ID = "sequence_env:Sequence-v0"


class Ending(NamedTuple):
    rewards: list[float]  # of every step
    truncated: bool
    info: dict[str, Any]
    observation: Any  # the last


def first_legal(mask):
    return int(np.argmax(mask))


def only(rows):
    """The observation of a vector's one game."""
    return {key: only(part) for key, part in rows.items()} if isinstance(rows, dict) else rows[0]


class Single:
    def __init__(self, seed=0, **settings):
        self.env = gymnasium.make(ID, **settings).unwrapped
        self.observation, _ = self.env.reset(seed=seed)

    def game(self):
        return self.env.game.clone()

    def mask(self):
        return self.env.action_masks()

    def step(self, action):
        """The reward, and if the game ended (truncated, info, last observation)."""
        self.observation, reward, terminated, truncated, info = self.env.step(action)
        assert not (terminated and truncated)
        ending = (truncated, info, self.observation) if terminated or truncated else None
        if ending:
            self.observation, _ = self.env.reset()
        return reward, ending

    def episode(self, policy=None):
        """`policy` is a bot; by default the first legal action is played."""
        rewards, ending = [], None
        while not ending:
            action = (
                policy.choose(self.game().view()).action if policy else first_legal(self.mask())
            )
            reward, ending = self.step(action)
            rewards.append(reward)
        return Ending(rewards, *ending)


class Vector(Single):
    def __init__(self, seed=0, **settings):
        self.env = gymnasium.make_vec(ID, 1, autoreset_mode="SameStep", **settings)
        self.observation = only(self.env.reset(seed=seed)[0])

    def game(self):
        return self.env.game(0)

    def mask(self):
        return self.env.action_masks()[0]

    def step(self, action):
        seen, rewards, terminated, truncated, infos = self.env.step([action])
        self.observation = only(seen)
        assert not (terminated[0] and truncated[0])
        if not (terminated[0] or truncated[0]):
            return rewards[0], None
        info = {key: values[0] for key, values in infos["final_info"].items()}
        return rewards[0], (truncated[0], info, infos["final_obs"][0])


class Baselines(Vector):
    def __init__(self, seed=0, **settings):
        pytest.importorskip("stable_baselines3")
        from sequence_env.adapters.sb3 import SequenceVecEnv

        self.env = SequenceVecEnv(num_envs=1, seed=seed, **settings)
        self.observation = only(self.env.reset())

    def step(self, action):
        seen, rewards, dones, (info,) = self.env.step(np.array([action]))
        self.observation = only(seen)
        if not dones[0]:
            return rewards[0], None
        return rewards[0], (info["TimeLimit.truncated"], info, info["terminal_observation"])


each_learner = pytest.mark.parametrize("learner", [Single, Vector, Baselines])


def assert_same(first, second):
    """Deep equality of what environments return, dtypes included."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list | tuple) or getattr(first, "dtype", None) == np.dtype(object):
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    else:
        assert np.asarray(first).dtype == np.asarray(second).dtype
        assert np.array_equal(first, second)
