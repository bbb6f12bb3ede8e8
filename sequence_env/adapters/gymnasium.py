"""The Gymnasium environment: one learner, with bots in the other seats."""

from __future__ import annotations

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from sequence_env.adapters.keywords import RENDER_FPS, RENDER_MODES, Keywords, Variant
from sequence_env.adapters.seating import MAX_REDEALS, NEVER_MOVES, Opponent, Seating
from sequence_env.errors import InputError
from sequence_env.game import Game
from sequence_env.support.seeds import check_seed

_ONLY_SLOT = np.zeros(1, np.int64)


class SequenceEnv(gymnasium.Env[NDArray[Any], Any]):
    """`gymnasium.make("sequence_env:Sequence-v0")`. docs/environments.md lists the keywords."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        variant: Variant = "classic",
        *,
        opponent: Opponent = "greedy",
        seat: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._settings = Keywords(variant, render_mode, **settings)
        self.rules, self.render_mode = self._settings.rules, render_mode
        self.observation_space = self._settings.encoding.space()
        self.action_space = Discrete(self.rules.action_count)
        self._seating = Seating(self.rules, 1, opponent, seat)
        self._game: Game | None = None
        self._seat, self._potential = 0, np.zeros(())

    @property
    def game(self) -> Game:
        """The game itself, hidden cards and all."""
        if self._game is None:
            raise ResetNeeded("no game has been dealt yet; call reset() first")
        return self._game

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._seat

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Deal, or with `options={"game": game}` take the seat to move in a copy of that game."""
        given = self._settings.game_to_continue(options)
        if seed is not None:
            super().reset(seed=check_seed(seed))
            self._seating.seed(seed, _ONLY_SLOT)
        if given is None:
            self._deal()
        else:
            self._seating.next_games(_ONLY_SLOT)
            self._game, self._seat = given, given.to_move
            self._seating.side.begin(0, given)
        self._potential = np.zeros(())
        return self._report()

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        game, settings = self.game, self._settings
        if game.is_over:
            raise ResetNeeded("the game is over; call reset()")
        forfeit = settings.play(game, action)
        self._let_bots_move(game)
        observation, info = self._report()
        reward = 0.0
        if game.is_over:
            reward = game.rewards[self._seat]
            info |= {"is_success": reward > 0, **(forfeit or {})}
        if settings.shaping:
            flat = settings.encoding.bytes_of(game, self._seat)
            extra, self._potential = settings.shaping.step(self._potential, flat, game.is_over)
            reward += float(extra)
        return observation, reward, game.is_over and not game.truncated, game.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal actions, under the name that MaskablePPO looks for."""
        return self._settings.encoding.mask_of(self.game, self._seat).view(np.bool_)

    def render(self) -> Any:
        return self._settings.render(self.game, self._seat)

    def close(self) -> None:
        self._settings.close()

    def _deal(self) -> None:
        for _ in range(MAX_REDEALS):
            seeds, seats = self._seating.next_games(_ONLY_SLOT)
            self._game, self._seat = Game(self.rules, seeds.item()), seats.item()
            self._seating.side.begin(0, self._game)
            self._let_bots_move(self._game)
            if not self._game.is_over:
                return
        raise InputError(NEVER_MOVES)

    def _let_bots_move(self, game: Game) -> None:
        while game.to_move != self._seat and not game.is_over:
            game.play(self._seating.choose(_ONLY_SLOT, lambda _: game.view().packed)[0])

    def _report(self) -> tuple[NDArray[Any], dict[str, Any]]:
        game, seat, encoding = self.game, self._seat, self._settings.encoding
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": encoding.mask_of(game, seat), "seat": seat}
        return encoding.encode(encoding.bytes_of(game, seat)), info
