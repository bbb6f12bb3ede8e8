"""The built-in networks, as torch modules under the same contract as a user's."""

import numpy as np
import torch
from torch import Tensor, nn

from sequence_agents.network.embeddings import BOARD, MOVES, Embedding
from sequence_agents.network.kernels.forward import HALVES
from sequence_agents.network.matrix import DEFAULT_WIDTH, check_width, has_house_tokens
from sequence_agents.network.token_lists import tokenize
from sequence_agents.network.torch_module import MASKED
from sequence_agents.training.sparse import embed_board, places, score_moves
from sequence_env import Rules, observation_layout, split_observation
from sequence_env.core.api import Bytes, Flags
from sequence_env.errors import InputError

_MOST_MLP_WIDTH = 4096


class _Table(nn.Module):
    scale: Tensor
    families: Tensor

    def __init__(self, embedding: Embedding, width: int, rules: Rules) -> None:
        super().__init__()
        if not has_house_tokens(rules):
            embedding = embedding.without_house_tokens()
        self.own = nn.Parameter(torch.zeros(len(embedding.scale), width))
        shared = 0.1 * torch.randn(embedding.family_count, width)
        shared[embedding.plain_families :] = 0
        self.shared = nn.Parameter(shared)
        self.register_buffer("scale", torch.tensor(embedding.scale), persistent=False)
        self.register_buffer("families", torch.tensor(embedding.families.T.copy()), False)

    def forward(self) -> Tensor:
        first, second = (self.shared.index_select(0, family) for family in self.families)
        return self.scale * (self.own + first + second)


class Window(nn.Module):
    """The window network, which docs/network.md describes."""

    def __init__(self, rules: Rules, width: int = DEFAULT_WIDTH) -> None:
        super().__init__()
        self.rules, width = rules, check_width(width)
        self.board = _Table(BOARD, HALVES * width, rules)
        self.moves = _Table(MOVES, width, rules)
        self.trunk = nn.Linear(HALVES * width, width)
        self.shift = nn.Linear(width, width)
        self.query = nn.Linear(width, width)
        self.value_net = nn.Linear(width, 1)
        with torch.no_grad():  # start close to the uniform policy
            self.query.weight *= 0.1

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        counts = self._as_counts(observations)
        tokens = tokenize(self.rules, counts, self._might_be_legal(counts))
        trunk = self.trunk(embed_board(self.board(), tokens).relu()).relu()
        scores = score_moves(self.moves(), self.shift(trunk), self.query(trunk), tokens)
        logits = scores.new_full((len(counts), self.rules.action_count), MASKED)
        return logits.index_put(places(tokens, logits.device), scores), self.value_net(trunk)[:, 0]

    def _as_counts(self, observations: Tensor) -> Bytes:
        layout = observation_layout(self.rules)
        exact = observations.detach().float().cpu().numpy() / layout.scale
        counts = np.rint(exact)
        if not ((np.abs(exact - counts) < 0.1) & (counts >= 0) & (counts <= layout.largest)).all():
            raise InputError(
                "the window network reads counts from the environment's own observations, but "
                "these have been changed. Remove the wrapper that does so; VecNormalize needs "
                "norm_obs=False"
            )
        return counts.astype(np.uint8)

    def _might_be_legal(self, counts: Bytes) -> Flags:
        """Scoring a move takes time, and most moves on cells are plainly illegal."""
        parts, size = split_observation(self.rules, counts), len(counts)
        chips = parts["chips"].reshape(size, self.rules.teams, len(self.rules.cells)) > 0
        on_cells = np.hstack(
            [
                parts["playable"].reshape(chips[:, 0].shape) > 0,
                ~chips.any(axis=1) & (parts["wild_held"][:, None] > 0),
                chips[:, 1:].any(axis=1) & (parts["remove_held"][:, None] > 0),
            ]
        )
        others = np.ones((size, self.rules.action_count - on_cells.shape[1]), bool)
        return np.hstack([on_cells, others])


class Mlp(nn.Module):
    """The layers, names and first weights of Stable-Baselines3's `MlpPolicy`, whose width is 64."""

    def __init__(self, rules: Rules, width: int = 256) -> None:
        super().__init__()
        if not 1 <= width <= _MOST_MLP_WIDTH:
            raise InputError(f"mlp: width must be from 1 to {_MOST_MLP_WIDTH}, not {width}")
        self.rules = rules

        def layer(inputs: int, outputs: int, gain: float = 2**0.5) -> nn.Linear:
            linear = nn.Linear(inputs, outputs)
            nn.init.orthogonal_(linear.weight, gain)
            nn.init.zeros_(linear.bias)
            return linear

        def body() -> nn.Module:
            first = layer(observation_layout(rules).size, width)
            return nn.Sequential(first, nn.Tanh(), layer(width, width), nn.Tanh())

        self.mlp_extractor = nn.ModuleDict({"policy_net": body(), "value_net": body()})
        self.action_net, self.value_net = layer(width, rules.action_count, 0.01), layer(width, 1, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        for_policy, for_value = (body(observations) for body in self.mlp_extractor.values())
        return self.action_net(for_policy), self.value_net(for_value)[:, 0]


BUILT_IN = {"window": Window, "mlp": Mlp}
