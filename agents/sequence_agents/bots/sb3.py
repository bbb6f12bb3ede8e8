"""A model of Stable-Baselines3 as a bot."""

import os
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from sequence_agents.bots.own_network import LogitsBot
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.torch_module import seeded
from sequence_agents.network.weights import NotFinite
from sequence_env import Rules, observation_layout, observation_planes
from sequence_env.core.api import Flags
from sequence_env.errors import InputError, brief
from sequence_env.history import History
from sequence_env.support.extras import require_extra
from sequence_env.support.files import user_path

require_extra("train", "sb3_contrib")
import torch  # noqa: E402
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy  # noqa: E402
from stable_baselines3.common.policies import ActorCriticPolicy  # noqa: E402
from stable_baselines3.common.save_util import load_from_zip_file  # noqa: E402

_POLICIES = (MaskableActorCriticPolicy, ActorCriticPolicy)


class Sb3Bot(LogitsBot):
    """A MaskablePPO or PPO model, which plays only legal moves. It is what `sb3@model=` makes.

    It gets the form of observation that it learnt on: flat or planes, floats or bytes, and with or
    without a history.

    Args:
        rules: The rules that it is to play.
        seed: Unused: each move comes with a seed of its own.
        model: The model, or the zip that its `save` wrote. Loading a zip runs the pickles in it.
        temperature: Above 0, it draws its move from the softmax of its logits divided by this. At
            0 it plays the legal action with the largest.

    Raises:
        InputError: It is no such model, or its spaces are not those of these rules.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        *,
        model: str | os.PathLike[str] | Any,
        temperature: float = 0.0,
    ) -> None:
        self._policy = policy = policy_of(model)
        self._spaces = getattr(policy.observation_space, "spaces", {})
        space = self._spaces.get("observation", policy.observation_space)
        features = np.arange(observation_layout(rules).size)
        planes = [observation_planes(rules, features, channels_last=last) for last in (False, True)]
        forms = {form.shape: form for form in reversed([features, *planes])}
        actions = getattr(policy.action_space, "n", None)
        is_known = self._spaces.keys() <= {"observation", "history"} and space.shape in forms
        if not is_known or actions != rules.action_count:
            raise InputError(
                f"the model has observations {space.shape or list(self._spaces)} and {actions} "
                f"actions, but {rules!r} has {features.shape} or planes, and {rules.action_count}"
            )
        self._features, self._takes_bytes = forms[space.shape], space.dtype == np.uint8
        history = self._spaces["history"].shape[0] if "history" in self._spaces else 0
        super().__init__(rules, self._run, history, temperature)

    def _run(self, floats: Floats, masks: Flags, history: History | None) -> tuple[Floats, Floats]:
        observed: Any = floats
        if self._takes_bytes:
            observed = np.rint(floats / observation_layout(self.rules).scale).astype(np.uint8)
        observed = observed.take(self._features, axis=1)
        if self._spaces:
            parts = {"observation": observed, "history": history}
            observed = {name: parts[name] for name in self._spaces}
        policy: Any = self._policy
        policy.set_training_mode(False)
        with torch.no_grad():
            tensors = policy.obs_to_tensor(observed)[0]
            legal = [masks] if isinstance(policy, MaskableActorCriticPolicy) else []
            logits = policy.get_distribution(tensors, *legal).distribution.logits.cpu().numpy()
            values = policy.predict_values(tensors).cpu().numpy()[:, 0]
        if not np.isfinite(logits[masks]).all():
            raise NotFinite("the model's outputs are not finite")
        return np.where(masks, logits, np.float32(-np.inf)), values


def policy_of(model: Any) -> Any:
    """The part of a model, or of its zip, that plays. Unlike the model, it can be pickled."""
    if isinstance(model, str | os.PathLike):
        model = _load_policy(model)
    if not isinstance(policy := getattr(model, "policy", model), _POLICIES):
        raise InputError(f"sb3 plays a MaskablePPO or a PPO model, not {brief(model)}")
    if policy is not model and getattr(model.get_vec_normalize_env(), "norm_obs", False):
        raise InputError("a bot cannot follow VecNormalize's observations; use norm_obs=False")
    return policy


def _load_policy(path: str | os.PathLike[str]) -> Any:
    """Only the policy: a whole model would reseed Python, NumPy and torch as it loads."""
    file = user_path(path)
    file = file if file.is_file() else Path(f"{file}.zip")  # as `save` names it
    if not zipfile.is_zipfile(file):
        raise InputError(f"there is no saved model '{path}'; it is the zip that model.save writes")
    # The pickles name the module of a user's network, which lies beside the zip or here.
    usual, sys.path = sys.path, [*sys.path, str(file.resolve().parent), str(Path.cwd())]
    try:
        data, parameters, _ = load_from_zip_file(file, device="cpu")
        assert data is not None, "it holds no model"
        spaces = data["observation_space"], data["action_space"]
        with seeded(0):
            policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:
        raise InputError(f"cannot load '{file}': {type(error).__name__}: {error}") from error
    finally:
        sys.path = usual
    return policy
