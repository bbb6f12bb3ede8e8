"""Entering the environments in the libraries' registries, by name, so that none is imported."""

import gymnasium
import pettingzoo

GYMNASIUM_ID = "Sequence-v0"
PETTINGZOO_ID = "sequence_env/sequence-v0"


def register_environments() -> None:
    if GYMNASIUM_ID not in gymnasium.registry:
        gymnasium.register(
            GYMNASIUM_ID,
            entry_point="sequence_env.adapters.gymnasium:SequenceEnv",
            vector_entry_point="sequence_env.adapters.gymnasium_vector:SequenceVectorEnv",
        )
    # Older versions of PettingZoo have no registry.
    if hasattr(pettingzoo, "aec_registry") and PETTINGZOO_ID not in pettingzoo.aec_registry:
        pettingzoo.register("aec", PETTINGZOO_ID, "sequence_env.sequence_v0:env")
        pettingzoo.register("parallel", PETTINGZOO_ID, "sequence_env.sequence_v0:parallel_env")
