"""Expert iteration: a network learns the moves of a search that it guides itself.

Needs the `train` extra. It saves a bot for Kids, which plays alone or with the search:

iterated.safetensors@policy=examples/expert_iteration.py:Net
champion@weights=iterated.safetensors,policy=examples/expert_iteration.py:Net
"""

import argparse

import numpy as np
import torch
from torch import nn

import sequence_env as se
from sequence_agents.arena import evaluate
from sequence_agents.search import search_batch
from sequence_agents.training import Heads, Lines, save_policy

RULES = se.load_rules("kids")
SCALE = se.observation_layout(RULES).scale


class Net(nn.Sequential):
    def __init__(self, rules: se.Rules) -> None:
        lines = Lines(rules)
        layers = nn.Conv2d(lines.channels, 32, 1), nn.ReLU(), nn.Conv2d(32, 32, 1), nn.ReLU()
        super().__init__(lines, *layers, Heads(rules, 32))

    @torch.no_grad()
    def choose_batch(
        self, observations: np.ndarray, masks: np.ndarray, seeds: np.ndarray
    ) -> np.ndarray:
        """Makes it a bot, which plays without the search."""
        return np.where(masks, self(torch.from_numpy(observations))[0], -np.inf).argmax(axis=1)


def train(rounds: int, seed: int = 0, simulations: int = 32) -> Net:
    torch.manual_seed(seed)
    net, batch, memory = Net(RULES), se.Batch(RULES, 256, seed=seed), []
    optimizer = torch.optim.Adam(net.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, rounds)
    for number in range(rounds):
        observations, masks = batch.observe()
        found = search_batch(net, batch, simulations=simulations, seed=number)
        batch.step(found.actions)
        memory = [*memory[-31:], (observations * SCALE, masks, found.policy, found.values)]
        tensors = [torch.from_numpy(np.concatenate(part)) for part in zip(*memory, strict=True)]
        for rows in torch.randint(len(tensors[0]), (8, 256)):
            floats, legal, policy, returns = (tensor[rows] for tensor in tensors)
            logits, values = net(floats)
            loss = nn.functional.cross_entropy(logits.masked_fill(~legal, -1e9), policy)
            optimizer.zero_grad()
            (loss + 4 * nn.functional.mse_loss(values, returns)).backward()
            optimizer.step()
        schedule.step()
        if number % 25 == 0 or number == rounds - 1:
            match = evaluate([net, "greedy"], RULES, games=2000, workers=0).matches[0]
            print(f"score against greedy after round {number + 1}: {match.score:.3f}", flush=True)
    return net


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="each of 256 searches")
    save_policy(train(parser.parse_args().rounds), "iterated.safetensors", RULES)
