"""Train sb3-contrib's MaskablePPO, as it comes, against `greedy`, and rate the model.

Needs the `train` extra. With --processes it uses SubprocVecEnv in place of the native VecEnv.
"""

import argparse
from functools import partial

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv
from torch import nn

import sequence_env as se
from sequence_agents.arena import evaluate
from sequence_agents.training import Heads, Lines, sb3_policy
from sequence_env.adapters.sb3 import SequenceVecEnv


def network(rules: se.Rules) -> nn.Module:
    lines = Lines(rules)
    layers = nn.Conv2d(lines.channels, 32, 1), nn.ReLU(), nn.Conv2d(32, 32, 1), nn.ReLU()
    return nn.Sequential(lines, *layers, Heads(rules, 32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variant", default="classic")
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--processes", type=int, default=0)
    args = parser.parse_args()

    rules = se.load_rules(args.variant)
    env: VecEnv
    if args.processes:
        make_env = partial(gymnasium.make, "sequence_env:Sequence-v0", variant=rules)
        env = make_vec_env(make_env, args.processes, seed=0, vec_env_cls=SubprocVecEnv)
    else:
        env = SequenceVecEnv(rules, num_envs=64, opponent="greedy")
    model = MaskablePPO(
        sb3_policy(network, rules),
        env,
        learning_rate=lambda remaining: 0.01 * max(remaining, 0),
        n_steps=1024 // env.num_envs,
        batch_size=256,
        n_epochs=1,
        gamma=1,
        gae_lambda=0.4,
        vf_coef=2,
        seed=0,
    )
    model.learn(args.steps)
    env.close()

    match = evaluate([model, "greedy"], rules, games=2000, workers=0).matches[0]
    low, high = match.ci95
    print(f"score against greedy, within [{low:.3f}, {high:.3f}]: {match.score:.3f}")


if __name__ == "__main__":  # SubprocVecEnv's children import this file
    main()
