"""Many observations as lists of tokens, for the sparse layers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.inference import check_inputs
from sequence_agents.network.kernels import tokens
from sequence_agents.network.kernels.survey import SURVEY, Tokens
from sequence_agents.network.kernels.tokens import Integers
from sequence_env import Rules, observation_layout
from sequence_env.core.api import Bytes
from sequence_env.support.arguments import for_kernel


class Tokenized(NamedTuple):
    """Ragged lists: item `i` of each runs from `starts[i]` to `starts[i + 1]`."""

    board: Tokens
    board_starts: Integers  # [observations + 1]
    moves: Tokens
    move_starts: Integers  # [moves + 1]
    actions: Integers  # [moves]
    first_moves: Integers  # [observations + 1]

    @property
    def size(self) -> int:
        return len(self.first_moves) - 1


def tokenize(rules: Rules, observations: Bytes, masks: NDArray[np.bool_]) -> Tokenized:
    check_inputs(rules, observation_layout(rules).size, observations, masks)
    size, moves = len(masks), int(np.count_nonzero(masks))
    of_board, of_move = tokens.most_tokens(len(rules.windows), len(rules.cells), rules.line)
    result = Tokenized(
        np.empty(size * of_board, np.int16),
        np.empty(size + 1, np.int64),
        np.empty(moves * of_move, np.int16),
        np.empty(moves + 1, np.int64),
        np.empty(moves, np.int64),
        np.empty(size + 1, np.int64),
    )
    scratch = np.empty((1, SURVEY.itemsize), np.uint8)
    legal = for_kernel(masks).view(np.uint8)
    tokens.tokenize(rules.table, for_kernel(observations), legal, scratch, *result)
    return result
