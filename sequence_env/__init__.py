"""The board game Sequence as a fast, exact reinforcement-learning environment."""

from sequence_env.adapters.registration import register_environments as _register_environments
from sequence_env.batch import Batch, Step
from sequence_env.errors import (
    IllegalMove,
    InputError,
    PositionError,
    RecordError,
    RulesError,
    UnreadableMove,
)
from sequence_env.game import Game, View
from sequence_env.line_counts import line_planes
from sequence_env.moves import Move
from sequence_env.observation import (
    observation_layout,
    observation_planes,
    plane_names,
    split_observation,
)
from sequence_env.support.software import VERSION
from sequence_env.variants import Rules, builtin_variants, load_rules

__version__ = VERSION

__all__ = [
    "Batch",
    "Game",
    "IllegalMove",
    "InputError",
    "Move",
    "PositionError",
    "RecordError",
    "Rules",
    "RulesError",
    "Step",
    "UnreadableMove",
    "View",
    "builtin_variants",
    "line_planes",
    "load_rules",
    "observation_layout",
    "observation_planes",
    "plane_names",
    "split_observation",
]

# `gymnasium.make("sequence_env:Sequence-v0")` imports this module and expects the name to exist.
_register_environments()
