"""The Gymnasium environment: one learner, with bots in the other seats."""

from __future__ import annotations

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from sequence_env.adapters.kernels import CORE_BOTS, MAX_DEALS, core_action
from sequence_env.adapters.keywords import (
    RENDER_FPS,
    RENDER_MODES,
    Keywords,
    Variant,
    check_generator,
    check_limit,
)
from sequence_env.adapters.seating import NO_FIRST_MOVE, Opponent, Seating, Slots
from sequence_env.adapters.spaces import QuickDiscrete
from sequence_env.core.api import Bytes, Flags
from sequence_env.errors import IllegalMove, InputError
from sequence_env.game import Game
from sequence_env.history import MAX_HISTORY, History, hands_of, history_of
from sequence_env.players import OpponentError, SideGames
from sequence_env.position.shared_facts import raw_state
from sequence_env.support.seeds import check_seed

_ONLY_SLOT = np.zeros(1, np.int64)


class SequenceEnv(gymnasium.Env[Any, Any]):
    """One learner against bots: `gymnasium.make("sequence_env:Sequence-v0")`.

    Args:
        variant: A variant's name, a TOML file or `Rules`.
        opponent: A bot's name, a class or an object with `choose` or `choose_batch`; or a pool of
            them, as a list or as a dict of weights, from which one is drawn for each game.
        partner: The same for the learner's team-mates. By default the opponent plays them.
        seat: The learner's seat. By default it is drawn afresh for each game.
        max_episode_steps: Truncate an episode after this many of the learner's steps.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        **settings: `observation`, `dtype`, `history`, `hands`, `illegal`, `shaping`, `gamma`,
            `version` and any key of the rules, as docs/environments.md describes them.

    Attributes:
        rules: The rules that it plays.

    Raises:
        InputError: A setting or a bot cannot be used.
        TypeError: A keyword is unknown, or a value has the wrong type.

    Example:
        >>> env = SequenceEnv("kids", opponent=["greedy", "random"])
        >>> observation, info = env.reset(seed=0)
        >>> action = info["action_mask"].argmax()
        >>> observation, reward, terminated, truncated, info = env.step(action)
        >>> reward, terminated, sorted(info)
        (0.0, False, ['action_mask', 'opponent', 'seat'])
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        variant: Variant = "classic",
        *,
        opponent: Opponent = "greedy",
        partner: Opponent | None = None,
        seat: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._settings = Keywords(variant, render_mode, **settings)
        self.rules, self.render_mode = self._settings.rules, render_mode
        self.observation_space = self._settings.encoding.space()
        self.action_space = actions = QuickDiscrete(self.rules.action_count)
        actions.draws_as_discrete = True
        self._limit = check_limit("max_episode_steps", max_episode_steps)
        self._seating = Seating(self.rules, 1, opponent, partner, seat)
        self._game: Game | None = None
        self._seat = 0
        self._steps, self._potential = 0, np.zeros(())

    @property
    def game(self) -> Game:
        """The game itself, hidden cards and all. Before the first reset, `ResetNeeded`."""
        if self._game is None:
            raise ResetNeeded("no game has been dealt yet; call reset() first")
        return self._game

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._seat

    @property
    def opponent(self) -> Any:
        """The bot or pool, as it was given. Setting it holds from the next game."""
        return self._seating.pools.given["opponent"][0]

    @opponent.setter
    def opponent(self, opponent: Opponent) -> None:
        self._seating.change([("opponent", opponent, _ONLY_SLOT)])

    @property
    def partner(self) -> Any:
        """As `opponent`, for the learner's team-mates; `None` if the opponent plays them."""
        return self._seating.pools.given["partner"][0]

    @partner.setter
    def partner(self, partner: Opponent | None) -> None:
        self._seating.change([("partner", partner, _ONLY_SLOT)])

    @property
    def np_random(self) -> np.random.Generator:
        """Setting it decides the deals and the bots' choices from then on, as a seed does."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._seating.seed(check_generator(value), _ONLY_SLOT)
        self._np_random, self._np_random_seed = value, -1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal, and let the bots play until the learner is to move.

        Args:
            seed: Decides this game and all that follow: deals, seats and the bots' choices.
            options: With `{"game": game}`, the learner takes the seat to move in a copy of it.

        Returns:
            The observation, and an info with `action_mask` (int8 [actions]), `seat` and
            `opponent`, which is the opponent's place in its pool.

        Raises:
            InputError: The game is over or has other rules, or the learner never gets to move.
        """
        given = self._settings.game_to_continue(options)
        if seed is not None:
            super().reset(seed=check_seed(seed))
            self._seating.seed(np.random.default_rng(seed), _ONLY_SLOT)
        elif not self._seating.is_seeded:
            self._seating.seed(self.np_random, _ONLY_SLOT)
        self._steps, self._potential = 0, np.zeros(())
        seating = self._seating
        for _ in range(MAX_DEALS):
            deal = seating.next_game(0, given.to_move if given else seating.seat)
            self._game, episode = given or Game(self.rules, deal), seating.episodes[0]
            self._seat, self._place = int(episode["seat"]), int(episode["place"])
            self._bots = episode["bots"].tolist()
            seating.side.begin(0, self._game)
            if not self._let_bots_move(self._game, self._seat):
                return self._report(self._game, self._seat)
        raise InputError(NO_FIRST_MOVE)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and then the bots' until it is to move again.

        Args:
            action: An action's number, a `Move` or its text.

        Returns:
            The observation, the reward, terminated, truncated, and an info as from `reset`. At the
            game's end that has `is_success` too, and after a forfeit `illegal_action`.

        Raises:
            IllegalMove: It is no action at all, or is illegal under `illegal="raise"`.
            RuntimeError: A bot moved illegally, or called `sys.exit`.
            ResetNeeded: The episode is over.
        """
        game, seat, settings = self.game, self._seat, self._settings
        if game.is_over or game.to_move != seat or self._steps >= self._limit:
            raise ResetNeeded("the episode is over, or a bot has failed; call reset()")
        reason = settings.play(game, action)
        self._steps += 1
        over = self._let_bots_move(game, seat)
        observation, info = self._report(game, seat)
        reward, stopped = 0.0, False
        if over:
            reward, stopped = game.rewards[seat], game.truncated
            info["is_success"] = reward > 0
            if reason:
                info = _ForfeitInfo(info, illegal_action=True)
                info.reason = reason
            settings.count_endings(1, reason is not None)
        if settings.shaping:
            flat = game.view(seat).observation()
            extra, self._potential = settings.shaping.step(self._potential, flat, over)
            reward += float(extra)
        return (
            observation,
            reward,
            over and not stopped,
            stopped or self._steps >= self._limit,
            info,
        )

    def action_masks(self) -> NDArray[np.bool_]:
        """The learner's legal actions, bool [actions], by the name that MaskablePPO looks for."""
        return self._settings.encoding.of_game(self.game, self.seat)[1].view(np.bool_)

    def render(self) -> Any:
        """The table with the learner's hand: text, uint8 [height, width, 3], or `None` if shown."""
        return self._settings.render(self.game, self.seat)

    def close(self) -> None:
        """Close the window of `render_mode="human"`, if there is one."""
        self._settings.close()

    def _let_bots_move(self, game: Game, seat: int) -> bool:
        """Until the learner is to move. Says whether the game ended first."""
        seating, rules = self._seating, self.rules
        while not (over := game.is_over) and (mover := game.to_move) != seat:
            bot = self._bots[(mover - seat) % rules.teams == 0]
            if bot < CORE_BOTS:
                game.play(core_action(rules.table, raw_state(game), seating.rows, bot))
                continue
            try:
                game.play(seating.choose(bot, _ONLY_SLOT, _OneGame(game, seating.side))[0])
            except IllegalMove as error:
                raise OpponentError(f"the opponent made a bad move: {error}") from error
        return over

    def _report(self, game: Game, seat: int) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = self._settings.encoding.of_game(game, seat)
        info = {"action_mask": mask, "seat": seat, "opponent": self._place}
        if self._settings.hands:
            info["hands"] = hands_of(game, seat)[0]
        return observation, info


class _OneGame(NamedTuple):
    """A game as a batch of one."""

    game: Game
    side: SideGames

    def observe(self, where: Slots) -> tuple[Bytes, Flags]:
        view = self.game.view()
        return view.observation()[None], view.action_mask()[None]

    def views(self, where: Slots) -> Bytes:
        return self.game.view().packed

    def history(self, where: Slots) -> History:
        return history_of(self.game, self.game.to_move, MAX_HISTORY)


class _ForfeitInfo(dict[str, Any]):
    """Gives `illegal_reason` to whoever asks, and hides it from wrappers, which fail on text."""

    reason: str | None = None

    def __missing__(self, key: str) -> str:
        if key != "illegal_reason" or self.reason is None:
            raise KeyError(key)
        return self.reason

    def get(self, key: str, default: Any = None) -> Any:
        return (self.reason or default) if key == "illegal_reason" else super().get(key, default)
