"""Fitting the value that sees all hands, to games between bots. It needs no torch."""

import os
import time
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack, identity
from tqdm import tqdm

from sequence_agents import make_bot
from sequence_agents.network.all_hands import vocabulary as v
from sequence_agents.network.all_hands.forward import Matrix
from sequence_agents.network.all_hands.gradient import add_gradient
from sequence_agents.network.all_hands.value import AllHandsValue, load_value
from sequence_env import Batch, InputError, Rules
from sequence_env.core.api import NOBODY, WIN, Bytes, Integers, Seeds, points
from sequence_env.opponents import CompiledBot
from sequence_env.support.files import user_path
from sequence_env.support.seeds import derive_seed

_GAMES, _MINIBATCH, _REMEMBERED = 128, 512, 16  # a round's games; moments; rounds
_PASSES = 2  # over as many moments as a round adds
_DECAY, _LEARNING_RATE = 0.85, 6e-3


class _Adam:
    """It trains the change from the first weights, as a part for each row and for each family."""

    def __init__(self, start: Matrix) -> None:
        scales, families = zip(*v.window_families(), strict=True)
        numbers: dict[Hashable, int] = {}
        members = [
            (row, numbers.setdefault(family, len(numbers)))
            for row, own in enumerate(families)
            for family in own
        ]
        shared = csr_array(([1] * len(members), np.transpose(members)), (v.ROWS, len(numbers)))
        rest = np.where(np.arange(v.CELL_ROWS, v.ROWS) < v.FIRST_LAYER_ROWS, 0.5, 1)
        parts = diags_array([*scales, *rest]) @ hstack([identity(v.ROWS), shared])
        self._parts, self._sums = (csr_array(m, dtype=np.float32) for m in (parts, parts.T))
        self._mean, self._square = np.zeros((2, parts.shape[1], v.WIDTH), np.float32)
        self.weights, self._steps = start.copy(), 0

    def scatter(self, rng: np.random.Generator) -> None:
        """Begin at random, with the tokens of a family alike."""
        parts = rng.normal(0, 0.05, self._mean.shape)
        parts[: v.CELL_ROWS] = parts[v.HEART_ROWS : v.ROWS] = 0
        parts[v.FIRST_LAYER_ROWS : v.TEAM_ROWS - 1] *= 3
        self.weights += self._parts @ parts

    def step(self, gradient: Matrix, rate: float) -> None:
        self._steps += 1
        gradient = self._sums @ gradient
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.002 * (gradient * gradient - self._square)
        rate *= (1 - 0.998**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self.weights -= self._parts @ (self._mean * rate / (np.sqrt(self._square) + 1e-3))


def play_games(
    batch: Batch, bots: Sequence[CompiledBot], line_ups: Integers, rng: np.random.Generator
) -> tuple[Seeds, Integers, Integers]:
    """Deal and finish a batch, with `line_ups` [games, teams]. Gives what `measure` takes."""
    deals, rounds = rng.integers(1 << 63, size=batch.size, dtype=np.uint64), []
    batch.deal(deals)
    while len(running := np.flatnonzero(~batch.is_over)):
        movers = line_ups[running, batch.to_move[running] % batch.rules.teams]
        actions = np.full(batch.size, NOBODY)
        for number, bot in enumerate(bots):
            slots = running[movers == number]
            seeds = rng.integers(1 << 63, size=len(slots)).astype(np.uint64)
            actions[slots] = bot.choose_many(batch.views(slots), seeds)
        batch.advance(actions)
        rounds.append(actions)
    history = np.transpose(rounds)
    return deals, history[history != NOBODY], (history != NOBODY).sum(axis=1)


def _rounds(
    rules: Rules, adam: _Adam, bots: Sequence[CompiledBot], steps: int, rng: np.random.Generator
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Learn, and yield each round's moves, and the squares of its plain and adjusted scores."""
    batch, played = Batch(rules, _GAMES, autoreset=False), 0
    recent: list[Bytes] = []
    while played < steps:
        games = play_games(batch, bots, rng.integers(len(bots), size=(_GAMES, rules.teams)), rng)
        luck, moments = AllHandsValue(rules, adam.weights).study(*games, _DECAY)
        recent = [moments.copy(), *recent[: _REMEMBERED - 1]]
        for _ in range(_PASSES * len(moments) // _MINIBATCH + 1):
            gradient = np.zeros_like(adam.weights)
            for earlier in recent:
                chosen = rng.integers(len(earlier), size=_MINIBATCH // len(recent))
                add_gradient(rules.table, adam.weights, earlier, chosen, gradient)
            adam.step(gradient, _LEARNING_RATE * (1 - played / steps))
        played += len(games[1])
        scores = points(rules.teams, 0, batch.winner, NOBODY) / WIN
        yield len(games[1]), np.array([scores.var(), (scores - luck[:, 0]).var()])


def train_value(
    rules: Rules,
    out: str | os.PathLike[str],
    *,
    steps: int,
    seed: int = 0,
    bots: Sequence[str] = ("heuristic",),
    start_from: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: bool = False,
    command: str | None = None,
) -> dict[str, Any]:
    """Fit a value that sees all hands, for the arena to take the luck out of games.

    Args:
        rules: Of the games.
        out: The safetensors file to write.
        steps: How many moves to learn from, rounded up to whole rounds of games.
        seed: Of the first weights, the games and the minibatches.
        bots: The names of compiled bots. One of them is drawn for each team of each game.
        start_from: The file of another value to begin with, which may be for other rules.
        overwrite: Replace `out` if it exists.
        progress: Show a bar.
        command: Goes on record.

    Returns:
        The record that the file also holds. Its `variance_left` is the share of the score's
        variance that the luck did not explain in the last rounds, each measured before it was
        learned from.

    Raises:
        InputError: `out` exists, or a bot cannot play in batches.
    """
    file, rng = user_path(out), np.random.default_rng(derive_seed(seed, "all hands"))
    if file.is_dir() or (file.exists() and not overwrite):
        way = "name a file" if file.is_dir() else "choose another --out, or add --overwrite"
        raise InputError(f"'{out}' exists already; {way}")
    players = [make_bot(name, rules, seed) for name in bots]
    if not players or not all(isinstance(player, CompiledBot) for player in players):
        raise InputError(f"a value learns from bots that move in batches, unlike {list(bots)}")
    blank = np.zeros((v.ROWS, v.WIDTH), np.float32)
    adam = _Adam(blank if start_from is None else load_value(start_from).matrix)
    if start_from is None:
        adam.scatter(rng)
    file.parent.mkdir(parents=True, exist_ok=True)
    began, played, variances, left = time.process_time(), 0, np.zeros(2), 1.0
    with tqdm(total=steps, unit=" moves", unit_scale=True, disable=not progress) as bar:
        for moves, latest in _rounds(rules, adam, players, steps, rng):
            played, variances = played + moves, 0.97 * variances + latest
            left = float(variances[1] / variances[0]) if variances[0] else 0.0
            bar.set_postfix_str(f"{left:.1%} of the variance left", refresh=False)
            bar.update(min(moves, steps - bar.n))
    record = {
        "command": command,
        "seed": seed,
        "bots": list(bots),
        "steps": played,
        "cpu_seconds": round(time.process_time() - began, 1),
        "variance_left": round(left, 4),
    }
    AllHandsValue(rules, adam.weights).save(file, record)
    return record
