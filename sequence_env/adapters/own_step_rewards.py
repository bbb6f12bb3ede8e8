"""A wrapper for libraries that look for an agent's reward only on the steps that it takes."""

from typing import Any

import numpy as np
from pettingzoo.utils import BaseWrapper

from sequence_env.moves import notation


class OwnStepRewards(BaseWrapper[str, Any, Any]):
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

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a game.

        Args:
            seed: As for the environment.
            options: As for the environment.
        """
        self.env.reset(seed=seed, options=options)
        self.agents, self.agent_selection = list(self.env.agents), self.env.agent_selection
        self.rewards, self._cumulative_rewards = dict(self.env.rewards), dict(self.env.rewards)
        self.terminations, self.truncations = (
            dict(self.env.terminations),
            dict(self.env.truncations),
        )
        self.infos = dict(self.env.infos)

    def step(self, action: Any) -> None:
        """Play the action of `agent_selection`, and pay that agent.

        Args:
            action: As for the environment. That of a closing step is ignored.
        """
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
        """What a seat sees.

        Args:
            agent: Any agent.

        Returns:
            The environment's observation; after the end, with a mask that allows `pass` alone.
        """
        seen = self.env.observe(agent)
        if self.env.terminations.get(agent, True) or self.env.truncations[agent]:
            seen["action_mask"] = np.zeros_like(seen["action_mask"])
            seen["action_mask"][notation(self.env.rules).read("pass").action] = 1
        return seen
