"""Train sb3-contrib's MaskablePPO, as it comes, against the random bot.

Needs the `train` extra. With --processes it uses SubprocVecEnv in place of the native VecEnv.
"""

import argparse

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

from sequence_env.adapters.sb3 import SequenceVecEnv


def make_env() -> gymnasium.Env:
    return gymnasium.make("sequence_env:Sequence-v0", variant="kids", opponent="random")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--processes", type=int, default=0)
    args = parser.parse_args()

    env: VecEnv
    if args.processes:
        env = make_vec_env(make_env, args.processes, vec_env_cls=SubprocVecEnv)
    else:
        env = SequenceVecEnv(variant="kids", num_envs=64, opponent="random")
    n_steps = 2048 // env.num_envs
    model = MaskablePPO("MlpPolicy", env, 1e-3, n_steps, batch_size=256, n_epochs=4, seed=0)
    model.learn(args.steps)
    env.close()

    fresh_games = SequenceVecEnv(variant="kids", num_envs=250, opponent="random", seed=1)
    reward, _ = evaluate_policy(model, fresh_games, n_eval_episodes=2000)
    print(f"mean reward against random: {reward:+.2f}")


if __name__ == "__main__":  # SubprocVecEnv's children import this file
    main()
