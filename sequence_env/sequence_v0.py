"""Sequence for PettingZoo, under the names that its own environments use."""

from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from sequence_env.adapters.own_step_rewards import OwnStepRewards
from sequence_env.adapters.pettingzoo import SequenceAECEnv

__all__ = ["OwnStepRewards", "env", "parallel_env", "raw_env"]

env = raw_env = SequenceAECEnv


def parallel_env(*args: Any, **settings: Any) -> ParallelEnv[str, Any, Any]:
    """`env(...)` in PettingZoo's turn-based wrapper: only the mover's action is played.

    Args:
        *args: As for `env`.
        **settings: As for `env`. Libraries that draw every seat's action from its mask need
            `waiting_mask="pass"`.

    Returns:
        A parallel environment, whose `step` takes a dict with at least the mover's action.

    Raises:
        InputError: A setting cannot be used.

    Example:
        >>> table = parallel_env("kids", waiting_mask="pass")
        >>> observations, infos = table.reset(seed=0)
        >>> int(observations["player_1"]["action_mask"].sum())
        1
    """
    return turn_based_aec_to_parallel(env(*args, **settings))
