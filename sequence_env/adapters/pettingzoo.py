"""The PettingZoo AEC environment, in which the caller plays every seat."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete
from numpy.typing import NDArray
from pettingzoo import AECEnv

from sequence_env.adapters.keywords import RENDER_FPS, RENDER_MODES, Keywords, Variant
from sequence_env.game import Game
from sequence_env.support.seeds import check_seed, derive_seed

Observation = dict[str, NDArray[Any]]


class QuickDiscrete(Discrete):
    """`Discrete.sample(mask)` takes longer than our whole step, so this has a shorter way."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        is_mask = type(mask) is np.ndarray and mask.dtype == np.int8 and mask.ndim == 1
        if is_mask and probability is None and len(mask) == self.n:
            legal = mask.nonzero()[0]
            if 0 < len(legal) == mask.tobytes().count(1):
                return legal[int(self.np_random.random() * len(legal))]
        return super().sample(mask, probability)


class SequenceAECEnv(AECEnv[str, Observation, Any]):
    """`sequence_v0.env()`. docs/environments.md lists the keywords.

    It checks the order of calls and the actions itself, and so needs no wrapper.
    """

    metadata = {  # noqa: RUF012
        "name": "sequence_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    game: Game  # the game itself, hidden cards and all; `reset` deals it

    def __init__(
        self, variant: Variant = "classic", *, render_mode: str | None = None, **settings: Any
    ) -> None:
        self._settings = Keywords(variant, render_mode, **settings)
        self._encoding = encoding = self._settings.encoding
        self.rules, self.render_mode = self._settings.rules, render_mode
        self._seats = {f"player_{seat}": seat for seat in range(self.rules.players)}
        self.possible_agents = list(self._seats)
        actions = self.rules.action_count
        self.action_spaces = {agent: QuickDiscrete(actions) for agent in self._seats}
        self.observation_spaces = {
            agent: Dict(observation=encoding.space(), action_mask=Box(0, 1, (actions,), np.int8))
            for agent in self._seats
        }
        parts = encoding.flat.slices
        self._held = slice(parts["hand"].start, parts["remove_held"].stop)
        hand_scales = [encoding.flat.scale[self._held]] * self.rules.players
        self._state_scale = np.concatenate([encoding.flat.scale, *hand_scales])
        self.state_space = Box(0, 1, self._state_scale.shape, np.float32)
        self._next_seed = check_seed(None)
        self._dealt = False

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal `Game(rules, seed)`, or with `options={"game": game}` go on from a copy of it."""
        given = self._settings.game_to_continue(options)
        seed = self._next_seed if seed is None else check_seed(seed)
        self._next_seed = derive_seed(seed, "next game")
        self.game = Game(self.rules, seed) if given is None else given
        self._dealt = True
        self.agents = agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self._potentials: dict[str, Any] = {}  # of the agents that have moved
        self._skip_agent_selection = None
        self.agent_selection = agents[self.game.to_move]
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        self._require_reset()
        if not self.agents:
            raise ResetNeeded("the game is over and every agent has left; call reset()")
        game, mover = self.game, self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        forfeit = self._settings.play(game, action)
        self._cumulative_rewards[mover] = 0.0
        self.infos = {agent: {} for agent in self.agents}  # wrappers write into the old ones
        self.agent_selection = self.possible_agents[game.to_move]
        if game.is_over:
            self._finish(forfeit)
        if self._settings.shaping:
            self._shape(mover)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        self._require_reset()
        game, seat, encoding = self.game, self._seats[agent], self._encoding
        return {
            "observation": encoding.encode(encoding.bytes_of(game, seat)),
            "action_mask": encoding.mask_of(game, seat),
        }

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._require_reset()
        return super().last(observe)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_reset()
        return super().agent_iter(max_iter)

    def state(self) -> NDArray[np.float32]:
        """Seat 0's flat observation, then each seat's hand. For critics: it shows every hand."""
        self._require_reset()
        seen = [self._encoding.bytes_of(self.game, seat) for seat in self._seats.values()]
        return np.concatenate([seen[0], *(flat[self._held] for flat in seen)]) * self._state_scale

    def render(self) -> Any:
        """The table, with the hand of the seat to move."""
        self._require_reset()
        return self._settings.render(self.game, self.game.to_move)

    def close(self) -> None:
        self._settings.close()

    def _require_reset(self) -> None:
        if not self._dealt:
            raise ResetNeeded("no game has been dealt yet; call reset() first")

    def _finish(self, forfeit: dict[str, Any] | None) -> None:
        game, agents = self.game, self.agents
        self.rewards = dict(zip(agents, game.rewards, strict=True))
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(agents, not game.truncated)
        self.truncations = dict.fromkeys(agents, game.truncated)
        if forfeit:
            # The reason can name a card in the offender's hand, so only the offender gets it.
            self.infos = {agent: {"forfeited_by": self.agent_selection} for agent in agents}
            self.infos[self.agent_selection] |= forfeit

    def _shape(self, mover: str) -> None:
        """An agent's step lasts from one of its decisions to its next, or to the end."""
        game, shaping = self.game, self._settings.shaping
        assert shaping is not None
        self._potentials.setdefault(mover, 0.0)
        if not game.is_over:
            self.rewards = dict.fromkeys(self.agents, 0.0)
        for agent, before in self._potentials.items():
            if game.is_over or agent == self.agent_selection:
                flat = self._encoding.bytes_of(game, self._seats[agent])
                extra, self._potentials[agent] = shaping.step(before, flat, game.is_over)
                self.rewards[agent] += float(extra)
                self._cumulative_rewards[agent] += float(extra)
