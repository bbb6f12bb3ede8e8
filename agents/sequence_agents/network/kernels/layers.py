"""The network's two sparse layers and their gradients, for training on a CPU.

Fused like this, they never hold a [moves, WIDTH] array, and memory traffic is most of the cost
of the same layers in torch.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.kernels.lanes import load, splat, store
from sequence_agents.network.kernels.tokens import Integers, Tokens
from sequence_env.core import api as core
from sequence_env.core.api import Vector, entry, inlined

Floats: TypeAlias = NDArray[np.float32]

BOARD_BLOCKS = 2  # the board's embedding is this many rows of lanes
# Most legal moves are hopeless uses of a wild card. Their share of the gradient is left out.
NEGLIGIBLE = 1e-4


@inlined
def embed(
    matrix: Floats, first: int, stride: int, tokens: Tokens, start: int, stop: int, sums: Vector
) -> Vector:
    """Add row `first + stride * token` to `sums` for each token."""
    for index in range(start, stop):
        sums += load(matrix, first + stride * tokens[np.uint64(index)])
    return sums


@inlined
def _add_to_rows(
    matrix: Floats, first: int, stride: int, tokens: Tokens, start: int, stop: int, change: Vector
) -> None:
    for index in range(start, stop):
        row = first + stride * tokens[np.uint64(index)]
        store(matrix, row, load(matrix, row) + change)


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
def board_forward(embedding: Floats, tokens: Tokens, starts: Integers, sums: Floats) -> None:
    for row in range(len(sums)):
        for block in range(BOARD_BLOCKS):
            start, stop = starts[row], starts[row + 1]
            summed = embed(embedding, block, BOARD_BLOCKS, tokens, start, stop, splat(0))
            store(sums, BOARD_BLOCKS * row + block, summed)


@entry
def board_backward(d_sums: Floats, tokens: Tokens, starts: Integers, d_embedding: Floats) -> None:
    for row in range(len(d_sums)):
        for block in range(BOARD_BLOCKS):
            change = load(d_sums, BOARD_BLOCKS * row + block)
            _add_to_rows(
                d_embedding, block, BOARD_BLOCKS, tokens, starts[row], starts[row + 1], change
            )


@entry
def moves_forward(
    embedding: Floats,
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
            sums = embed(embedding, 0, 1, tokens, starts[move], starts[move + 1], load(shift, row))
            logits[move] = core.total(core.where_positive(sums, sums) * load(query, row))


@entry
def moves_backward(
    embedding: Floats,
    shift: Floats,
    query: Floats,
    tokens: Tokens,
    starts: Integers,
    first_moves: Integers,
    d_logits: Floats,
    d_embedding: Floats,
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
            sums = embed(embedding, 0, 1, tokens, start, stop, load(shift, row))
            gate = core.where_positive(sums, splat(d_logits[move]))
            store(d_query, row, load(d_query, row) + gate * sums)
            change = gate * load(query, row)
            store(d_shift, row, load(d_shift, row) + change)
            _add_to_rows(d_embedding, 0, 1, tokens, start, stop, change)
