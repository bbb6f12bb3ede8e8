"""PPO (Schulman et al., 2017) for any torch module, on whole games from every seat."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels.choice import sample_actions
from sequence_agents.network.torch_module import TorchNetwork
from sequence_agents.training.credit import seat_advantages
from sequence_agents.training.decisions import Recorder
from sequence_agents.training.torch_learner import TorchLearner
from sequence_env.adapters.shaping import Shaping
from sequence_env.core.api import Integers, Seeds


class Sampler(Recorder):
    """A network as a player that draws its moves."""

    def __init__(self, network: TorchNetwork, rng: np.random.Generator) -> None:
        super().__init__(network)
        self._rng = rng

    def act(self, games: Any, slots: Integers, seeds: Seeds) -> Integers:
        now = self.note(games.batch, slots)
        logits, now.values = self.network.evaluate(now.observations, now.masks, now.history)
        if self.network.has_critic:
            with torch.no_grad():
                now.values = self.network.critic(now.observations, now.hands).cpu().numpy()
        now.actions, now.log_probs = np.empty(len(now), np.int64), np.empty(len(now), np.float32)
        sample_actions(logits, self._rng.random(len(now)), now.actions, now.log_probs)
        return now.actions


class PpoLearner(TorchLearner):
    def learn(
        self, games: int, past: Tensors | None, progress: float, rng: np.random.Generator
    ) -> int:
        settings, company, tensor = self.settings, self.company, self.network.tensor

        # Play, now and then against a past version.
        if past and rng.random() < settings.league_share:
            self._past.load_weights(past)
            company = replace(company, opponents=[Sampler(self._past, rng)], chances=[1.0])
        sampler = Sampler(self.network, rng)
        rewards = company.play(sampler, self.rules, games, rng)
        played = sampler.decisions()
        if len(played) < 2:
            return len(played)

        # Credit each seat along its own decisions.
        values = played.values
        if settings.shaping:  # To pay the changes of a potential is to add it to every value.
            shaping = Shaping(self.rules, settings.shaping, settings.gamma, 0)
            values = values + shaping.step(0, played.observations, False)[1]
        decay = settings.gae_lambda_at(progress)
        advantages = seat_advantages(
            played.games, played.seats, values, rewards, decay, settings.gamma
        )
        played.value_targets = played.values + advantages
        played.advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        self.log(explained_variance=1 - advantages.var() / max(played.value_targets.var(), 1e-9))

        # Learn.
        clip, remaining = settings.clip_range, 1 - progress
        for _ in range(settings.epochs):
            for some in played.minibatches(settings.batch_size, rng):
                log_probs, other_losses = self.predict(some)
                taken = log_probs.gather(1, tensor(some.actions)[:, None])[:, 0]
                log_ratio, gain = taken - tensor(some.log_probs), tensor(some.advantages)
                ratio = log_ratio.exp()
                clipped = ratio.clamp(1 - clip, 1 + clip)
                policy_loss = -torch.min(gain * ratio, gain * clipped).mean()
                entropy = -(log_probs.softmax(1) * log_probs).sum(1).mean()
                loss = policy_loss - settings.entropy_weight * remaining * entropy + other_losses
                self.descend(loss, settings.learning_rate * remaining)
                self.log(policy_loss=policy_loss, entropy=entropy, clip_fraction=ratio != clipped)
                self.log(approx_kl=ratio - 1 - log_ratio)
        return len(played)

    @cached_property
    def _past(self) -> TorchNetwork:
        return self.new_network()
