"""The native Stable-Baselines3 vector environment."""

from __future__ import annotations

import time
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters.keywords import RENDER_FPS, Keywords, Variant
from sequence_env.adapters.learner_games import LearnerGames
from sequence_env.adapters.seating import Opponent, Slots
from sequence_env.adapters.vector_base import VectorBase
from sequence_env.core.api import Flags
from sequence_env.errors import InputError
from sequence_env.support.extras import require_extra
from sequence_env.support.seeds import check_seed

require_extra("train", "stable_baselines3")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402


class SequenceVecEnv(VectorBase, VecEnv):
    """Many learners against bots, for MaskablePPO.

    Args:
        variant: A variant's name, a TOML file or `Rules`.
        num_envs: The number of games.
        opponent: A bot's name, a class or an object with `choose` or `choose_batch`; or a pool of
            them, as a list or as a dict of weights, from which one is drawn for each game.
        seed: Decides the first reset's games, and all that follow.
        partner: As `opponent`, for the learner's team-mates. By default the opponent plays them.
        seat: The learner's seat. By default it is drawn afresh for each game.
        max_episode_steps: Truncate an episode after this many of the learner's steps.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        **settings: `observation`, `dtype`, `history`, `hands`, `illegal`, `shaping`, `gamma`,
            `version` and any key of the rules, as docs/environments.md describes them.

    Attributes:
        rules: The rules that it plays.
        reset_infos: For each slot's present game, `seat`, and `opponent`: its place in the pool.
            With `hands=True`, also the hands at its first observation.

    Raises:
        InputError: A setting or a bot cannot be used.
        TypeError: A keyword is unknown, or a value has the wrong type.

    Example:
        >>> envs = SequenceVecEnv("kids", 8, opponent="random", seed=0)
        >>> observations = envs.reset()
        >>> observations, rewards, dones, infos = envs.step(envs.action_masks().argmax(axis=1))
        >>> rewards.shape
        (8,)
    """

    def __init__(
        self,
        variant: Variant = "classic",
        num_envs: int = 1,
        opponent: Opponent = "greedy",
        seed: int | None = None,
        *,
        partner: Opponent | None = None,
        seat: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        keywords = Keywords(variant, render_mode, **settings)
        self._hold(LearnerGames(keywords, num_envs, opponent, partner, seat, max_episode_steps))
        self.render_mode = render_mode
        self._next_seed = None if seed is None else check_seed(seed)
        self._actions: Any = None
        self._masks: Flags | None = None
        self._began = time.monotonic()
        action_space = gymnasium.spaces.Discrete(self.rules.action_count)
        super().__init__(self.num_envs, keywords.encoding.space(), action_space)
        self.metadata = self.metadata | {"render_fps": RENDER_FPS}  # type: ignore[assignment]

    def seed(self, seed: int | None = None) -> list[int]:
        """Seed the next `reset`. Unlike with `seed + index`, neighbouring seeds share no games.

        Args:
            seed: A whole number from 0 up. By default, a fresh one.

        Returns:
            The seed, once for each game.
        """
        self._next_seed = seed = check_seed(seed)
        return [seed] * self.num_envs

    def reset(self) -> Any:
        """Deal every game, or go on from those given to `set_options({"game": game})`.

        Returns:
            The observations, [num_envs, ...].

        Raises:
            InputError: The options are not one for each game, or a game cannot go on here.
        """
        games, options = self._games, self._options
        self._reset_options()
        if len(options) != self.num_envs:
            raise InputError(f"there are {self.num_envs} games, but {len(options)} sets of options")
        given = list(map(games.settings.game_to_continue, options))
        if self._next_seed is not None or not games.seating.is_seeded:
            games.seed(check_seed(self._next_seed), games.slots)
        self._next_seed = None
        games.reset(games.slots, given)
        return self._observe(games.slots)

    def step_async(self, actions: ArrayLike) -> None:
        """Take the actions that `step_wait` will play.

        Args:
            actions: Integers [num_envs].
        """
        self._actions = actions

    def step_wait(self) -> tuple[Any, NDArray[np.float32], Flags, list[dict[str, Any]]]:
        """Play the actions and the bots' answers, and deal again where an episode ends.

        Returns:
            The observations, rewards, dones and infos. Where an episode ended, the info has
            `terminal_observation`, `TimeLimit.truncated`, `episode`, `is_success`, `seat` and
            `opponent`, and after a forfeit `illegal_action`. Once a pool of opponents has been
            given, every info has `opponent`. Where an episode ended, `hands` goes with
            `terminal_observation`, and the new game's are in `reset_infos`.

        Raises:
            IllegalMove: One is no action at all, or is illegal under `illegal="raise"`. No game
                has moved.
            RuntimeError: A bot moved illegally, or called `sys.exit`.
        """
        games, self._masks = self._games, None
        rewards, illegal = games.step(self._actions)
        episodes, dones = games.seating.episodes, self._flags("ended")
        infos: list[dict[str, Any]]
        if games.seating.pools.has_had_pool:
            infos = [{"opponent": place} for place in episodes["place"].tolist()]
        else:
            infos = [{} for _ in range(self.num_envs)]
        if len(slots := dones.nonzero()[0]):
            self._describe_endings(slots, infos)
        for slot in () if illegal is None else np.flatnonzero(illegal):
            infos[slot]["illegal_action"] = True
        if games.settings.hands:
            for info, hands in zip(infos, games.batch.hands(None, episodes["seat"]), strict=True):
                info["hands"] = hands
        if len(slots):
            games.deal(slots)
        return self._observe(slots), rewards, dones, infos

    def action_masks(self) -> Flags:
        """The legal actions, bool [num_envs, actions]; never all false in a row."""
        # The last step's masks are given away, so that no two callers share an array.
        masks, self._masks = self._masks, None
        return self._games.masks() if masks is None else masks

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call what each slot would have as a single environment.

        Args:
            method_name: `action_masks` or `render`.
            *args: Unused.
            indices: A slot, or several. By default, all.
            **kwargs: Unused.

        Returns:
            A result for each of those slots.

        Raises:
            AttributeError: The games have no such method.
        """
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[self._chosen(indices)])
        if method_name == "render":
            shown = self._chosen(indices)[: 1 if self.render_mode == "human" else None]
            return list(map(self._games.render, shown))
        raise AttributeError(f"the games have no method {method_name!r}: only action_masks, render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Read what each slot would show as a single environment.

        Args:
            attr_name: `opponent`, `partner`, `seat`, `game`, or an attribute of this environment.
            indices: A slot, or several. By default, all.

        Returns:
            A value for each of those slots.

        Raises:
            AttributeError: There is none of that name.
        """
        return [self._get(attr_name, slot) for slot in self._chosen(indices)]

    def has_attr(self, attr_name: str) -> bool:
        """Whether `get_attr` knows a name.

        Args:
            attr_name: The name.

        Returns:
            Whether every slot has it.
        """
        return attr_name == "game" or super().has_attr(attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Change the bots, from each slot's next game.

        Args:
            attr_name: `opponent` or `partner`. A name of your own is only kept, with a warning.
            value: A bot or a pool, as the constructor takes them.
            indices: A slot, or several. By default, all.

        Raises:
            AttributeError: The name is that of a setting which cannot change.
            InputError: A bot cannot be used. Nothing has changed.
        """
        self._set(attr_name, [(value, self._chosen(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Whether the games behave as if inside a wrapper.

        Args:
            wrapper_class: The wrapper.
            indices: A slot, or several. By default, all.

        Returns:
            For each slot, true only of `Monitor`, whose `info["episode"]` this writes itself.
        """
        return [wrapper_class is Monitor for _ in self._chosen(indices)]

    def get_images(self) -> list[Any]:
        """A frame of each game, uint8 [height, width, 3]; `None`s unless in mode `"rgb_array"`."""
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self.env_method("render")

    def close(self) -> None:
        """Close the window of `render_mode="human"`, if there is one."""
        self._games.settings.close()

    def _chosen(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _observe(self, begun: Slots) -> Any:
        observations, tables = self._games.observe(self._games.slots)
        self._masks = tables.pop("action_mask").view(np.bool_)
        columns = begun, tables["seat"][begun], tables["opponent"][begun]
        for slot, seat, place in zip(*(column.tolist() for column in columns), strict=True):
            self.reset_infos[slot] = {"seat": seat, "opponent": place}
            if "hands" in tables:
                self.reset_infos[slot]["hands"] = tables["hands"][slot]
        if self.render_mode == "human":
            self._games.render(0)
        return observations

    def _describe_endings(self, slots: Slots, infos: list[Any]) -> None:
        games, elapsed = self._games, round(time.monotonic() - self._began, 6)
        names = "length", "seat", "place", "result", "terminated"
        for slot, observation, length, seat, place, result, terminated in zip(
            slots.tolist(),
            games.settings.encoding.split(games.observe(slots)[0]),
            *(games.seating.episodes[name][slots].tolist() for name in names),
            strict=True,
        ):
            infos[slot] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": not terminated,
                "episode": {"r": result, "l": length, "t": elapsed},
                "is_success": result > 0,
                "seat": seat,
                "opponent": place,
            }
