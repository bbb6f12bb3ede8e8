"""Stable-Baselines3's MaskablePPO, fed with whole games from every seat."""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import Schedule

from sequence_agents.bots import own_network
from sequence_agents.bots.loading.arguments import bind_settings
from sequence_agents.network.inference import NETWORKS, Tensors
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.weights import NotFinite
from sequence_agents.training.policy import WindowPolicy
from sequence_agents.training.selfplay import Evaluate, Experience, Guests, play_to_learn
from sequence_agents.training.settings import BUILT_IN_POLICIES, Settings
from sequence_env import Rules, observation_layout
from sequence_env.errors import InputError
from sequence_env.support.seeds import derive_seed

_MOST_WIDTH = 4096
_STATISTICS = ("learning_rate", "value_loss", "explained_variance", "approx_kl", "clip_fraction")


class _ExperienceBuffer:
    """The part of a rollout buffer that `MaskablePPO.train` reads."""

    def __init__(
        self,
        experience: Experience,
        scale: Floats | None,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        self._experience, self._scale, self._device, self._rng = experience, scale, device, rng
        self.values = experience.values
        self.returns = experience.values + experience.advantages

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        data = self._experience
        parts = max(1, len(data) // batch_size)  # even sizes: no tiny last minibatch
        for rows in np.array_split(self._rng.permutation(len(data)), parts):
            observations = data.observations[rows]
            arrays = (
                observations if self._scale is None else observations * self._scale,
                data.actions[rows],
                data.values[rows],
                data.log_probs[rows],
                data.advantages[rows],
                self.returns[rows],
                data.masks[rows],
            )
            yield MaskableRolloutBufferSamples(
                *(torch.as_tensor(array, device=self._device) for array in arrays)
            )


class _ModulePolicy(MaskableActorCriticPolicy):
    """The part of a policy that `MaskablePPO.train` calls, around a user's module."""

    def __init__(self, *arguments: Any, module: torch.nn.Module, **options: Any) -> None:
        self._build = partial(self._adopt, module)  # type: ignore[method-assign]
        super().__init__(*arguments, **options)

    def _adopt(self, module: torch.nn.Module, lr_schedule: Schedule) -> None:
        self.module = module
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise InputError(f"{type(module).__name__} has no parameters to train")
        self.optimizer = self.optimizer_class(
            module.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs}
        )

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        assert action_masks is not None
        logits, values = own_network.run_module(self.module, obs, action_masks.shape[1])
        if not logits.requires_grad:
            raise InputError(f"the logits of {type(self.module).__name__} have no gradient")
        logs = logits.masked_fill(~action_masks, -1e8).log_softmax(1)  # -inf would give NaN
        return values, logs.gather(1, actions[:, None])[:, 0], -(logs.exp() * logs).sum(1)


class PpoLearner(MaskablePPO):
    """A `Learner` for any network. The loss and the optimisation are Stable-Baselines3's own.

    `network` is a user's class, or `None` for the built-in one that the settings name.
    """

    def __init__(
        self,
        rules: Rules,
        settings: Settings,
        options: dict[str, str] | None = None,
        network: own_network.NetworkClass | None = None,
        guests: Guests | None = None,
    ) -> None:
        self._rules, self._settings, self._guests = rules, settings, guests or Guests()
        self._class, self._draws = network, False
        own_network.check_device(settings.device)
        torch.set_num_threads(settings.threads)
        with own_network.seeded(derive_seed(settings.seed, "initial weights")):
            policy, keywords = self._choose_policy(options or {})
            fused = network is None and torch.device(settings.device).type in ("cpu", "cuda")
            super().__init__(
                policy,
                env=None,  # type: ignore[arg-type]
                learning_rate=lambda remaining: settings.learning_rate * remaining,
                n_steps=1,
                batch_size=settings.batch_size,
                n_epochs=settings.epochs,
                clip_range=settings.clip_range,
                vf_coef=settings.value_weight,
                policy_kwargs=keywords | {"optimizer_kwargs": {"eps": 1e-6, "fused": fused}},
                device=settings.device,
                _init_setup_model=False,
            )
            self._scale = observation_layout(rules).scale
            self.observation_space = spaces.Box(0, 1, self._scale.shape, np.float32)
            self.action_space = spaces.Discrete(rules.action_count)
            self.n_envs = 1
            self._setup_model()
        self._module: torch.nn.Module = keywords.get("module", self.policy)
        self.set_logger(Logger(None, []))

    def _choose_policy(self, options: dict[str, str]) -> tuple[Any, dict[str, Any]]:
        rules, name = self._rules, self._settings.network
        if self._class is None:
            taker = BUILT_IN_POLICIES[name]
            width = taker(rules, **bind_settings(name, taker, options, ("rules",)))
            if not isinstance(width, int) or not 1 <= width <= _MOST_WIDTH:
                raise InputError(f"{name}: width must be from 1 to {_MOST_WIDTH}, not {width}")
            if name == "window":
                return WindowPolicy, {"rules": rules, "width": width}
            return "MlpPolicy", {"net_arch": [width, width]}
        module = own_network.make_module(self._class, rules, options)
        # A copy shows whether it draws random numbers while it learns, as dropout does.
        spare, before = own_network.make_module(self._class, rules, options), torch.get_rng_state()
        own_network.try_module(spare.train(), rules)
        self._draws = not torch.equal(before, torch.get_rng_state())
        self._past = spare.to(self._settings.device)
        return _ModulePolicy, {"module": module}

    def update(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> tuple[int, dict[str, float]]:
        """Play the games, and make one PPO update from them."""
        with contextlib.ExitStack() as stack:
            if self._draws:
                stack.enter_context(own_network.seeded(int(rng.spawn(1)[0].integers(1 << 63))))
            networks = [self._actor(), *([self._actor(past)] if past else [])]
            experience = play_to_learn(
                self._rules, self._settings, games, networks, self._guests, rng
            )
            if len(experience) < 2:  # advantages cannot be normalised
                return len(experience), {}
            if self._class is not None:
                stack.enter_context(own_network.blamed_on(self._class))
            statistics = self._learn_from(experience, progress, rng)
            if self._class is not None:  # Finite weights can still give outputs that are not.
                self._actor()(experience.observations[:64], experience.masks[:64])
        return len(experience), statistics

    def _actor(self, past: Tensors | None = None) -> Evaluate:
        """The network as it is now, or as it was, for playing."""
        if self._class is None:
            return NETWORKS[self._settings.network](self._rules, past or self.weights()).evaluate
        if past:
            own_network.load_tensors(self._past, past)
        module, device = self._past if past else self._module, self._settings.device
        return lambda rows, masks: own_network.consult(module, rows * self._scale, masks, device)

    def _learn_from(
        self, experience: Experience, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        self._current_progress_remaining = 1 - progress
        self.ent_coef = self._settings.entropy_weight * (1 - progress)
        scale = None if self._settings.network == "window" else self._scale
        self.rollout_buffer = _ExperienceBuffer(experience, scale, self.device, rng)  # type: ignore[assignment]
        try:
            self.train()
        except ValueError:  # from a distribution that is given NaN, among others
            if all(parameter.isfinite().all() for parameter in self._module.parameters()):
                raise
            raise NotFinite("the weights are not finite") from None
        logged = self.logger.name_to_value
        return {name: float(logged[f"train/{name}"]) for name in _STATISTICS} | {
            "entropy": -float(logged["train/entropy_loss"]),
            "policy_loss": float(logged["train/policy_gradient_loss"]),
        }

    def weights(self) -> dict[str, Floats]:
        """A copy of the network's state dict."""
        return own_network.module_tensors(self._module)

    def load_weights(self, weights: Tensors) -> None:
        """The inverse of `weights`."""
        own_network.load_tensors(self._module, weights)

    def optimizer_state(self) -> dict[str, Floats]:
        """A copy of Adam's moments."""
        return {
            f"{index}.{name}": value.cpu().numpy().copy()
            for index, state in self.policy.optimizer.state_dict()["state"].items()
            for name, value in state.items()
        }

    def load_optimizer_state(self, arrays: Tensors) -> None:
        """The inverse of `optimizer_state`."""
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in arrays.items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = torch.tensor(value)
        optimizer = self.policy.optimizer
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
