"""The native Gymnasium vector environment."""

from __future__ import annotations

import time
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import vector as wrappers
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters.kernels import NO_ONE
from sequence_env.adapters.keywords import (
    RENDER_FPS,
    RENDER_MODES,
    Keywords,
    Variant,
    check_generator,
)
from sequence_env.adapters.learner_games import LearnerGames
from sequence_env.adapters.seating import Opponent
from sequence_env.adapters.vector_base import VectorBase
from sequence_env.core.api import Flags
from sequence_env.errors import InputError, suggest
from sequence_env.support.seeds import check_seed

Infos = dict[str, Any]

_MISCOUNTS = tuple(map(int, gymnasium.__version__.split(".")[:2])) < (1, 4)


class SequenceVectorEnv(VectorBase, VectorEnv):
    """Many learners against bots: `gymnasium.make_vec("sequence_env:Sequence-v0")`.

    It returns what `SyncVectorEnv` does over single environments.

    Args:
        num_envs: The number of games.
        variant: A variant's name, a TOML file or `Rules`.
        opponent: A bot's name, a class or an object with `choose` or `choose_batch`; or a pool of
            them, as a list or as a dict of weights, from which one is drawn for each game.
        partner: The same for the learner's team-mates. By default the opponent plays them.
        seat: The learner's seat. By default it is drawn afresh for each game.
        max_episode_steps: Truncate an episode after this many of the learner's steps.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        **settings: `observation`, `dtype`, `history`, `hands`, `illegal`, `shaping`, `gamma`,
            `version` and any key of the rules, as docs/environments.md describes them.

    Attributes:
        rules: The rules that it plays.

    Raises:
        InputError: A setting or a bot cannot be used.
        TypeError: A keyword is unknown, or a value has the wrong type.

    Example:
        >>> envs = SequenceVectorEnv(8, "kids", opponent="random")
        >>> observations, infos = envs.reset(seed=0)
        >>> envs.set_attr("opponent", {"greedy": 3, "random": 1})
        >>> observations, rewards, terminated, truncated, infos = envs.step(envs.random_actions())
        >>> infos["action_mask"].shape
        (8, 146)
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        variant: Variant = "classic",
        *,
        opponent: Opponent = "greedy",
        partner: Opponent | None = None,
        seat: int | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = _read_autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        keywords = Keywords(variant, render_mode, **settings)
        self._hold(LearnerGames(keywords, num_envs, opponent, partner, seat, max_episode_steps))
        self.render_mode, self._all = render_mode, np.ones(self.num_envs, np.bool_)
        self.single_observation_space = keywords.encoding.space()
        self.single_action_space = Discrete(self.rules.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def np_random(self) -> np.random.Generator:
        """Setting it decides the deals and the bots' choices from then on, as a seed does."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._games.seed(check_generator(value), self._games.slots)
        self._np_random, self._np_random_seed = value, -1

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Infos]:
        """Deal, and let the bots play until every learner is to move.

        Args:
            seed: Decides these games and all that follow. In a list, each slot's own seed gives it
                the games of a single environment with that seed.
            options: `reset_mask`, bool [num_envs], resets only those slots. With `game`, their
                learners take the seat to move in copies of that `Game`.

        Returns:
            The observations, and infos with `action_mask` (int8 [num_envs, actions]), `seat` and
            `opponent`, which is the place of each game's opponent in its pool.

        Raises:
            InputError: The seeds or the mask have the wrong length, or the game cannot go on here.
        """
        games = self._games
        slots, game = games.slots, games.settings.game_to_continue(options, ("game", "reset_mask"))
        if options and "reset_mask" in options:
            mask = np.asarray(options["reset_mask"])
            if mask.dtype != np.bool_ or mask.shape != slots.shape:
                raise InputError(
                    f"reset_mask must be bool {slots.shape}, not {mask.dtype} {mask.shape}"
                )
            slots = slots[mask]
        if not games.seating.is_seeded:
            games.seed(self.np_random, games.slots)
        if seed is not None:
            games.seed(seed, slots)
            if not isinstance(seed, Sequence | np.ndarray):
                super().reset(seed=check_seed(seed))
        games.reset(slots, [game] * len(slots))
        return self._report()

    def step(self, actions: ArrayLike) -> tuple[Any, NDArray[Any], Flags, Flags, Infos]:
        """Play the learners' actions, and then the bots' until the learners are to move again.

        Args:
            actions: Integers [num_envs]. Under `"NextStep"`, an ended episode ignores its own.

        Returns:
            The observations, float32 rewards, terminated, truncated, and infos as from `reset`.
            Games that end add `is_success`, and forfeits `illegal_action`; under `"SameStep"`
            these are in `final_info`, beside `final_obs`.

        Raises:
            IllegalMove: One is no action at all, or is illegal under `illegal="raise"`. No game
                has moved.
            RuntimeError: A bot moved illegally, or called `sys.exit`.
            ResetNeeded: An episode is over, and autoreset is disabled.
        """
        games, mode, episodes = self._games, self.autoreset_mode, self._games.seating.episodes
        if mode is AutoresetMode.DISABLED and episodes["ended"].any():
            raise ResetNeeded(
                f"game {episodes['ended'].argmax()} is over, and autoreset is disabled; "
                "call reset(options={'reset_mask': terminated | truncated})"
            )
        rewards, illegal = games.step(actions)
        terminated, truncated = self._flags("terminated"), self._flags("truncated")
        endings = {} if illegal is None else _infos(illegal, illegal_action=illegal)
        if np.count_nonzero(over := episodes["mover"] == NO_ONE):
            endings |= _infos(over, is_success=episodes["result"] > 0)
        if mode is AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            endings = self._final_infos(ended, endings)
            games.deal(np.flatnonzero(ended))
        observations, infos = self._report()
        return observations, rewards, terminated, truncated, infos | endings

    def action_masks(self) -> Flags:
        """The legal actions, bool [num_envs, actions]; all false where the game is over."""
        return self._games.masks()

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read what each slot would show as a single environment.

        Args:
            name: `opponent`, `partner`, `seat`, `game`, or an attribute of this environment.

        Returns:
            A value for each slot.

        Raises:
            AttributeError: There is none of that name.
        """
        return tuple(self._get(name, slot) for slot in range(self.num_envs))

    def set_attr(self, name: str, values: Any) -> None:
        """Change the bots, from each slot's next game.

        Args:
            name: `opponent` or `partner`. A name of your own is only kept, with a warning.
            values: One value for all slots. As everywhere in Gymnasium, a list or tuple of exactly
                `num_envs` has one for each slot, so write a pool of that length as a dict.

        Raises:
            AttributeError: The name is that of a setting which cannot change.
            InputError: A bot cannot be used. Nothing has changed.
        """
        changes: list[tuple[Any, Sequence[int]]] = [(values, range(self.num_envs))]
        if isinstance(values, list | tuple) and len(values) == self.num_envs:
            changes = [(value, [slot]) for slot, value in enumerate(values)]
        self._set(name, changes)

    def render(self) -> Any:
        """A tuple with a frame for each game. `"human"` shows the first game alone."""
        if self.render_mode in (None, "human"):
            return self._games.render(0)
        return tuple(map(self._games.render, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window of `render_mode="human"`; `close()` calls this.

        Args:
            **kwargs: Unused.
        """
        if hasattr(self, "_games"):  # older Gymnasiums close one whose constructor raised, too
            self._games.settings.close()

    def _report(self) -> tuple[Any, Infos]:
        observations, tables = self._games.observe(self._games.slots)
        if self.render_mode == "human":
            self.render()
        return observations, _infos(self._all, **tables)

    def _final_infos(self, ended: Flags, endings: Infos) -> Infos:
        final_obs = np.full(self.num_envs, None, object)
        observations, tables = self._games.observe(slots := np.flatnonzero(ended))
        for slot, own in zip(slots, self._games.settings.encoding.split(observations), strict=True):
            final_obs[slot] = own
        for key, rows in tables.items():
            tables[key] = np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype)
            tables[key][slots] = rows
        return _infos(ended, final_obs=final_obs, final_info=_infos(ended, **tables) | endings)


class RecordEpisodeStatistics(wrappers.RecordEpisodeStatistics):
    """Gymnasium's wrapper, but right under `"SameStep"` in every version of Gymnasium.

    Before 1.4, theirs leaves out the first step of each episode after a slot's first.

    Args:
        env: A vector environment.
        buffer_length: How many episodes its queues keep.
        stats_key: The statistics' name in the infos.
    """

    def step(self, actions: Any) -> Any:
        """Step, and record the episodes that end.

        Args:
            actions: The environment's actions.

        Returns:
            What it does, with `infos["episode"]` added.
        """
        if _MISCOUNTS and self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
            ended, self.prev_dones = self.prev_dones, np.zeros_like(self.prev_dones)
            self.episode_returns[ended] = self.episode_lengths[ended] = 0
            self.episode_start_times[ended] = time.perf_counter()
        return super().step(actions)


def _infos(present: Flags, **values: Any) -> Infos:
    """Gymnasium pairs each key with a `_key`, which says which games have it."""
    return values | {f"_{key}": present.copy() for key in values}


def _read_autoreset_mode(given: AutoresetMode | str) -> AutoresetMode:
    try:
        mode = AutoresetMode(given)
    except ValueError:
        hint = suggest(str(given), [known.value for known in AutoresetMode])
        raise InputError(f"autoreset_mode cannot be {given!r}; {hint}") from None
    if _MISCOUNTS and mode is AutoresetMode.SAME_STEP:
        warnings.warn(
            "before Gymnasium 1.4, its RecordEpisodeStatistics miscounts under SameStep; "
            f"upgrade, or take that wrapper from {__name__}",
            stacklevel=3,
        )
    return mode
