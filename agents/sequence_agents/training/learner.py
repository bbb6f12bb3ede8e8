"""MaskablePPO, fed with whole games from every seat in place of a single-agent environment."""

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.logger import Logger

from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.training.policy import WindowPolicy, policy_tensors
from sequence_agents.training.selfplay import Experience
from sequence_agents.training.settings import Settings
from sequence_env import Rules, observation_layout
from sequence_env.errors import InputError
from sequence_env.support.seeds import derive_seed

_MLP_LAYERS = [256, 256]
_SEEDING = threading.Lock()  # torch's generator is global, and a Dask worker runs tasks on threads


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


class Learner(MaskablePPO):
    """The loss and the optimisation are Stable-Baselines3's own."""

    def __init__(self, rules: Rules, settings: Settings) -> None:
        is_window = settings.policy == "window"
        options: dict[str, Any] = {"rules": rules} if is_window else {"net_arch": _MLP_LAYERS}
        fused = torch.device(settings.device).type in ("cpu", "cuda")
        super().__init__(
            WindowPolicy if is_window else "MlpPolicy",
            env=None,  # type: ignore[arg-type]
            learning_rate=lambda remaining: settings.learning_rate * remaining,
            n_steps=1,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            clip_range=settings.clip_range,
            vf_coef=settings.value_weight,
            policy_kwargs=options | {"optimizer_kwargs": {"eps": 1e-6, "fused": fused}},
            device=settings.device,
            _init_setup_model=False,
        )
        layout = observation_layout(rules)
        self._settings = settings
        self._scale = None if is_window else layout.scale
        self.observation_space = spaces.Box(0, 1, (layout.size,), np.float32)
        self.action_space = spaces.Discrete(rules.action_count)
        self.n_envs = 1
        with _SEEDING, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_seed(settings.seed, "initial weights"))
            self._setup_model()
        self.set_logger(Logger(None, []))

    def learn_from(
        self, experience: Experience, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """One PPO update, `progress` of the way through the run. Returns its statistics."""
        if len(experience) < 2:  # advantages cannot be normalised
            return {}
        self._current_progress_remaining = 1 - progress
        self.ent_coef = self._settings.entropy_weight * (1 - progress)
        self.rollout_buffer = _ExperienceBuffer(experience, self._scale, self.device, rng)  # type: ignore[assignment]
        self.train()
        logged = self.logger.name_to_value
        names = ("learning_rate", "value_loss", "explained_variance", "approx_kl", "clip_fraction")
        statistics = {name: float(logged[f"train/{name}"]) for name in names}
        statistics["entropy"] = -float(logged["train/entropy_loss"])
        if not np.isfinite(statistics["value_loss"]):
            raise InputError("training has diverged; start again with a lower learning_rate")
        return {name: value for name, value in statistics.items() if np.isfinite(value)}

    def weights(self) -> dict[str, Floats]:
        return policy_tensors(self.policy)

    def load_weights(self, weights: Tensors) -> None:
        self.policy.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def optimizer_state(self) -> dict[str, Floats]:
        return {
            f"{index}.{name}": value.cpu().numpy().copy()
            for index, state in self.policy.optimizer.state_dict()["state"].items()
            for name, value in state.items()
        }

    def load_optimizer_state(self, arrays: Tensors) -> None:
        state: dict[int, dict[str, torch.Tensor]] = {}
        for key, value in arrays.items():
            index, name = key.split(".")
            state.setdefault(int(index), {})[name] = torch.tensor(value)
        optimizer = self.policy.optimizer
        optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def check_device(name: str) -> None:
    """Stable-Baselines3 would fall back to the CPU without a word."""
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:200]
        raise InputError(f"cannot train on device {name!r}: {cause}") from None
