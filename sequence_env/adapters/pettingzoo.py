"""The PettingZoo AEC environment, in which the caller plays every seat."""

from __future__ import annotations

import math
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray
from pettingzoo import AECEnv

from sequence_env.adapters.keywords import (
    RENDER_FPS,
    RENDER_MODES,
    Keywords,
    Variant,
    check_choice,
    check_limit,
)
from sequence_env.adapters.spaces import QuickDiscrete
from sequence_env.game import Game
from sequence_env.history import hands_of
from sequence_env.moves import notation
from sequence_env.support.seeds import check_seed, derive_seed

Observation = dict[str, NDArray[Any]]

_NOT_DEALT = "no game has been dealt yet; call reset() first"
_OBSERVATION_KEYS = ("observation", "observations")


class SequenceAECEnv(AECEnv[str, Observation, Any]):
    """`sequence_v0.env()`, in which the caller plays every seat.

    It checks the order of calls and the actions itself, and so needs no wrapper. Until `reset`,
    its methods raise `ResetNeeded`.

    Args:
        variant: A variant's name, a TOML file or `Rules`.
        max_cycles: Truncate an episode once every seat has had this many turns.
        waiting_mask: The mask of a seat that has no move: `"empty"`, or `"pass"`, which allows that
            one action, for libraries that draw an action for every seat at every step.
        observation_key: The observation's name beside `action_mask`: `"observation"`, or
            `"observations"`, which RLlib's masking wants.
        render_mode: `"ansi"`, `"rgb_array"` or `"human"`.
        **settings: `observation`, `dtype`, `history`, `hands`, `illegal`, `shaping`, `gamma`,
            `version` and any key of the rules, as docs/environments.md describes them.

    Attributes:
        rules: The rules that it plays.
        game: The game itself, hidden cards and all; `reset` deals it.
        metadata: PettingZoo's facts about it: the name, the render modes and their frame rate.

    Raises:
        InputError: A setting cannot be used.
        TypeError: A keyword is unknown, or a value has the wrong type.

    Example:
        >>> env = SequenceAECEnv("kids", players=3)
        >>> env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.last()
        >>> env.step(observation["action_mask"].argmax())
        >>> env.agent_selection
        'player_1'
    """

    metadata = {  # noqa: RUF012
        "name": "sequence_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    game: Game

    def __init__(
        self,
        variant: Variant = "classic",
        *,
        max_cycles: int | None = None,
        waiting_mask: str = "empty",
        observation_key: str = "observation",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._settings = Keywords(variant, render_mode, **settings)
        self._encoding = encoding = self._settings.encoding
        self.rules, self.render_mode = self._settings.rules, render_mode
        self._seats = {f"player_{seat}": seat for seat in range(self.rules.players)}
        self.possible_agents = list(self._seats)
        self._most_turns = check_limit("max_cycles", max_cycles) * self.rules.players
        self._passes = check_choice("waiting_mask", waiting_mask, ("empty", "pass")) == "pass"
        self._key = check_choice("observation_key", observation_key, _OBSERVATION_KEYS)
        actions = self.rules.action_count
        self.action_spaces = {agent: QuickDiscrete(actions) for agent in self._seats}
        parts = self._as_dict(encoding.space(), Box(0, 1, (actions,), np.int8))
        self.observation_spaces = {agent: Dict(**deepcopy(parts)) for agent in self._seats}
        hand_scale = 1 / np.clip(self.rules.copies, 1, 255).astype(np.float32)
        self._state_scale = np.concatenate([encoding.flat.scale, *[hand_scale] * len(self._seats)])
        self.state_space = Box(0, 1, self._state_scale.shape, np.float32)
        self._next_seed: int | None = None  # not yet drawn, so that copies deal different games
        self._dealt = False

    def observation_space(self, agent: str) -> Any:
        """The space of what `observe` gives.

        Args:
            agent: `"player_0"`, `"player_1"` and so on.

        Returns:
            A `Dict` of the observation's `Box` and the mask's.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """The space of what `step` takes.

        Args:
            agent: `"player_0"`, `"player_1"` and so on.

        Returns:
            A `Discrete` of `rules.action_count` actions.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game.

        Args:
            seed: Deals `Game(rules, seed)`, and decides the games that follow.
            options: With `{"game": game}`, go on from a copy of that game.

        Raises:
            InputError: That game is over, or has other rules.
        """
        given = self._settings.game_to_continue(options)
        seed = check_seed(self._next_seed if seed is None else seed)
        self._next_seed = derive_seed(seed, "next game")
        self.game = Game(self.rules, seed) if given is None else given
        self._dealt, self._last_turn = True, self.game.turns + self._most_turns
        self.agents = agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self._renew_infos()
        self._potentials: dict[str, Any] = {}  # of the agents that have moved
        self._skip_agent_selection = None
        self.agent_selection = agents[self.game.to_move]
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Play the action of `agent_selection`.

        Args:
            action: An action's number, a `Move` or its text; `None` once that agent is done.

        Raises:
            IllegalMove: It is no action at all, or is illegal under `illegal="raise"`.
            ResetNeeded: Every agent has left.
        """
        if not (self._dealt and self.agents):
            raise ResetNeeded(
                "no game is under way: all agents have left, or none came; call reset()"
            )
        game, mover = self.game, self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        forfeit = self._settings.play(game, action)
        self._cumulative_rewards[mover] = 0.0
        self._renew_infos()
        self.agent_selection = self.possible_agents[game.to_move]
        ended = game.is_over or (self._last_turn < math.inf and self._is_out_of_cycles())
        if ended:
            self._finish(forfeit)
        if self._settings.shaping:
            self._shape(mover, ended)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        """What a seat sees.

        Args:
            agent: Any agent, whether or not it is to move.

        Returns:
            New arrays: `observation`, and `action_mask`, int8 [actions]; and `history`, if that
            was asked for.
        """
        if not self._dealt:
            raise ResetNeeded(_NOT_DEALT)
        game, seat = self.game, self._seats[agent]
        seen, mask = self._encoding.of_game(game, seat)
        if self._passes and (seat != game.to_move or game.is_over):
            mask[notation(self.rules).read("pass").action] = 1
        return self._as_dict(seen, mask)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """What `agent_selection` needs for its step.

        Args:
            observe: False gives `None` for the observation.

        Returns:
            Its observation, its reward since it last acted, terminated, truncated and its info.
        """
        if not self._dealt:
            raise ResetNeeded(_NOT_DEALT)
        agent = self.agent_selection
        seen, reward = self.observe(agent) if observe else None, self._cumulative_rewards[agent]
        return seen, reward, self.terminations[agent], self.truncations[agent], self.infos[agent]

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """Go through the game's steps.

        Args:
            max_iter: Stop after this many.

        Returns:
            An iterable of the agent to step, which ends when all have left.
        """
        self._require_reset()
        return super().agent_iter(max_iter)

    def state(self) -> NDArray[np.float32]:
        """For centralised critics: the row of `Batch.state`, with every hand, scaled to [0, 1]."""
        self._require_reset()
        parts = [self.game.view(0).observation(), *hands_of(self.game, 0)[0]]
        return np.multiply(np.concatenate(parts), self._state_scale)

    def render(self) -> Any:
        """The table with the mover's hand: text, uint8 [height, width, 3], or `None` if shown."""
        self._require_reset()
        return self._settings.render(self.game, self.game.to_move)

    def close(self) -> None:
        """Close the window of `render_mode="human"`, if there is one."""
        self._settings.close()

    def _as_dict(self, seen: Any, mask: Any) -> dict[str, Any]:
        if self._encoding.history:
            return {self._key: seen["observation"], "history": seen["history"], "action_mask": mask}
        return {self._key: seen, "action_mask": mask}

    def _renew_infos(self) -> None:
        """Wrappers write into the old ones."""
        self.infos: dict[str, dict[str, Any]] = {}
        for agent in self.agents:
            self.infos[agent] = info = {}
            if self._settings.hands:
                info["hands"] = hands_of(self.game, self._seats[agent])[0]

    def _require_reset(self) -> None:
        if not self._dealt:
            raise ResetNeeded(_NOT_DEALT)

    def _is_out_of_cycles(self) -> bool:
        return self.game.turns >= self._last_turn and self.game.phase == "play"

    def _finish(self, forfeit: str | None) -> None:
        game, agents = self.game, self.agents
        self.rewards = dict(zip(agents, game.rewards, strict=True))
        self._accumulate_rewards()
        truncated = game.truncated or not game.is_over
        self.terminations = dict.fromkeys(agents, not truncated)
        self.truncations = dict.fromkeys(agents, truncated)
        if forfeit:
            # The reason can name a card in the offender's hand, so only the offender gets it.
            for info in self.infos.values():
                info["forfeited_by"] = self.agent_selection
            self.infos[self.agent_selection] |= {"illegal_action": True, "illegal_reason": forfeit}
        self._settings.count_endings(1, forfeit is not None)

    def _shape(self, mover: str, ended: bool) -> None:
        """An agent's step lasts from one of its decisions to its next, or to the end."""
        game, shaping = self.game, self._settings.shaping
        assert shaping is not None
        self._potentials.setdefault(mover, 0.0)
        if not ended:
            self.rewards = dict.fromkeys(self.agents, 0.0)
        for agent, before in self._potentials.items():
            if ended or agent == self.agent_selection:
                flat = game.view(self._seats[agent]).observation()
                extra, self._potentials[agent] = shaping.step(before, flat, ended)
                self.rewards[agent] += float(extra)
                self._cumulative_rewards[agent] += float(extra)
