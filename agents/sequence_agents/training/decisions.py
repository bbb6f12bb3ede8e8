"""What a learner keeps of each decision in the games that it learns from."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from sequence_agents.network.torch_module import TorchNetwork
from sequence_env import Batch
from sequence_env.core.api import Integers
from sequence_env.players import Player


class Decisions(SimpleNamespace):
    """Arrays with a row for each decision. Indexing picks the same rows of all."""

    def __len__(self) -> int:
        return len(self.games)

    def __getitem__(self, rows: Any) -> "Decisions":
        return Decisions(**{name: column[rows] for name, column in vars(self).items()})

    def minibatches(self, size: int, rng: np.random.Generator) -> Iterator["Decisions"]:
        """Shuffled, and of even sizes, so that the last is not tiny."""
        for rows in np.array_split(rng.permutation(len(self)), max(1, len(self) // size)):
            yield self[rows]


class Recorder(Player):
    """A player that notes its decisions, for a network to learn from."""

    def __init__(self, network: TorchNetwork) -> None:
        self.network, self.history_length = network, network.history
        self._noted: list[Decisions] = []

    def note(self, batch: Batch, slots: Integers) -> Decisions:
        """All that the network's losses read, in these slots. The caller adds what it chose."""
        observations, masks = batch.observe(slots)
        now = Decisions(games=slots, seats=batch.to_move[slots])
        now.observations, now.masks, now.history = observations, masks, batch.history(slots)
        if self.network.has_critic or self.network.has_extra_loss:
            now.hands = batch.hands(slots)
        self._noted.append(now)
        return now

    def decisions(self) -> Decisions:
        """All that were noted, in order."""
        names = vars(self._noted[0]) if self._noted else {}
        columns = {name: np.concatenate([vars(now)[name] for now in self._noted]) for name in names}
        return Decisions(**columns or {"games": np.empty(0, np.int64)})
