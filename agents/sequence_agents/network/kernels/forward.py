"""The window network's whole forward pass for one observation, without torch.

Every sum keeps one order, because rounding breaks `ppo`'s ties and its moves are frozen.
"""

from typing import NamedTuple

import numpy as np

from sequence_agents.network.kernels.lanes import LANES, load, relu, splat, store
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.survey import SURVEY, Tokens, survey_at, take_survey
from sequence_agents.network.kernels.tokens import (
    MOST_MOVE_TOKENS,
    MOST_TOKENS,
    board_tokens,
    move_tokens,
)
from sequence_agents.network.kernels.vocabulary import BOARD_TOKENS, MOVE_TOKENS
from sequence_env.core import api as core
from sequence_env.core.api import Bytes, Table, Vector, entry, inlined, kernel

# The weights are one [rows, width] matrix: two rows for each of the board's tokens, one for each
# of the moves', then the dense layers, with a row for each input and one for the bias.
HALVES = 2
MOVE_ROWS = HALVES * BOARD_TOKENS
TRUNK_ROWS = MOVE_ROWS + MOVE_TOKENS
TRUNK, SHIFT, QUERY, LAYERS = range(HALVES, HALVES + 4)  # rows of the activations


def dense_rows(width: int) -> tuple[int, int, int]:
    """The first rows of the shift, the query and the value, whose second starts with its bias."""
    shift = TRUNK_ROWS + HALVES * width + 1
    return shift, shift + width + 1, shift + 2 * (width + 1)


first_rows = inlined(dense_rows)


class Workspace(NamedTuple):
    """Memory for one pass at a time."""

    survey: Bytes
    tokens: Tokens  # the board's, with the moves' from MOST_TOKENS
    active: Tokens  # the units of a layer that are above zero
    activations: Floats  # [LAYERS, width]


def new_workspace(weights: Floats, moves: int = 1) -> Workspace:
    return Workspace(
        np.empty((1, SURVEY.itemsize), np.uint8),
        np.empty(MOST_TOKENS + moves * MOST_MOVE_TOKENS, np.int16),
        np.empty(HALVES * weights.shape[1], np.int16),
        np.empty((LAYERS, weights.shape[1]), np.float32),
    )


@inlined
def list_active(activations: Floats, first: int, stop: int, active: Tokens) -> int:
    """Number the units of those rows from 0, list the ones above zero, and return how many."""
    size, width = 0, activations.shape[1]
    for unit in range((stop - first) * width):
        active[np.uint64(size)] = unit
        size += activations.flat[first * width + unit] > 0
    return size


@inlined
def _dense(
    weights: Floats, first: int, bias: int, lane: int, work: Workspace, row: int, size: int
) -> Vector:
    sums, inputs = load(weights, bias, lane), row * weights.shape[1]
    for index in range(size):
        unit = work.active[np.uint64(index)]
        sums += splat(work.activations.flat[inputs + unit]) * load(weights, first + unit, lane)
    return sums


@kernel
def read_board(rules: Table, weights: Floats, observation: Bytes, work: Workspace) -> float:
    """After `take_survey`: the observer's expected reward."""
    survey, width, tokens = survey_at(work.survey, 0), weights.shape[1], work.tokens
    size = survey.token_count = board_tokens(rules, observation, survey, tokens, 0)
    for lane in range(0, HALVES * width, LANES):
        sums = splat(0)
        for index in range(size):
            sums += load(weights, HALVES * tokens[np.uint64(index)], lane)
        store(work.activations, 0, lane, relu(sums))
    shift_rows, _, value_rows = first_rows(width)
    size, value = list_active(work.activations, 0, HALVES, work.active), np.float32(0)
    for lane in range(0, width, LANES):
        trunk = relu(_dense(weights, TRUNK_ROWS, shift_rows - 1, lane, work, 0, size))
        store(work.activations, TRUNK, lane, trunk)
        value += core.total(trunk * load(weights, value_rows, lane))
    return value + weights[value_rows + 1, 0]


@kernel
def prepare_moves(weights: Floats, work: Workspace) -> None:
    """After `read_board`: what the board says about every move."""
    width = weights.shape[1]
    size = list_active(work.activations, TRUNK, TRUNK + 1, work.active)
    shift_rows, query_rows, _ = first_rows(width)
    for lane in range(0, width, LANES):
        for row, first in ((SHIFT, shift_rows), (QUERY, query_rows)):
            sums = _dense(weights, first, first + width, lane, work, TRUNK, size)
            store(work.activations, row, lane, sums)


@inlined
def move_logit(weights: Floats, work: Workspace, start: int, stop: int) -> float:
    """After `prepare_moves`: the logit of the move that has those of `work.tokens`."""
    logit = np.float32(0)
    for lane in range(0, weights.shape[1], LANES):
        sums = load(work.activations, SHIFT, lane)
        for index in range(start, stop):
            sums += load(weights, MOVE_ROWS + work.tokens[np.uint64(index)], lane)
        logit += core.total(relu(sums) * load(work.activations, QUERY, lane))
    return logit  # type: ignore[return-value]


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
    """Write each value, and the logits of the legal actions alone."""
    rules, survey = core.table_at(table, 0), survey_at(work.survey, 0)
    for row in range(len(observations)):
        observation, mask = observations[row], masks[row]
        take_survey(rules, observation, survey)
        values[row] = read_board(rules, weights, observation, work)
        prepare_moves(weights, work)
        for action in range(len(mask)):
            if mask[action]:
                stop = move_tokens(rules, observation, survey, action, work.tokens, MOST_TOKENS)
                logits[row, action] = move_logit(weights, work, MOST_TOKENS, stop)
