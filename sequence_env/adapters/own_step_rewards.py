"""A wrapper for libraries that look for an agent's reward only on the steps that it takes."""

from typing import Any

import numpy as np
from pettingzoo import AECEnv

from sequence_env.moves import notation


class OwnStepRewards(AECEnv[str, Any, Any]):
    """Pays each agent, and ends its episode, on a step of its own.

    A game is lost on another seat's move. TorchRL puts that reward on a row where the loser waits,
    which a learner leaves out. Here each step pays the agent that takes it what `last()` would have
    told it, and after the game's end every agent takes one closing step, for which its mask allows
    `pass` alone. All rewards come one step of the agent's own later, so no best policy changes.

    Args:
        env: A `sequence_v0.env(...)`. Any attribute that the wrapper lacks is that one's.

    Example:
        >>> from sequence_env import sequence_v0
        >>> env = OwnStepRewards(sequence_v0.env("kids"))
        >>> env.reset(seed=0)
        >>> env.step(0)  # a free corner, which forfeits
        >>> env.step("pass")
        >>> env.rewards, env.terminations
        ({'player_0': -1.0, 'player_1': 0.0}, {'player_0': True, 'player_1': False})
    """

    def __init__(self, env: Any) -> None:
        self.env = env

    def __getattr__(self, name: str) -> Any:
        if name == "env" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.env, name)

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self.agents, self.agent_selection = list(self.env.agents), self.env.agent_selection
        self.rewards, self._cumulative_rewards = dict(self.env.rewards), dict(self.env.rewards)
        self.terminations, self.truncations = (
            dict(self.env.terminations),
            dict(self.env.truncations),
        )
        self.infos = dict(self.env.infos)

    def step(self, action: Any) -> None:
        if self.agents and not self.env.agents:
            self._was_dead_step(action)
            return
        _, owed, terminated, truncated, info = self.env.last(observe=False)
        self.env.step(None if terminated or truncated else action)
        agent = self.agent_selection
        self.rewards = dict.fromkeys(self.agents, 0.0) | {agent: owed}
        self._cumulative_rewards[agent], self.infos[agent] = owed, info
        self.terminations[agent], self.truncations[agent] = terminated, truncated
        self.agent_selection = self.env.agent_selection if self.env.agents else self.agents[0]

    def observe(self, agent: str) -> Any:
        seen = self.env.observe(agent)
        if self.env.terminations.get(agent, True) or self.env.truncations[agent]:
            seen["action_mask"] = np.zeros_like(seen["action_mask"])
            seen["action_mask"][notation(self.env.rules).read("pass").action] = 1
        return seen

    def observation_space(self, agent: str) -> Any:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> Any:
        return self.env.action_space(agent)

    def state(self) -> Any:
        return self.env.state()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()
