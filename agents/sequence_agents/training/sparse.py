"""The window network's sparse layers for torch: compiled on a CPU, stock elsewhere."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from sequence_agents.network.kernels import layers
from sequence_agents.network.kernels.lanes import whole_lanes
from sequence_agents.network.kernels.survey import Tokens
from sequence_agents.network.kernels.tokens import Integers
from sequence_agents.network.token_lists import Tokenized


def places(batch: Tokenized, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each move's observation and action."""
    rows = np.repeat(np.arange(batch.size), np.diff(batch.first_moves))
    return torch.as_tensor(rows, device=device), torch.as_tensor(batch.actions, device=device)


def _arrays(*tensors: Tensor) -> list[layers.Floats]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


class _EmbedBoard(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, batch: Tokenized) -> Tensor:
        context.batch, context.shape = batch, table.shape
        sums = table.new_empty(batch.size, table.shape[1])
        layers.board_forward(_arrays(table)[0], batch.board, batch.board_starts, sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        batch, d_table = context.batch, gradients[0].new_zeros(context.shape)
        d_sums = _arrays(*gradients)[0]
        layers.board_backward(d_sums, batch.board, batch.board_starts, d_table.numpy())
        return d_table, None


class _ScoreMoves(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, batch: Tokenized, *inputs: Tensor) -> Tensor:
        context.save_for_backward(*inputs)
        context.lists = (batch.moves, batch.move_starts, batch.first_moves)
        logits = inputs[0].new_empty(len(batch.actions))
        arguments: list[Any] = [*_arrays(*inputs), *context.lists, logits.numpy()]
        layers.moves_forward(*arguments)
        return logits

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        inputs = context.saved_tensors
        d_inputs = [torch.zeros(tensor.shape) for tensor in inputs]
        arguments: list[Any] = [*_arrays(*inputs), *context.lists, *_arrays(*gradients, *d_inputs)]
        layers.moves_backward(*arguments)
        return None, *d_inputs


def _is_compiled_for(table: Tensor) -> bool:
    return table.device.type == "cpu" and table.dtype == torch.float32


def _padded(matrix: Tensor) -> Tensor:
    extra = whole_lanes(matrix.shape[1]) - matrix.shape[1]
    return pad(matrix, (0, extra)) if extra else matrix


def _bag(table: Tensor, items: Tokens, starts: Integers) -> Tensor:
    indices = torch.as_tensor(items[: starts[-1]], device=table.device).long()
    offsets = torch.as_tensor(starts, device=table.device)
    return embedding_bag(indices, table, offsets, mode="sum", include_last_offset=True)


def embed_board(table: Tensor, batch: Tokenized) -> Tensor:
    """[observations, width]: the sum of each one's embedded tokens."""
    if _is_compiled_for(table):
        return _EmbedBoard.apply(_padded(table), batch)[:, : table.shape[1]]
    return _bag(table, batch.board, batch.board_starts)


def score_moves(table: Tensor, shift: Tensor, query: Tensor, batch: Tokenized) -> Tensor:
    """[moves]: `query . relu(shift + embedded tokens)`, with each move's observation's rows."""
    shift, query = shift.to(table.dtype), query.to(table.dtype)  # which differ under autocast
    if _is_compiled_for(table):
        return _ScoreMoves.apply(batch, *map(_padded, (table, shift, query)))
    rows, _ = places(batch, table.device)
    hidden = (_bag(table, batch.moves, batch.move_starts) + shift[rows]).relu()
    return (hidden * query[rows]).sum(1)
