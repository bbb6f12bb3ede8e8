"""The window network's whole forward pass for one observation, without torch."""

from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels.lanes import WIDTH, load, splat, store
from sequence_agents.network.kernels.layers import BOARD_BLOCKS, Floats, embed
from sequence_agents.network.kernels.tokens import (
    MOST_TOKENS,
    SURVEY,
    Tokens,
    board_tokens,
    move_tokens,
    survey_at,
    take_survey,
)
from sequence_agents.network.kernels.vocabulary import BOARD_TOKENS, MOVE_TOKENS
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Table, Vector, entry, inlined, kernel

# The weights are one [rows, WIDTH] matrix. A dense layer is a row for each input, then its bias.
MOVE_ROWS = BOARD_BLOCKS * BOARD_TOKENS
TRUNK_ROWS = MOVE_ROWS + MOVE_TOKENS
SHIFT_ROWS = TRUNK_ROWS + BOARD_BLOCKS * WIDTH + 1
QUERY_ROWS = SHIFT_ROWS + WIDTH + 1
VALUE_ROWS = QUERY_ROWS + WIDTH + 1  # the weights, then a row that starts with the bias
ROWS = VALUE_ROWS + 2

_TRUNK, _SHIFT, _QUERY = range(BOARD_BLOCKS, BOARD_BLOCKS + 3)  # rows of the activations


class Workspace(NamedTuple):
    """Memory for one pass at a time."""

    survey: Bytes
    tokens: Tokens
    activations: Floats


def new_workspace() -> Workspace:
    return Workspace(
        np.empty((1, SURVEY.itemsize), np.uint8),
        np.empty(MOST_TOKENS, np.int16),
        np.empty((_QUERY + 1) * WIDTH, np.float32),
    )


@inlined
def _dense(weights: Floats, first: int, activations: Floats, row: int, inputs: int) -> Vector:
    sums = load(weights, first + inputs)
    for index in range(inputs):
        sums += splat(activations[np.uint64(row * WIDTH + index)]) * load(weights, first + index)
    return sums


@kernel
def read_board(rules: Table, weights: Floats, observation: Bytes, work: Workspace) -> float:
    """The observer's expected reward."""
    survey = survey_at(work.survey, 0)
    take_survey(rules, observation, survey)
    size = board_tokens(rules, observation, survey, work.tokens, 0)
    for block in range(BOARD_BLOCKS):
        sums = embed(weights, block, BOARD_BLOCKS, work.tokens, 0, size, splat(0))
        store(work.activations, block, core.where_positive(sums, sums))
    trunk = _dense(weights, TRUNK_ROWS, work.activations, 0, BOARD_BLOCKS * WIDTH)
    trunk = core.where_positive(trunk, trunk)
    store(work.activations, _TRUNK, trunk)
    return core.total(trunk * load(weights, VALUE_ROWS)) + weights[VALUE_ROWS + 1, 0]


@kernel
def score_moves(
    rules: Table, weights: Floats, observation: Bytes, mask: Bytes, work: Workspace, logits: Floats
) -> None:
    """After `read_board`: the logit of each legal action, and minus infinity for the others."""
    survey, activations = survey_at(work.survey, 0), work.activations
    store(activations, _SHIFT, _dense(weights, SHIFT_ROWS, activations, _TRUNK, WIDTH))
    store(activations, _QUERY, _dense(weights, QUERY_ROWS, activations, _TRUNK, WIDTH))
    for action in range(len(mask)):
        logits[action] = -np.inf
        if mask[action]:
            size = move_tokens(rules, observation, survey, action, work.tokens, 0)
            sums = embed(weights, MOVE_ROWS, 1, work.tokens, 0, size, load(activations, _SHIFT))
            logits[action] = core.total(core.where_positive(sums, sums) * load(activations, _QUERY))


@entry
def forward(
    table: Bytes,
    weights: Floats,
    observations: Bytes,
    masks: Bytes,
    work: Workspace,
    logits: Floats,
    values: Floats,
) -> None:
    rules = core.table_at(table, 0)
    for row in range(len(observations)):
        values[row] = read_board(rules, weights, observations[row], work)
        score_moves(rules, weights, observations[row], masks[row], work, logits[row])
