"""The all-hands value for one set of rules, and its files."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_agents.network import tensor_files
from sequence_agents.network.all_hands.forward import Matrix
from sequence_agents.network.all_hands.replay import MOMENT, replay
from sequence_agents.network.all_hands.vocabulary import HEART_ROWS, ROWS, WIDTH
from sequence_agents.network.matrix import new_matrix
from sequence_agents.network.weights import ENVIRONMENT_VERSION, check_environment
from sequence_env import InputError, Rules
from sequence_env.core.api import Bytes
from sequence_env.support.arguments import as_actions, as_indices, as_seeds
from sequence_env.support.files import user_path, write_atomically
from sequence_env.variants import rules_from_dict, rules_to_dict

_KIND = "value of all hands"


@dataclass(frozen=True, eq=False)
class AllHandsValue:
    """It can read any rules, and judges best those that it learned.

    Attributes:
        rules: Of the games that it reads.
        matrix: Its weights, float32 [ROWS, WIDTH].
    """

    rules: Rules
    matrix: Matrix

    def __post_init__(self) -> None:
        if self.matrix.shape != (ROWS, WIDTH) or not np.isfinite(self.matrix).all():
            raise InputError(f"a {_KIND} is a matrix of {ROWS} × {WIDTH} finite numbers")

    @property
    def digest(self) -> str:
        """Text that changes when the weights that these rules use do."""
        return hashlib.sha256(
            self.matrix[: None if self.rules.heart else HEART_ROWS].tobytes()
        ).hexdigest()

    def measure(
        self, deal_seeds: ArrayLike, actions: ArrayLike, lengths: ArrayLike
    ) -> NDArray[np.float64]:
        """How much the cards favoured each team, in games that have been played.

        Args:
            deal_seeds: The seed of each game, as `Game` takes it.
            actions: All their moves, game after game. A game may stop early, at a forfeit.
            lengths: How many moves each game has.

        Returns:
            [games, teams], in units of score. Its expectation is 0 for any bots.

        Raises:
            InputError: A move is illegal.
        """
        return self._replay(deal_seeds, actions, lengths, 0, 0.0)[0]

    def study(
        self, deal_seeds: ArrayLike, actions: ArrayLike, lengths: ArrayLike, decay: float
    ) -> tuple[NDArray[np.float64], Bytes]:
        """As `measure`, for whole games, with rows of MOMENT that hold TD(`decay`) returns."""
        dealt = np.size(lengths) * (self.rules.players * self.rules.hand_size + self.rules.draft)
        return self._replay(deal_seeds, actions, lengths, dealt + 2 * np.size(actions), decay)

    def _replay(
        self, deal_seeds: ArrayLike, actions: ArrayLike, lengths: ArrayLike, room: int, decay: float
    ) -> tuple[NDArray[np.float64], Bytes]:
        counts = as_indices("lengths", lengths, 2**40)
        games = as_seeds(deal_seeds, len(counts)), as_actions(actions, int(counts.sum())), counts
        luck = np.zeros((len(counts), self.rules.teams))
        mask = np.empty(self.rules.action_count, np.uint8)
        moments = np.empty((room, MOMENT.itemsize), np.uint8)
        weights = new_matrix(ROWS, WIDTH)
        weights[:] = self.matrix
        kept = replay(self.rules.table, weights, *games, mask, luck, moments, float(decay))
        if kept < 0:
            raise InputError(f"cannot measure the luck of game {-1 - kept}: a move is illegal")
        return luck, moments[:kept]

    def save(self, path: str | os.PathLike[str], record: dict[str, Any]) -> None:
        """Write a safetensors file, with a `record` of how the value was made."""
        description = {
            "environment_version": ENVIRONMENT_VERSION,
            "rules": rules_to_dict(self.rules),
            "record": record,
        }
        write_atomically(path, tensor_files.encode(_KIND, {"matrix": self.matrix}, description))


def load_value(path: str | os.PathLike[str]) -> AllHandsValue:
    """The value in a file, for the rules that it learned. Raises InputError if it is unfit."""
    file: Path = user_path(path)
    if not file.is_file():
        raise InputError(f"there is no file '{path}'; `sequence train --all-hands` writes a value")
    tensors, description = tensor_files.decode(_KIND, file.read_bytes(), file)
    check_environment(description.get("environment_version"), file)
    if "matrix" not in tensors:
        raise InputError(f"{file} holds no value that this release knows")
    matrix = tensors["matrix"]
    if matrix.shape == (HEART_ROWS, WIDTH):
        matrix = np.pad(matrix, ((0, ROWS - HEART_ROWS), (0, 0)))
    return AllHandsValue(rules_from_dict(description.get("rules", {})), matrix)
