"""REINFORCE by self-play, in bare PyTorch on `Batch`: one network plays all three seats.

Needs `pip install torch`.
"""

import argparse

import numpy as np
import torch
from torch import nn

import sequence_env as se

RULES = se.load_rules("kids", players=3)
SCALE = torch.tensor(se.observation_layout(RULES).scale)


def policy(network: nn.Module, step: se.Step, slots: np.ndarray) -> torch.distributions.Categorical:
    logits = network(torch.from_numpy(step.observation[slots]) * SCALE)
    illegal = torch.from_numpy(~step.action_mask[slots])
    return torch.distributions.Categorical(logits=logits.masked_fill(illegal, -torch.inf))


def self_play_loss(network: nn.Module, batch: se.Batch) -> torch.Tensor:
    """Play every game out, then credit each move with the final reward of the seat that made it."""
    step, moves = batch.reset(), []
    while len(slots := np.flatnonzero(~batch.is_over)):
        choice = policy(network, step, slots)
        chosen = choice.sample()
        moves.append((slots, step.to_move[slots], choice.log_prob(chosen)))
        actions = np.zeros(batch.size, np.int64)  # an ended game ignores its action
        actions[slots] = chosen.numpy()
        step = batch.step(actions)
    rewards = batch.rewards
    gains = [torch.from_numpy(rewards[slots, seats]) @ log_prob for slots, seats, log_prob in moves]
    return -torch.stack(gains).sum() / batch.size


@torch.no_grad()
def reward_against_random(network: nn.Module, games: int = 3000) -> float:
    batch = se.Batch(RULES, games, seed=1, autoreset=False)
    step, seats = batch.reset(), np.arange(games) % RULES.players
    while not batch.is_over.all():
        actions = batch.random_actions()
        if len(slots := np.flatnonzero((step.to_move == seats) & ~batch.is_over)):
            actions[slots] = policy(network, step, slots).mode.numpy()
        step = batch.step(actions)
    return float(batch.rewards[np.arange(games), seats].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=200)
    args = parser.parse_args()
    torch.manual_seed(0)

    network = nn.Sequential(
        nn.Linear(len(SCALE), 128), nn.ReLU(), nn.Linear(128, RULES.action_count)
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    batch = se.Batch(RULES, size=256, seed=0, autoreset=False)
    for _ in range(args.updates):
        optimiser.zero_grad()
        self_play_loss(network, batch).backward()
        optimiser.step()
    print(f"mean reward against random: {reward_against_random(network):+.2f}")


if __name__ == "__main__":
    main()
