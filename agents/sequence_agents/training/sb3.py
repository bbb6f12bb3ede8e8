"""Stock MaskablePPO against bots, as a run's learner: the standard baseline."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from sequence_agents.network.inference import Tensors
from sequence_agents.network.weights import NotFinite
from sequence_agents.training.policy import sb3_policy
from sequence_agents.training.torch_learner import TorchLearner
from sequence_env.adapters.sb3 import SequenceVecEnv

_ROLLOUT = 16  # steps of each game between two updates
_LOGGED = ("learning_rate", "value_loss", "explained_variance", "approx_kl", "clip_fraction")


class Sb3Learner(TorchLearner):
    def learn(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> int:
        """Each call deals afresh, so that a resumed run goes on the same."""
        model, settings = self._model, self.settings
        model.lr_schedule = lambda _: settings.learning_rate * (1 - progress)
        model.ent_coef = settings.entropy_weight * (1 - progress)
        model.rollout_buffer.gae_lambda = settings.gae_lambda_at(progress)
        model.get_env().seed(int(rng.integers(1 << 62)))  # type: ignore[union-attr]
        with _numpy_seeded(int(rng.integers(1 << 32))):  # which shuffles the minibatches
            try:
                model.learn(games * len(self.rules.cells), log_interval=None)  # type: ignore[arg-type]
            except ValueError:  # from a distribution that is given NaN, among others
                if all(parameter.isfinite().all() for parameter in model.policy.parameters()):
                    raise
                raise NotFinite("the weights are not finite") from None
        logged = model.logger.name_to_value
        self.log(**{name: logged[f"train/{name}"] for name in _LOGGED})
        self.log(entropy=-logged["train/entropy_loss"])
        return model.num_timesteps

    @cached_property
    def _model(self) -> MaskablePPO:
        settings, company = self.settings, self.company
        envs = SequenceVecEnv(
            self.rules,
            settings.games,
            dict(zip(company.opponents, company.chances, strict=True)),
            partner=company.partner,
            shaping=settings.shaping,
            gamma=settings.gamma,
            history=self.network.history,
        )
        model = MaskablePPO(
            sb3_policy(lambda rules: self.network.module, self.rules),
            envs,
            n_steps=_ROLLOUT,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            clip_range=settings.clip_range,
            vf_coef=settings.value_weight,
            policy_kwargs={"optimizer_class": lambda *_, **__: self.optimizer},
            device=settings.device,
        )
        model.set_logger(Logger(None, []))
        return model


@contextmanager
def _numpy_seeded(seed: int) -> Iterator[None]:
    callers = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(callers)
