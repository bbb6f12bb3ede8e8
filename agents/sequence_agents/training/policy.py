"""Networks of the trainer's contract in Stable-Baselines3, and their weights as files."""

import inspect
import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from sequence_agents.bots.loading.arguments import as_typed
from sequence_agents.network.matrix import DEFAULT_WIDTH
from sequence_agents.network.torch_module import MASKED, NetworkClass, TorchNetwork
from sequence_agents.network.weights import Weights
from sequence_agents.outputs import as_path, check_outputs
from sequence_agents.training.networks import BUILT_IN, Window
from sequence_env import Rules, observation_layout
from sequence_env.errors import InputError
from sequence_env.variants.rules import check_rules


class ModulePolicy(MaskableActorCriticPolicy):
    """MaskablePPO's policy, with a module's logits and values. A subclass says which module."""

    rules: Rules
    make_module: Any  # from the rules

    def _build(self, lr_schedule: Schedule) -> None:
        self._network = TorchNetwork(self.make_module(self.rules), self.rules)
        self._network.try_out()
        self.module, name = self._network.module.train(), type(self._network.module).__name__
        parts = getattr(self.observation_space, "spaces", {"observation": self.observation_space})
        wanted = (observation_layout(self.rules).size,), self.rules.action_count
        given = getattr(parts.get("observation"), "shape", ()), getattr(self.action_space, "n", 0)
        if given != wanted:
            raise InputError(
                f"{name} needs the flat observation of {self.rules!r}, {wanted[0]}, and its "
                f"{wanted[1]} actions, not {given[0]} and {given[1]}"
            )
        if (length := self._network.history) > getattr(parts.get("history"), "shape", [0])[0]:
            raise InputError(f"{name} reads past moves; give the environment history={length}")
        if self._network.has_critic or self._network.has_extra_loss:
            warnings.warn(
                f"Stable-Baselines3 calls no critic or extra_loss of {name}", stacklevel=1
            )
        self._takes_bytes = parts["observation"].dtype == np.uint8
        self.optimizer = self.optimizer_class(
            self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs}
        )

    def _run(self, obs: Any, masks: Any = None) -> tuple[Any, Tensor]:
        """The distribution over each row's legal actions, and values [n, 1]."""
        flat, history = (obs["observation"], obs.get("history")) if type(obs) is dict else (obs, ())
        if self._takes_bytes:
            flat = flat * self._network.tensor(observation_layout(self.rules).scale.copy())
        logits, values, _ = self._network.forward(flat, history)
        if masks is not None:
            is_legal = self._network.tensor(masks).bool().reshape(logits.shape)
            logits = logits.masked_fill(~is_legal, MASKED)
        return self.action_dist.proba_distribution(logits), values[:, None]

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Choose actions.

        Args:
            obs: A batch of observations.
            deterministic: Take the likeliest action, and do not sample.
            action_masks: bool [n, actions].

        Returns:
            Actions [n], values [n, 1] and the actions' log-probabilities [n].
        """
        distribution, values = self._run(obs, action_masks)
        actions = distribution.get_actions(deterministic=deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Find what PPO's loss needs, with gradients.

        Args:
            obs: A batch of observations.
            actions: [n].
            action_masks: bool [n, actions].

        Returns:
            Values [n, 1], the actions' log-probabilities [n] and the entropies [n].
        """
        distribution, values = self._run(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        """Find the policy's probabilities.

        Args:
            obs: A batch of observations.
            action_masks: bool [n, actions].

        Returns:
            A distribution over each row's actions.
        """
        return self._run(obs, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        """Judge positions.

        Args:
            obs: A batch of observations.

        Returns:
            Each observer's expected reward, [n, 1].
        """
        return self._run(obs)[1]


def sb3_policy(network: NetworkClass, rules: Rules, **options: Any) -> type[ModulePolicy]:
    """Make any network a policy for stock MaskablePPO: `MaskablePPO(sb3_policy(Net, rules), envs)`.

    The environment gives flat observations, and a `history` if the network reads one. The module
    is then `model.policy.module`.

    Args:
        network: A class of the trainer's contract.
        rules: The environment's.
        **options: The network's settings.

    Returns:
        The policy's class.
    """
    if isinstance(network, nn.Module):
        raise InputError(f"sb3_policy takes a class, not an instance of {type(network).__name__}")
    facts = {"rules": check_rules(rules), "make_module": staticmethod(partial(network, **options))}
    return type("NetworkPolicy", (ModulePolicy,), facts)


class WindowPolicy(ModulePolicy):
    """The built-in network: `MaskablePPO(WindowPolicy, env, policy_kwargs={"rules": rules})`.

    It raises `InputError` if a wrapper such as `VecNormalize` has changed the observations.

    Args:
        observation_space: Of the flat observation, as floats or as bytes.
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
        self.rules, self.width, self.make_module = rules, width, partial(Window, width=width)
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"rules": self.rules, "width": self.width}

    def _load_from_state_dict(self, tensors: Any, prefix: str, *others: Any) -> None:
        """The zips of release 0.1 name the layers as the policy's own."""
        for name in [name for name in tensors if not name.startswith(f"{prefix}module.")]:
            tensors[f"{prefix}module.{name.removeprefix(prefix)}"] = tensors.pop(name)
        super()._load_from_state_dict(tensors, prefix, *others)


def save_policy(
    policy: nn.Module, path: str | os.PathLike[str], rules: Rules | None = None, **options: Any
) -> None:
    """Write a network that was trained anywhere as a file for `--start-from` and the arena.

    As a bot, a network of your own is then `FILE@policy=mine.py:Net`.

    Args:
        policy: A module of the trainer's contract, or the `model.policy` of a MaskablePPO that has
            `sb3_policy` or `WindowPolicy`.
        path: The `.safetensors` file, which is replaced if it holds weights.
        rules: Those that the module learnt. A `model.policy` knows its own.
        **options: The module's settings, such as `width=64`, for the file to remember.

    Raises:
        InputError: The module does not keep the contract, or the file holds something else.
        TypeError: The rules are missing, or it is another policy of Stable-Baselines3.
    """
    module, kind = policy, type(policy)
    if isinstance(policy, ModulePolicy):
        module, rules, kind = policy.module, policy.rules, policy.make_module.func
        options = policy.make_module.keywords | options
    if rules is None or isinstance(module, MaskableActorCriticPolicy):
        raise TypeError(
            "call save_policy(module, path, rules); a stock policy of Stable-Baselines3 is saved "
            "by model.save, and plays as sb3@model=FILE.zip"
        )
    network, was_training = TorchNetwork(module, check_rules(rules)), module.training
    network.try_out()
    module.train(was_training)
    home = Path(getattr(inspect.getmodule(kind), "__file__", None) or "FILE.py").name
    name = "FILE.py:Class" if kind is nn.Sequential else f"{home}:{kind.__name__}"
    name = next((word for word, built_in in BUILT_IN.items() if built_in is kind), name)
    file = as_path(path)
    check_outputs([("file of weights", file)])
    Weights(name, rules, network.weights(), options=as_typed(kind, options)).save(file)
