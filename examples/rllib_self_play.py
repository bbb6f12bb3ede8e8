"""Train RLlib's PPO by masked self-play on the PettingZoo environment, with RLlib's own masking.

Needs the `rllib` extra. It runs RLlib's sampler and learner in this process, and starts no Ray
cluster. For one, drop the settings below and call `make_config(rules).build_algo().train()`.
"""

import os

# Never start a cluster unasked, keep to the loopback address, and report no usage statistics.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # which counts on Linux too
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import argparse

import numpy as np
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModule, RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune.registry import register_env

import sequence_env as se
from sequence_agents.arena import evaluate
from sequence_env import sequence_v0


def make_config(rules: se.Rules) -> PPOConfig:
    settings = {"observation_key": "observations", "shaping": 1.0, "gamma": 0.9}
    register_env("sequence", lambda _: PettingZooEnv(sequence_v0.env(rules, **settings)))
    network = {"fcnet_hiddens": [128], "fcnet_activation": "relu"}
    return (
        PPOConfig()
        .environment("sequence")
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16, batch_mode="complete_episodes")
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
        .training(
            lr=2e-3,
            gamma=0.9,
            lambda_=0.5,
            use_kl_loss=False,
            train_batch_size_per_learner=2048,
            minibatch_size=256,
            num_epochs=4,
        )
        .debugging(seed=0)
    )


def train(config: PPOConfig, updates: int) -> RLModule:
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    for _ in range(updates):
        runner.module.set_state(learner.module.get_state(inference_only=True))
        learner.update(
            episodes=runner.sample(num_timesteps=config.train_batch_size_per_learner),
            timesteps={},
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
    return learner.module["shared"]


class Trained:
    """An RLlib module as one of our bots."""

    def __init__(self, module: RLModule) -> None:
        self.module = module

    def choose_batch(self, observations: np.ndarray, masks: np.ndarray, seeds: np.ndarray):
        seen = {"observations": torch.tensor(observations), "action_mask": torch.tensor(masks)}
        return self.module.forward_inference({"obs": seen})["action_dist_inputs"].argmax(-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=20)
    args = parser.parse_args()
    rules = se.load_rules("kids")
    bot = Trained(train(make_config(rules), args.updates))
    match = evaluate([bot, "random"], rules, games=2000, seed=1, workers=0).matches[0]
    print(f"mean reward against random: {2 * match.score - 1:+.2f}")


if __name__ == "__main__":
    main()
