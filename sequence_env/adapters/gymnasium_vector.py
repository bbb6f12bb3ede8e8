"""The native Gymnasium vector environment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from sequence_env.adapters.keywords import RENDER_FPS, RENDER_MODES, Keywords, Variant
from sequence_env.adapters.learner_games import Flags, LearnerGames, Outcome
from sequence_env.adapters.seating import Opponent, Slots
from sequence_env.errors import InputError, suggest
from sequence_env.game import Game

Infos = dict[str, Any]


class SequenceVectorEnv(VectorEnv):
    """`gymnasium.make_vec("sequence_env:Sequence-v0")`. docs/environments.md lists the keywords."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        variant: Variant = "classic",
        *,
        opponent: Opponent = "greedy",
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = _read_autoreset_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._games = LearnerGames(
            Keywords(variant, render_mode, **settings), num_envs, opponent, seat
        )
        self.rules, self.render_mode = self._games.settings.rules, render_mode
        self.num_envs = len(self._games.slots)
        self.single_observation_space: Box = self._games.settings.encoding.space()
        self.single_action_space = Discrete(self.rules.action_count)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[Any], Infos]:
        """Deal every game, or those in `options["reset_mask"]`."""
        slots = self._games.slots
        if options and "reset_mask" in options:
            mask = np.asarray(options["reset_mask"])
            if mask.dtype != np.bool_ or mask.shape != slots.shape:
                raise InputError(
                    f"reset_mask must be bool {slots.shape}, not {mask.dtype} {mask.shape}"
                )
            slots = slots[mask]
        self._games.reset(slots, seed)
        if isinstance(seed, int):
            super().reset(seed=seed)
        return self._report()

    def step(self, actions: ArrayLike) -> tuple[NDArray[Any], NDArray[Any], Flags, Flags, Infos]:
        games, mode = self._games, self.autoreset_mode
        was_over = np.flatnonzero(games.batch.is_over)
        if mode is AutoresetMode.DISABLED and len(was_over):
            raise ResetNeeded(
                f"game {was_over[0]} is over, and autoreset is disabled; "
                "call reset(options={'reset_mask': terminated | truncated})"
            )
        outcome = games.step(actions)
        endings = _endings(outcome)
        if mode is AutoresetMode.SAME_STEP and endings:
            ended = outcome.terminated | outcome.truncated
            endings = self._final_infos(ended, endings)
            games.deal(np.flatnonzero(ended))
        else:
            games.deal(was_over)
        observations, infos = self._report()
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, infos | endings

    def action_masks(self) -> Flags:
        """[num_envs, actions]; all false where the game is over."""
        return self._games.masks()

    def random_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each learner."""
        return self._games.random_actions()

    def game(self, index: int) -> Game:
        """A copy of one game, hidden cards and all."""
        return self._games.game(index)

    def render(self) -> Any:
        """A frame for each game. `"human"` shows the first game alone."""
        if self.render_mode in (None, "human"):
            return self._games.render(0)
        return tuple(map(self._games.render, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        self._games.settings.close()

    def _report(self) -> tuple[NDArray[Any], Infos]:
        observations, masks = self._games.observe(self._games.slots)
        if self.render_mode == "human":
            self.render()
        everywhere = np.ones(self.num_envs, np.bool_)
        seats = self._games.seats.copy()
        return observations, _infos(everywhere, action_mask=masks.view(np.int8), seat=seats)

    def _final_infos(self, ended: Flags, endings: Infos) -> Infos:
        slots: Slots = np.flatnonzero(ended)
        final_obs = np.full(self.num_envs, None, object)
        for slot, observation in zip(slots.tolist(), self._games.observe(slots)[0], strict=True):
            final_obs[slot] = observation
        no_moves = np.zeros((self.num_envs, self.rules.action_count), np.int8)
        final_info = _infos(ended, action_mask=no_moves, seat=self._games.seats * ended) | endings
        return _infos(ended, final_obs=final_obs, final_info=final_info)


def _infos(present: Flags, **values: Any) -> Infos:
    """Gymnasium pairs each key with a `_key`, which says which games have it."""
    return values | {f"_{key}": present.copy() for key in values}


def _endings(outcome: Outcome) -> Infos:
    ended, infos = outcome.terminated | outcome.truncated, {}
    if ended.any():
        infos = _infos(ended, is_success=outcome.results > 0)
    if outcome.illegal.any():
        infos |= _infos(outcome.illegal, illegal_action=outcome.illegal)
    return infos


def _read_autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        hint = suggest(str(mode), [known.value for known in AutoresetMode])
        raise InputError(f"autoreset_mode cannot be {mode!r}; {hint}") from None
