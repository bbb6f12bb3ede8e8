"""Playing whole games to learn from, and giving each seat the credit for its own moves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.inference import Network
from sequence_agents.network.kernels.choice import sample_actions
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.tokens import Integers
from sequence_env import Batch
from sequence_env.core.api import Bytes


class Opponent:
    """Plays the seats that are not the learner's, in one batch of games at a time."""

    def begin(self, batch: Batch, rng: np.random.Generator) -> None:
        self._batch, self._rng = batch, rng

    def choose(self, slots: Integers) -> Integers:
        raise NotImplementedError

    def watch(self, slots: Integers, actions: Integers) -> None:
        """Hear of every move, the learner's too."""


@dataclass(frozen=True)
class Experience:
    """The learner's decisions, one row each."""

    observations: Bytes
    masks: NDArray[np.bool_]
    actions: Integers
    log_probs: Floats
    values: Floats
    advantages: Floats

    def __len__(self) -> int:
        return len(self.actions)


def act(
    network: Network, observations: Bytes, masks: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[Integers, Floats, Floats]:
    """Sampled actions, their log-probabilities and the values."""
    logits, values = network.evaluate(observations, masks)
    actions, log_probs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    sample_actions(logits, rng.random(len(masks)), actions, log_probs)
    return actions, log_probs, values


def play_games(
    batch: Batch,
    learner: Network,
    learns: NDArray[np.bool_],
    opponent: Opponent,
    gae_lambda: float,
    rng: np.random.Generator,
) -> Experience:
    """Play a batch to its end. `learns`, [games, players], marks the learner's seats."""
    plies, places = [], []
    opponent.begin(batch, rng)
    while len(running := np.flatnonzero(~batch.is_over)):
        seats = batch.to_move[running]
        own = learns[running, seats]
        actions = np.empty(len(running), np.int64)
        observations, masks = batch.observe(running[own])
        actions[own], log_probs, values = act(learner, observations, masks, rng)
        plies.append((observations, masks, actions[own], log_probs, values))
        places.append((running[own], seats[own]))
        if not own.all():
            actions[~own] = opponent.choose(running[~own])
        batch.advance(actions, running)
        opponent.watch(running, actions)
    advantages = seat_advantages(places, [ply[-1] for ply in plies], batch.rewards, gae_lambda)
    columns = [*zip(*plies, strict=True), advantages]
    return Experience(*(np.concatenate(column) for column in columns))


def seat_advantages(
    places: list[tuple[Integers, Integers]], values: list[Floats], rewards: Floats, decay: float
) -> list[Floats]:
    """Undiscounted GAE along each seat's own decisions, ending in that seat's own reward.

    No sign is ever flipped, so it holds for repeated turns, partners and any number of teams.
    `places` and `values` give the (games, seats) and the estimates of each ply.
    """
    targets = rewards.copy()  # the lambda-return of each seat's latest decision not yet visited
    advantages = []
    for place, value in zip(reversed(places), reversed(values), strict=True):
        advantage = targets[place] - value
        targets[place] = value + decay * advantage
        advantages.append(advantage)
    return advantages[::-1]
