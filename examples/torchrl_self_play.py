"""Train a small CNN by masked self-play with TorchRL's PPO, on the parallel PettingZoo environment.

Needs the `torchrl` extra.
"""

import argparse

import gymnasium
import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import sequence_env as se
from sequence_env import sequence_v0

# TorchRL puts player_0 and player_1 in one group, so that one network plays both.
PLANES, MASK = ("player", "observation", "observation"), ("player", "action_mask")


class Network(nn.Module):
    """Each cell gets three logits, for a card, a wild card and a remove card, and a value."""

    def __init__(self, rules: se.Rules, width: int = 32) -> None:
        super().__init__()
        self.cells = nn.Sequential(
            nn.Conv2d(len(se.plane_names(rules)), width, 5, padding=2),
            nn.ReLU(),
            nn.Conv2d(width, 4, 1),
        )
        self.other_logits = nn.Parameter(torch.zeros(rules.action_count - 3 * len(rules.cells)))

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        rows = planes.shape[:-3]
        cells = self.cells(planes.flatten(0, -4)).reshape(*rows, 4, -1)
        logits = torch.cat([cells[..., :3, :].flatten(-2), self.other_logits.expand(*rows, -1)], -1)
        return logits, cells[..., 3:, :].mean(-1)


def train(rules: se.Rules, updates: int, steps: int = 512) -> Network:
    # A waiting seat passes. So every row has a legal action, and a loser's reward lands on a row
    # that the advantages reach. Without waiting_mask, TorchRL cannot draw that seat's action.
    settings = {"observation": "channels_first", "waiting_mask": "pass", "illegal": "raise"}
    table = sequence_v0.parallel_env(rules, shaping=1.0, gamma=0.9, **settings)
    env = PettingZooWrapper(table, seed=0)
    network = Network(rules)
    logits, value = ("player", "logits"), ("player", "state_value")
    actor = ProbabilisticActor(
        TensorDictModule(network, [PLANES], [logits, "_"]),
        in_keys={"logits": logits, "mask": MASK},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(network, [PLANES], ["_", value])
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True, functional=False)
    endings = {"done": ("player", "done"), "terminated": ("player", "terminated")}
    loss.set_keys(action=env.action_key, reward=env.reward_key, value=value, **endings)
    loss.make_value_estimator(gamma=0.95, lmbda=0.7)  # two rows to each of a seat's steps
    optimizer = torch.optim.Adam(network.parameters(), 5e-3)

    for _ in range(updates):
        with torch.no_grad():
            played = env.rollout(steps, actor, break_when_any_done=False)
            loss.value_estimator(played)
        for _ in range(3):
            for rows in torch.randperm(steps).split(128):
                parts = loss(played[rows])
                optimizer.zero_grad()
                (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
                optimizer.step()
    return network


@torch.no_grad()
def mean_reward(network: Network, rules: se.Rules, games: int = 1000) -> float:
    """Of each slot's first game, since counting the first to end would favour short ones."""
    envs = gymnasium.make_vec(
        "Sequence-v0", games, variant=rules, opponent="random", observation="channels_first"
    )
    planes, infos = envs.reset(seed=1)
    total, playing = 0.0, np.ones(games, bool)
    while playing.any():
        logits, _ = network(torch.from_numpy(planes))
        logits[torch.from_numpy(infos["action_mask"] == 0)] = -torch.inf
        planes, rewards, terminated, truncated, infos = envs.step(logits.argmax(-1).numpy())
        total += (rewards * playing).sum()
        playing &= ~(terminated | truncated)
    return total / games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=16)
    args = parser.parse_args()
    torch.manual_seed(0)
    rules = se.load_rules("kids")
    print(f"mean reward against random: {mean_reward(train(rules, args.updates), rules):+.2f}")


if __name__ == "__main__":
    main()
