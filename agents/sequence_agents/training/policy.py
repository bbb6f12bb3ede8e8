"""The window network as a policy for Stable-Baselines3's MaskablePPO."""

import os
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from sequence_agents.network.embeddings import BOARD, MOVES, Embedding
from sequence_agents.network.kernels.forward import HALVES
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.matrix import DEFAULT_WIDTH, check_width, has_house_tokens
from sequence_agents.network.token_lists import Tokenized, tokenize
from sequence_agents.network.weights import Weights
from sequence_agents.training.sparse import embed_board, places, score_moves
from sequence_env import Rules, observation_layout
from sequence_env.errors import InputError

_MASKED = -1e8  # as in sb3-contrib, where minus infinity would make the entropy NaN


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
        self.register_buffer(
            "families", torch.tensor(embedding.families.T.copy()), persistent=False
        )

    def forward(self) -> Tensor:
        first, second = (self.shared.index_select(0, family) for family in self.families)
        return self.scale * (self.own + first + second)


class WindowPolicy(MaskableActorCriticPolicy):
    """Use as `MaskablePPO(WindowPolicy, env, policy_kwargs={"rules": rules})`.

    The sum of all windows' embeddings feeds a small trunk, which gives the value. Each legal move
    sums the embeddings of the windows through its cell, and the trunk says how to weigh that sum.

    It takes the flat observation as the environments give it, as floats or as bytes. Every method
    raises `InputError` if a wrapper such as `VecNormalize` has changed the numbers.

    Args:
        observation_space: Of the flat observation.
        action_space: Of the same rules.
        lr_schedule: Stable-Baselines3's schedule of the learning rate.
        rules: The environment's.
        width: Units in each layer, up to 1,024. Time goes by whole multiples of 64.
        **options: For `MaskableActorCriticPolicy`, such as `optimizer_kwargs`.

    Raises:
        InputError: The spaces are not those of `rules`.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        *,
        rules: Rules,
        width: int = DEFAULT_WIDTH,
        **options: Any,
    ) -> None:
        self.rules, self.width = rules, check_width(width)
        self._layout = observation_layout(rules)
        actions = getattr(action_space, "n", None)
        shape = (self._layout.size,)
        if observation_space.shape != shape or actions != rules.action_count:
            raise InputError(
                f"WindowPolicy needs the flat observation of {rules!r}, {shape}, and "
                f"its {rules.action_count} actions, not {observation_space.shape} and {actions}"
            )
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        width = self.width
        self.board = _Table(BOARD, HALVES * width, self.rules)
        self.moves = _Table(MOVES, width, self.rules)
        self.trunk = nn.Linear(HALVES * width, width)
        self.shift = nn.Linear(width, width)
        self.query = nn.Linear(width, width)
        self.value_net = nn.Linear(width, 1)
        with torch.no_grad():  # start close to the uniform policy
            self.query.weight *= 0.1
        self.optimizer = self.optimizer_class(
            self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs}
        )

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"rules": self.rules, "width": self.width}

    def _tokenize(self, observations: Any, masks: Any) -> Tokenized:
        array = torch.as_tensor(observations).detach().cpu().numpy()
        is_bytes = np.uint8 in (self.observation_space.dtype, array.dtype)
        counts = array if is_bytes else array / self._layout.scale
        array = counts if array.dtype == np.uint8 else np.rint(counts)
        is_whole = array is counts or (np.abs(counts - array) < 0.1).all()
        if not (is_whole and (array >= 0).all() and (array <= self._layout.largest).all()):
            raise InputError(
                "WindowPolicy reads counts from the environment's own observations, but these have "
                "been changed. Remove the wrapper that does so; VecNormalize needs norm_obs=False"
            )
        shape = (len(array), self.rules.action_count)
        legal = np.ones(shape) if masks is None else torch.as_tensor(masks).cpu().numpy()
        return tokenize(
            self.rules, array.astype(np.uint8, copy=False), legal.astype(bool).reshape(shape)
        )

    def _read_board(self, tokens: Tokenized) -> Tensor:
        return self.trunk(embed_board(self.board(), tokens).relu()).relu()

    def _run(self, tokens: Tokenized) -> tuple[Tensor, Tensor]:
        """Values [n, 1], and logits for the legal moves alone."""
        trunk = self._read_board(tokens)
        logits = score_moves(self.moves(), self.shift(trunk), self.query(trunk), tokens)
        return self.value_net(trunk), logits

    def _distribution(self, logits: Tensor, tokens: Tokenized) -> MaskableDistribution:
        rows, actions = places(tokens, self.device)
        dense = logits.new_full((tokens.size, self.rules.action_count), _MASKED)
        return self.action_dist.proba_distribution(dense.index_put((rows, actions), logits))

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Choose actions.

        Args:
            obs: [n, features].
            deterministic: Take the likeliest action, and do not sample.
            action_masks: bool [n, actions]. Without them, every action counts as legal.

        Returns:
            Actions [n], values [n, 1] and the actions' log-probabilities [n].
        """
        tokens = self._tokenize(obs, action_masks)
        values, logits = self._run(tokens)
        distribution = self._distribution(logits, tokens)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def get_distribution(
        self, obs: Any, action_masks: np.ndarray | None = None
    ) -> MaskableDistribution:
        """Find the policy's probabilities.

        Args:
            obs: [n, features].
            action_masks: bool [n, actions]. Without them, every action counts as legal.

        Returns:
            A distribution over each row's actions.
        """
        tokens = self._tokenize(obs, action_masks)
        return self._distribution(self._run(tokens)[1], tokens)

    def predict_values(self, obs: Any) -> Tensor:
        """Judge positions.

        Args:
            obs: [n, features].

        Returns:
            Each observer's expected reward, [n, 1].
        """
        no_moves = np.zeros((len(obs), self.rules.action_count), bool)
        return self.value_net(self._read_board(self._tokenize(obs, no_moves)))

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Find what PPO's loss needs, with gradients.

        Args:
            obs: [n, features].
            actions: [n], each of them legal.
            action_masks: bool [n, actions]. Without them, every action counts as legal.

        Returns:
            Values [n, 1], the actions' log-probabilities [n] and the entropies [n].
        """
        # A softmax over the legal moves alone: they are a tenth of the actions.
        tokens = self._tokenize(obs, action_masks)
        values, logits = self._run(tokens)
        rows, candidates = places(tokens, self.device)
        zeros = logits.new_zeros(tokens.size)
        top = zeros.scatter_reduce(0, rows, logits.detach(), "amax", include_self=False)
        logits = logits - top.index_select(0, rows)
        log_probs = logits - zeros.index_add(0, rows, logits.exp()).log().index_select(0, rows)
        taken = candidates == actions.index_select(0, rows)
        entropy = -zeros.index_add(0, rows, log_probs.exp() * log_probs)
        return values, zeros.index_add(0, rows, log_probs * taken), entropy


def policy_tensors(policy: nn.Module) -> dict[str, Floats]:
    """A copy of the state dict as NumPy arrays."""
    return {name: value.cpu().numpy().copy() for name, value in policy.state_dict().items()}


def save_policy(policy: nn.Module, path: str | os.PathLike[str]) -> None:
    """Write a `WindowPolicy` as a `.safetensors` file that `make_bot` and the arena can play.

    Args:
        policy: Such as `model.policy`.
        path: The file, which is replaced if it exists.

    Raises:
        TypeError: It is another kind of policy.
    """
    if not isinstance(policy, WindowPolicy):
        raise TypeError(f"save_policy takes a WindowPolicy, not a {type(policy).__name__}")
    Weights("window", policy.rules, policy_tensors(policy)).save(path)
