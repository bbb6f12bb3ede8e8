"""Train sb3-contrib's MaskablePPO, as it comes, against the random bot.

Needs the `train` extra. With --processes it uses SubprocVecEnv in place of the native VecEnv.
"""

import argparse
from functools import partial

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

from sequence_env.adapters.sb3 import SequenceVecEnv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variant", default="kids")
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--processes", type=int, default=0)
    args = parser.parse_args()

    settings = {"variant": args.variant, "opponent": "random"}
    env: VecEnv
    if args.processes:
        make_env = partial(gymnasium.make, "sequence_env:Sequence-v0", **settings)
        env = make_vec_env(make_env, args.processes, seed=0, vec_env_cls=SubprocVecEnv)
    else:
        env = SequenceVecEnv(num_envs=64, **settings)
    n_steps = 2048 // env.num_envs
    model = MaskablePPO("MlpPolicy", env, 1e-3, n_steps, batch_size=256, n_epochs=4, seed=0)
    model.learn(args.steps)
    env.close()

    fresh_games = SequenceVecEnv(num_envs=250, seed=1, **settings)
    reward, _ = evaluate_policy(model, fresh_games, n_eval_episodes=2000)
    print(f"mean reward against random: {reward:+.2f}")


if __name__ == "__main__":  # SubprocVecEnv's children import this file
    main()
