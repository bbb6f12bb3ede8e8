"""Actor-critic by self-play, in bare PyTorch on `Batch`: one network plays all three seats.

Needs `pip install torch`.
"""

import argparse

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import sequence_env as se
from sequence_agents.training import seat_advantages

RULES = se.load_rules("kids", players=3)
SCALE = torch.tensor(se.observation_layout(RULES).scale)


def policy(network: nn.Module, step: se.Step, slots: np.ndarray) -> tuple[Categorical, Tensor]:
    """The movers' choices, and the rewards that they expect."""
    outputs = network(torch.from_numpy(step.observation[slots]) * SCALE)
    illegal = torch.from_numpy(~step.action_mask[slots])
    return Categorical(logits=outputs[:, :-1].masked_fill(illegal, -torch.inf)), outputs[:, -1]


def self_play_loss(network: nn.Module, batch: se.Batch) -> Tensor:
    """Play every game out, then credit each seat along its own decisions."""
    step, moves = batch.reset(), []
    while len(slots := np.flatnonzero(~batch.is_over)):
        choice, values = policy(network, step, slots)
        chosen = choice.sample()
        seats = torch.from_numpy(step.to_move[slots])
        moves.append((torch.from_numpy(slots), seats, choice.log_prob(chosen), values))
        actions = np.zeros(batch.size, np.int64)  # an ended game ignores its action
        actions[slots] = chosen.numpy()
        step = batch.step(actions)
    games, seats, log_probs, values = map(torch.cat, zip(*moves, strict=True))
    # Flipping signs by step would be wrong: there are three seats, and one may move twice running.
    advantages = seat_advantages(games, seats, values.detach(), batch.rewards, gae_lambda=0.9)
    advantages = torch.from_numpy(advantages)
    value_loss = nn.functional.mse_loss(values, values.detach() + advantages)
    return value_loss / 2 - (advantages * log_probs).mean()


@torch.no_grad()
def reward_against_random(network: nn.Module, games: int = 3000) -> float:
    batch = se.Batch(RULES, games, seed=1, autoreset=False)
    step, seats = batch.reset(), np.arange(games) % RULES.players
    while not batch.is_over.all():
        actions = batch.random_actions()
        if len(slots := np.flatnonzero((step.to_move == seats) & ~batch.is_over)):
            actions[slots] = policy(network, step, slots)[0].mode.numpy()
        step = batch.step(actions)
    return float(batch.rewards[np.arange(games), seats].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=200)
    args = parser.parse_args()
    torch.manual_seed(0)

    network = nn.Sequential(
        nn.Linear(len(SCALE), 128), nn.ReLU(), nn.Linear(128, RULES.action_count + 1)
    )  # a logit for each action, and a value
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    batch = se.Batch(RULES, size=256, seed=0, autoreset=False)
    for _ in range(args.updates):
        optimiser.zero_grad()
        self_play_loss(network, batch).backward()
        optimiser.step()
    print(f"mean reward against random: {reward_against_random(network):+.2f}")


if __name__ == "__main__":
    main()
