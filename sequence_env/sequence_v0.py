"""Sequence for PettingZoo, under the names that its own environments use."""

from typing import Any

from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from sequence_env.adapters.pettingzoo import SequenceAECEnv

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = SequenceAECEnv


def parallel_env(*args: Any, **settings: Any) -> ParallelEnv[str, Any, Any]:
    """`env(...)` in PettingZoo's turn-based wrapper: only the mover's action is played."""
    return turn_based_aec_to_parallel(env(*args, **settings))
