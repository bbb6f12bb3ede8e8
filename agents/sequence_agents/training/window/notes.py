"""What is kept of one game's decisions until its end, when their gradients can be found."""

from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels.forward import LAYERS
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.survey import Tokens
from sequence_agents.network.kernels.tokens import MOST_MOVE_TOKENS, MOST_TOKENS
from sequence_env.core import api as core
from sequence_env.core.api import Bytes

_MOST_DECISIONS = 1024  # a longer game counts as drawn

DECISION = np.dtype(
    [
        *[(name, "<i8") for name in ("seat", "turns", "begins_turn", "is_paired")],
        ("sizes", "<i8", 3),  # where the tokens of the board, the move and its rival end
        ("value", "<f8"),
        ("lead", "<f8"),  # of the move's logit over the rival's
        ("rival", "<f8"),  # what came of the rival
    ]
)
decision_at = core.accessor("Decision", DECISION)


class Notes(NamedTuple):
    game: Bytes
    decisions: Bytes
    tokens: Tokens  # [decisions, tokens]
    activations: Floats  # [decisions, LAYERS, width]
    changes: Floats  # [LAYERS, width]: the gradient of one decision's activations


def new_notes(width: int) -> Notes:
    return Notes(
        core.new_states(1),
        np.zeros((_MOST_DECISIONS, DECISION.itemsize), np.uint8),
        np.zeros((_MOST_DECISIONS, MOST_TOKENS + 2 * MOST_MOVE_TOKENS), np.int16),
        np.zeros((_MOST_DECISIONS, LAYERS, width), np.float32),
        np.zeros((LAYERS, width), np.float32),
    )
