"""Expert iteration: a network learns the moves of a search that it guides itself.

Needs the `train` extra. Afterwards, the network plays alone or with the search:

sequence evaluate exit.safetensors@policy=examples/expert_iteration.py:Net greedy --variant kids
"""

import argparse

import numpy as np
import torch
from torch import nn

import sequence_env as se
from sequence_agents import make_bot
from sequence_agents.search import search_batch
from sequence_agents.training import Heads, Lines, save_policy

RULES = se.load_rules("kids")
SCALE = se.observation_layout(RULES).scale


class Net(nn.Sequential):
    def __init__(self, rules: se.Rules) -> None:
        lines = Lines(rules)
        layers = nn.Conv2d(lines.channels, 32, 1), nn.ReLU(), nn.Conv2d(32, 32, 1), nn.ReLU()
        super().__init__(lines, *layers, Heads(rules, 32))


def score_against_greedy(net: Net, games: int = 2000) -> float:
    """Of the network alone, in each seat by turns."""
    batch, greedy = se.Batch(RULES, games, seed=1, autoreset=False), make_bot("greedy", RULES)
    seats = np.arange(games) % 2
    while len(slots := np.flatnonzero(~batch.is_over)):
        observations, masks = batch.observe(slots)
        logits = net(torch.from_numpy(observations * SCALE))[0].detach().numpy()
        own = np.where(masks, logits, -np.inf).argmax(axis=1)
        other = greedy.choose_many(batch.views(slots), slots)
        batch.advance(np.where(batch.to_move[slots] == seats[slots], own, other), slots)
    return float(batch.rewards[np.arange(games), seats].mean() + 1) / 2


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
            print(f"round {number + 1}: {score_against_greedy(net):.1%} against greedy", flush=True)
    return net


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    save_policy(train(parser.parse_args().rounds), "exit.safetensors", RULES)
