"""A network of 3,400 weights that beats `greedy` within minutes. It needs the `train` extra.

sequence train --policy examples/lines_network.py:Net --minutes 3 --out runs/lines
sequence evaluate runs/lines@policy=examples/lines_network.py:Net greedy
"""

from torch import Tensor, nn

from sequence_agents.training import Heads, Lines
from sequence_env import Rules


class Net(nn.Module):
    def __init__(self, rules: Rules, width: int = 32) -> None:
        super().__init__()
        lines = Lines(rules)
        self.body = nn.Sequential(
            lines,
            nn.Conv2d(lines.channels, width, 1),
            nn.ReLU(),
            nn.Conv2d(width, width, 1),
            nn.ReLU(),
        )
        self.heads = Heads(rules, width)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        return self.heads(self.body(observations))
