"""All that one seat may know."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import STATE_BYTES
from sequence_env.observation import observation_layout
from sequence_env.position.shared_facts import PublicState
from sequence_env.support.seeds import kernel_seed
from sequence_env.variants.rules import Rules

if TYPE_CHECKING:
    from sequence_env.game import Game


class View(PublicState):
    """A snapshot from `Game.view`. The hidden cards and the generator are not in it at all."""

    __slots__ = ("_game_type", "seat")

    def __init__(
        self, rules: Rules, state: Bytes, log: bytes, seat: int, game_type: type[Game]
    ) -> None:
        self.rules, self._state, self._log, self.seat = rules, state, log, seat
        self._game_type = game_type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<View of {self.rules.name} from seat {self.seat} after {self.turns} turns>"

    def _key(self) -> tuple[int, bytes, bytes, Rules]:
        return self.seat, self._log, self._state.tobytes(), self.rules

    @property
    def team(self) -> int:
        return self.rules.team_of(self.seat)

    @property
    def hand(self) -> list[str]:
        return self._hand_of(self.seat)

    @property
    def unseen(self) -> dict[str, int]:
        """How many copies of each card are in the deck or in other hands."""
        held = Counter(self.hand)
        counts = zip(self.rules.cards, self._fields["undiscarded"].tolist(), strict=False)
        return {card: copies - held[card] for card, copies in counts}

    @property
    def packed(self) -> Bytes:
        """A copy of the view as one row of `Batch.views`, for compiled bots."""
        return self._state.copy()

    def observation(self) -> Bytes:
        """The seat's observation, as `Batch` writes it."""
        observation = np.empty(observation_layout(self.rules).size, np.uint8)
        one_game.observe_one(self.rules.table, self._state, self.seat, observation)
        return observation

    def action_mask(self) -> NDArray[np.bool_]:
        """All false unless the seat is to move."""
        mask = np.empty(self.rules.action_count, np.uint8)
        one_game.mask_one(self.rules.table, self._state, mask)
        return mask.view(np.bool_)

    def sample(self, seed: int | None = None) -> Game:
        """A game that fits this view, with the unseen cards dealt uniformly at random."""
        state = np.empty((1, STATE_BYTES), np.uint8)
        one_game.sample_one(self.rules.table, self._state, self.seat, kernel_seed(seed), state)
        return self._game_type._from_state(self.rules, state, self._log)
