"""The native Stable-Baselines3 vector environment."""

from __future__ import annotations

import time
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters.keywords import Keywords, Variant
from sequence_env.adapters.learner_games import Flags, LearnerGames, Outcome
from sequence_env.adapters.seating import Opponent
from sequence_env.game import Game
from sequence_env.support.extras import require_extra
from sequence_env.support.seeds import check_seed

require_extra("train", "stable_baselines3")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

_FIXED = ("game", "opponent", "render_mode", "rules", "seat")


class SequenceVecEnv(VecEnv):
    """Many games for MaskablePPO. docs/environments.md lists the keywords."""

    def __init__(
        self,
        variant: Variant = "classic",
        num_envs: int = 1,
        opponent: Opponent = "greedy",
        seed: int | None = None,
        *,
        seat: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._games = LearnerGames(
            Keywords(variant, render_mode, **settings), num_envs, opponent, seat
        )
        self.rules, self.render_mode = self._games.settings.rules, render_mode
        self._attributes: dict[tuple[str, int], Any] = {}  # from `set_attr`, by name and game
        self._next_seed: int | None = check_seed(seed)
        self._actions: Any = None
        self._masks: Flags | None = None
        self._lengths = np.zeros(num_envs, np.int64)
        self._began = time.monotonic()
        self.num_envs = len(self._games.slots)
        action_space = gymnasium.spaces.Discrete(self.rules.action_count)
        super().__init__(self.num_envs, self._games.settings.encoding.space(), action_space)

    def seed(self, seed: int | None = None) -> list[int]:
        """Seed the next `reset`. Unlike with `seed + index`, neighbouring seeds share no games."""
        self._next_seed = seed = check_seed(seed)
        return [seed] * self.num_envs

    def reset(self) -> NDArray[Any]:
        self._games.reset(self._games.slots, self._next_seed)
        self._next_seed = None
        self._lengths[:] = 0
        return self._observe()

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[Any], NDArray[np.float32], Flags, list[dict[str, Any]]]:
        outcome = self._games.step(self._actions)
        self._lengths += 1
        dones = outcome.terminated | outcome.truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if dones.any():
            slots = np.flatnonzero(dones)
            self._describe_endings(slots, outcome, infos)
            self._lengths[slots] = 0
            self._games.deal(slots)
        return self._observe(), outcome.rewards, dones, infos

    def action_masks(self) -> Flags:
        """[num_envs, actions], never all false in a row."""
        # The last step's masks are given away, so that no two callers share an array.
        masks, self._masks = self._masks, None
        return self._games.masks() if masks is None else masks

    def random_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each learner."""
        return self._games.random_actions()

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards and all."""
        return self._games.game(index)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[self._chosen(indices)])
        if method_name == "render":
            shown = self._chosen(indices)[: 1 if self.render_mode == "human" else None]
            return list(map(self._games.render, shown))
        raise AttributeError(f"the games have no method {method_name!r}: only action_masks, render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._attribute(attr_name, slot) for slot in self._chosen(indices)]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "seat" or (attr_name, 0) in self._attributes or hasattr(self, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in _FIXED:
            raise AttributeError(f"{attr_name} cannot be set; make a new SequenceVecEnv")
        self._attributes |= {(attr_name, slot): value for slot in self._chosen(indices)}

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor`, whose `info["episode"]` this environment writes itself."""
        return [wrapper_class is Monitor for _ in self._chosen(indices)]

    def get_images(self) -> list[Any]:
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self.env_method("render")

    def close(self) -> None:
        self._games.settings.close()

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _attribute(self, name: str, slot: int) -> Any:
        if name == "seat":
            return int(self._games.seats[slot])
        if name == "game":
            return self.game(slot)
        if (name, slot) in self._attributes:
            return self._attributes[name, slot]
        return getattr(self, name)

    def _observe(self) -> NDArray[Any]:
        observations, self._masks = self._games.observe(self._games.slots)
        if self.render_mode == "human":
            self._games.render(0)
        return observations

    def _describe_endings(
        self, slots: NDArray[np.int64], outcome: Outcome, infos: list[dict[str, Any]]
    ) -> None:
        elapsed = round(time.monotonic() - self._began, 6)
        columns = (outcome.results, self._lengths, outcome.truncated, self._games.seats)
        for slot, observation, result, length, truncated, seat in zip(
            slots.tolist(),
            self._games.observe(slots)[0],
            *(column[slots].tolist() for column in columns),
            strict=True,
        ):
            infos[slot] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": truncated,
                "episode": {"r": result, "l": length, "t": elapsed},
                "is_success": result > 0,
                "seat": seat,
            }
        for slot in np.flatnonzero(outcome.illegal).tolist():
            infos[slot]["illegal_action"] = True
