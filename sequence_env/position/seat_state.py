"""What one seat knows: the part of a `View` that text and pictures read."""

from collections import Counter
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.records import Bytes
from sequence_env.core.entries import one_game
from sequence_env.core.layout import STATE_BYTES
from sequence_env.observation import observation_layout
from sequence_env.position.one_seat import Guesses
from sequence_env.position.shared_facts import PublicState
from sequence_env.variants.rules import Rules


class SeatState(PublicState):
    """What everyone knows, and one seat's hand.

    Attributes:
        seat: The seat whose hand it holds.
    """

    __slots__ = ("_guesses", "seat")

    seat: int
    _guesses: Guesses

    @classmethod
    def _of(cls, rules: Rules, state: Bytes, log: bytes, seat: int, guesses: Guesses = ()) -> Self:
        """A seat's view of a whole state."""
        view = object.__new__(cls)
        view.rules, view._log, view.seat = rules, log, seat
        view._guesses = guesses
        view._state = np.empty((1, STATE_BYTES), np.uint8)
        one_game.redact_one(rules.table, state, seat, view._state)
        return view

    @property
    def team(self) -> int:
        """The seat's team."""
        return self.rules.team_of(self.seat)

    @property
    def hand(self) -> list[str]:
        """The seat's cards."""
        return self._hand_of(self.seat)

    @property
    def unseen(self) -> dict[str, int]:
        """How many copies of each card are in the deck, or in other hands and not known."""
        others = (cards for seat, cards in enumerate(self.known) if seat != self.seat)
        seen = Counter(chain(self.hand, self.draft, *others))
        counts = zip(self.rules.cards, self._fields["undiscarded"].tolist(), strict=False)
        return {card: copies - seen[card] for card, copies in counts}

    @property
    def packed(self) -> Bytes:
        """A copy of the view as one row of `Batch.views`, for compiled bots."""
        return self._state.copy()

    def observation(self) -> Bytes:
        """What the seat sees, as `Batch` writes it.

        Returns:
            uint8 [features]; `observation_layout` names the parts.
        """
        observation = np.empty(observation_layout(self.rules).size, np.uint8)
        one_game.observe_one(self.rules.table, self._state, self.seat, observation)
        return observation

    def action_mask(self) -> NDArray[np.bool_]:
        """Which actions are legal.

        Returns:
            bool [actions], all false unless the seat is to move.
        """
        mask = np.empty(self.rules.action_count, np.uint8)
        one_game.mask_one(self.rules.table, self._state, mask)
        return mask.view(np.bool_)
