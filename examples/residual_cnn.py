"""A small residual CNN for the trainer, which needs the `train` extra.

sequence train --policy examples/residual_cnn.py:ResidualCnn@width=32,blocks=2 --out runs/cnn
sequence evaluate runs/cnn@policy=examples/residual_cnn.py:ResidualCnn greedy
"""

import torch
from torch import Tensor, nn

from sequence_agents.training import Planes
from sequence_env import Rules


def convolution(inputs: int, outputs: int, size: int) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class ResidualCnn(nn.Module):
    def __init__(self, rules: Rules, width: int = 16, blocks: int = 1) -> None:
        super().__init__()
        planes = Planes(rules)
        self.stem = nn.Sequential(planes, convolution(planes.channels, width, 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(convolution(width, width, 5), nn.ReLU(), convolution(width, width, 3))
            for _ in range(blocks)
        )
        # The first actions are three planes: a board card, a wild card or a removal on each cell.
        self.cell_moves = nn.Conv2d(width, 3, 1)
        self.other_moves = nn.Linear(2 * width, rules.action_count - 3 * rules.rows * rules.columns)
        self.value = nn.Sequential(nn.Linear(2 * width, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        board = self.stem(observations).relu()
        for block in self.blocks:
            board = (board + block(board)).relu()
        pooled = torch.cat([board.mean((2, 3)), board.amax((2, 3))], 1)
        logits = torch.cat([self.cell_moves(board).flatten(1), self.other_moves(pooled)], 1)
        return logits, self.value(pooled)[:, 0]
