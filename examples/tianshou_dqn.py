"""Train Tianshou's DQN on the PettingZoo environment, against Tianshou's random player.

Needs `pip install "tianshou>=2"`.
"""

import argparse
from functools import partial

import numpy as np
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from sequence_env import sequence_v0


def make_env(variant: str) -> PettingZooEnv:
    # With no exchanges the two seats strictly alternate, which the two-step return relies on.
    return PettingZooEnv(sequence_v0.env(variant, exchanges=0, first="cut", illegal="raise"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variant", default="kids")
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--games", type=int, default=500, help="to score the result on")
    args = parser.parse_args()
    np.random.seed(0)
    torch.manual_seed(0)

    env = make_env(args.variant)
    network = Net(
        state_shape=env.observation_space["observation"].shape,
        action_shape=env.action_space.n,
        hidden_sizes=[128],
    )
    learner = DQN(
        policy=DiscreteQLearningPolicy(
            model=network, action_space=env.action_space, eps_training=0.1
        ),
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=0.95,
        n_step_return_horizon=2,
        target_update_freq=100,
    )
    opponent = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
    table = MultiAgentOffPolicyAlgorithm(algorithms=[learner, opponent], env=env)

    envs = DummyVectorEnv([partial(make_env, args.variant)] * 16)
    envs.seed(0)
    collector = Collector(table, envs, VectorReplayBuffer(50_000, 16), exploration_noise=True)
    table.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=args.steps,
            collection_step_num_env_steps=64,
            update_step_num_gradient_steps_per_sample=1 / 32,
            batch_size=256,
            multi_agent_return_reduction=lambda returns: returns[:, 0],
        )
    )

    played = Collector(table, envs).collect(n_episode=args.games, reset_before_collect=True)
    print(f"mean reward against random: {played.returns[:, 0].mean():+.2f}")


if __name__ == "__main__":
    main()
