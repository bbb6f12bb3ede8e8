"""The network's two sparse layers and their gradients, for training on a CPU.

Fused like this, they never hold a [moves, width] array, and memory traffic is most of the cost
of the same layers in torch.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.lanes import LANES, add, load, relu, splat, store
from sequence_agents.network.kernels.survey import Tokens
from sequence_agents.network.kernels.tokens import Integers
from sequence_env.core import api as core
from sequence_env.core.api import Vector, entry, inlined

Floats: TypeAlias = NDArray[np.float32]

# Most legal moves are hopeless uses of a wild card. Their share of the gradient is left out.
NEGLIGIBLE = 1e-4


@inlined
def embed(table: Floats, lane: int, tokens: Tokens, start: int, stop: int, sums: Vector) -> Vector:
    """Add each token's row to `sums`."""
    for index in range(start, stop):
        sums += load(table, tokens[np.uint64(index)], lane)
    return sums


@inlined
def spread(table: Floats, lane: int, tokens: Tokens, start: int, stop: int, change: Vector) -> None:
    """Add `change` to each token's row."""
    for index in range(start, stop):
        add(table, tokens[np.uint64(index)], lane, change)


@entry
def dense(inputs: Floats, weight: Floats, outputs: Floats) -> None:
    """Add `inputs @ weight`. BLAS rounds a row by its place, and a move must not depend on that."""
    for row in range(len(inputs)):
        sums = outputs[row]
        for index in range(len(weight)):
            factor, weights = inputs[row, index], weight[index]
            if factor != 0:
                for unit in range(len(sums)):
                    sums[unit] += factor * weights[unit]


@entry
def board_forward(table: Floats, tokens: Tokens, starts: Integers, sums: Floats) -> None:
    for row in range(len(sums)):
        for lane in range(0, table.shape[1], LANES):
            summed = embed(table, lane, tokens, starts[row], starts[row + 1], splat(0))
            store(sums, row, lane, summed)


@entry
def board_backward(d_sums: Floats, tokens: Tokens, starts: Integers, d_table: Floats) -> None:
    for row in range(len(d_sums)):
        for lane in range(0, d_table.shape[1], LANES):
            spread(d_table, lane, tokens, starts[row], starts[row + 1], load(d_sums, row, lane))


@entry
def moves_forward(
    table: Floats,
    shift: Floats,
    query: Floats,
    tokens: Tokens,
    starts: Integers,
    first_moves: Integers,
    logits: Floats,
) -> None:
    """A move's logit is `query . relu(shift + its embedded tokens)`."""
    for row in range(len(shift)):
        for move in range(first_moves[row], first_moves[row + 1]):
            start, stop, logits[move] = starts[move], starts[move + 1], 0
            for lane in range(0, table.shape[1], LANES):
                sums = embed(table, lane, tokens, start, stop, load(shift, row, lane))
                logits[move] += core.total(relu(sums) * load(query, row, lane))


@entry
def moves_backward(
    table: Floats,
    shift: Floats,
    query: Floats,
    tokens: Tokens,
    starts: Integers,
    first_moves: Integers,
    d_logits: Floats,
    d_table: Floats,
    d_shift: Floats,
    d_query: Floats,
) -> None:
    for row in range(len(shift)):
        largest = 0.0
        for move in range(first_moves[row], first_moves[row + 1]):
            largest = max(largest, abs(d_logits[move]))
        for move in range(first_moves[row], first_moves[row + 1]):
            if abs(d_logits[move]) <= NEGLIGIBLE * largest:
                continue
            start, stop = starts[move], starts[move + 1]
            for lane in range(0, table.shape[1], LANES):
                sums = embed(table, lane, tokens, start, stop, load(shift, row, lane))
                gate = core.where_positive(sums, splat(d_logits[move]))
                add(d_query, row, lane, gate * sums)
                change = gate * load(query, row, lane)
                add(d_shift, row, lane, change)
                spread(d_table, lane, tokens, start, stop, change)
