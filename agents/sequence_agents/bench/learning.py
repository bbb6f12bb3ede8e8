"""The jobs that need torch: a user's network as the opponent and in a search, and the trainer."""

import tempfile
from pathlib import Path
from typing import Any

import gymnasium

import sequence_env as se
from sequence_agents.bench import ours
from sequence_agents.bench.timing import Job


class SmallNetwork:
    """A user's bot: two hidden layers of 256, untrained, which plays its best legal action."""

    def __init__(self, rules: se.Rules, seed: int) -> None:
        import torch
        from torch.nn import Linear, ReLU, Sequential

        torch.set_num_threads(1)
        torch.manual_seed(seed)
        sizes = se.observation_layout(rules).size, rules.action_count
        layers = Linear(sizes[0], 256), ReLU(), Linear(256, 256), ReLU(), Linear(256, sizes[1])
        self._network, self._tensor = Sequential(*layers).requires_grad_(False), torch.from_numpy

    def choose_batch(self, observations: Any, masks: Any, seeds: Any) -> Any:
        logits = self._network(self._tensor(observations)).numpy()
        logits += masks * logits.dtype.type(1000)
        return logits.argmax(axis=1)


def network_opponent() -> Job:
    return ours.gymnasium_vector("vector_entry_point", SmallNetwork)


def network_alone() -> Job:
    """The limit: that bot's own moves, on a whole batch of positions that is ready."""
    envs: Any = gymnasium.make_vec("sequence_env:Sequence-v0", ours.VECTOR_GAMES)
    bot, observations, masks = SmallNetwork(envs.rules, 0), envs.reset()[0], envs.action_masks()
    return lambda: len(bot.choose_batch(observations, masks, None))


def _lines_network(rules: se.Rules) -> Any:
    import torch
    from torch.nn import Conv2d, ReLU, Sequential

    from sequence_agents.training import Heads, Lines

    torch.set_num_threads(1)
    torch.manual_seed(0)
    lines = Lines(rules)
    layers = Conv2d(lines.channels, 32, 1), ReLU(), Conv2d(32, 32, 1), ReLU()
    return Sequential(lines, *layers, Heads(rules, 32)).requires_grad_(False).eval()


def _midgames(size: int) -> se.Batch:
    batch = se.Batch(se.load_rules("classic"), size, autoreset=False)
    for _ in range(20):
        batch.advance(batch.random_actions())
    return batch


def search(games: int) -> Job:
    """Counts the rows that the network is asked about."""
    from sequence_agents.search import search_batch

    batch, rows = _midgames(games), list[int]()
    network = _lines_network(batch.rules)
    network.register_forward_pre_hook(lambda _, inputs: rows.append(len(inputs[0])))

    def job() -> int:
        rows.clear()
        search_batch(network, batch, simulations=100)
        return sum(rows)

    return job


def forward_passes(size: int) -> Job:
    """The search's limit: the same network, on observations that are ready."""
    import torch

    batch = _midgames(size)
    network, scale = _lines_network(batch.rules), se.observation_layout(batch.rules).scale
    observations = torch.from_numpy(batch.observe()[0] * scale)
    return lambda: len(network(observations)[0])


def trainer_rate(steps: int) -> float:
    """Decisions learnt from in a second, by the run's own clock, which leaves out its start."""
    from sequence_agents.training import train

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        run = train("classic", out, steps=steps, seed=0, evaluations=1, evaluation_games=2)
    return float(run["steps"] / max(run["seconds"], 0.1))  # the record keeps tenths
