"""The first layer of a convolutional network."""

import numpy as np

from sequence_env import Rules, observation_layout, observation_planes, plane_names
from sequence_env.errors import InputError
from sequence_env.support.extras import require_extra
from sequence_env.variants.rules import check_rules

require_extra("train", "torch")
import torch  # noqa: E402


class Planes(torch.nn.Module):
    """A torch module from flat observations to channels-first planes, with nothing to learn.

    It gives what `sequence_env.observation_planes` gives, on whichever device it is moved to.

    Args:
        rules: The rules whose observations it takes.

    Attributes:
        names: What each channel holds.
        channels: How many there are, for the first convolution.

    Example:
        >>> from sequence_env import load_rules
        >>> rules = load_rules("kids")
        >>> planes = Planes(rules)
        >>> observations = torch.zeros(5, observation_layout(rules).size)
        >>> planes(observations).shape == (5, planes.channels, rules.rows, rules.columns)
        True
    """

    _sources: torch.Tensor  # [channels, rows, columns]: the feature that each cell copies

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self.names = plane_names(check_rules(rules))
        self.channels = len(self.names)
        self._features = observation_layout(rules).size
        sources = torch.tensor(observation_planes(rules, np.arange(self._features)))
        self.register_buffer("_sources", sources, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Lay observations out on the board.

        Args:
            observations: [..., features].

        Returns:
            [..., channels, rows, columns], of the same type.

        Raises:
            InputError: The last dimension is not the observation's size.
        """
        if observations.shape[-1:] != (self._features,):
            shape = list(observations.shape)
            raise InputError(f"Planes takes observations [n, {self._features}], not {shape}")
        cells = observations.index_select(-1, self._sources.flatten())
        return cells.unflatten(-1, self._sources.shape)
