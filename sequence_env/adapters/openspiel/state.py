"""A node of the game tree, as OpenSpiel wants it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyspiel

from sequence_env.adapters.openspiel import kernels
from sequence_env.adapters.openspiel.observer import describe_table
from sequence_env.adapters.openspiel.playthrough import CUT, Playthrough
from sequence_env.adapters.openspiel.resampling import resample_history
from sequence_env.errors import InputError
from sequence_env.game import Game, View, game_from_state
from sequence_env.position.shared_facts import raw_log, raw_state
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import kernel_seed

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SequenceState(pyspiel.State):
    """A node of the tree, from `new_initial_state` or `state_from_view`.

    A player's actions have the numbers of `Game`; chance's are indices of `rules.cards`.
    `apply_action` raises `IllegalMove` for an illegal one, and changes nothing.

    Args:
        game: The `SequenceGame` that it belongs to.
        playthrough: The position and its history, which the game supplies.

    Raises:
        InputError: The playthrough is not one of that game.
    """

    def __init__(self, game: pyspiel.Game, playthrough: Playthrough) -> None:
        if not isinstance(playthrough, Playthrough) or playthrough.game.rules != game.rules:
            raise InputError("take a state from the game's new_initial_state or state_from_view")
        super().__init__(game)
        self._playthrough = playthrough  # OpenSpiel copies and pickles every attribute

    def __str__(self) -> str:
        game = self._playthrough.game
        hands = (f"hand {seat}: {', '.join(hand)}" for seat, hand in enumerate(game.hands))
        return "\n".join([describe_table(self._playthrough), *hands])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.get_game(), self._playthrough.origin, self.history())

    def __deepcopy__(self, memo: Any = None) -> SequenceState:
        return self.clone()

    __copy__ = __deepcopy__

    def current_player(self) -> int:
        """The seat to move, or OpenSpiel's number for chance or for the end."""
        if self._playthrough.awaited:
            return _CHANCE
        game = self._playthrough.game
        return _TERMINAL if game.is_over else game.to_move

    def is_terminal(self) -> bool:
        """Whether the game is over."""
        return not self._playthrough.awaited and self._playthrough.game.is_over

    def returns(self) -> list[float]:
        """Each seat's reward; all 0 until the end."""
        return self._playthrough.game.rewards

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """A chance node's (action, probability) pairs. Elsewhere, `InputError`."""
        return self._playthrough.chance_outcomes()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> SequenceState:
        """Deal afresh all that one seat has not seen.

        Args:
            player: That seat.
            sampler: Gives a random number from 0 to 1, which decides the deal.

        Returns:
            A state with the same information state for that seat.

        Raises:
            InputError: There is no such seat, or the sampler's number is out of range.
        """
        player = check_index("player", player, self.num_players())
        if not 0 <= (lot := sampler()) <= 1:
            raise InputError(f"the sampler must give a number from 0 to 1, not {lot}")
        actions = resample_history(self._playthrough, player, int(lot * 2**53))
        return _restore(self.get_game(), self._playthrough.origin, actions)

    def view(self, seat: int | None = None) -> View:
        """What a bot chooses from.

        Args:
            seat: Whose view. By default, the seat to move.

        Returns:
            The `View`.

        Raises:
            InputError: This is a chance node, or there is no such seat.
        """
        return self._between_chance_nodes().view(seat)

    def to_game(self, seed: int | None = None) -> Game:
        """Cross over to our own class.

        Args:
            seed: Decides the order of the deck.

        Returns:
            A `Game` that goes on from here.

        Raises:
            InputError: This is a chance node.
        """
        game = self._between_chance_nodes()
        state = raw_state(game).copy()
        kernels.reseed(state, kernel_seed(seed))
        return game_from_state(game.rules, state, raw_log(game))

    def _between_chance_nodes(self) -> Game:
        if self._playthrough.awaited:
            raise InputError("this is a chance node; apply one of chance_outcomes() first")
        return self._playthrough.game

    def _legal_actions(self, player: int) -> list[int]:
        return [move.action for move in self._playthrough.game.legal_moves()]

    def _apply_action(self, action: int) -> None:
        self._playthrough.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        rules = self._playthrough.game.rules
        if player != _CHANCE:
            return str(self._playthrough.read(action))
        if self._playthrough.awaited[:1] == (CUT,):
            return f"seat {action} starts"
        return f"deal {rules.cards[check_index('a card', action, len(rules.cards))]}"


def _restore(game: pyspiel.Game, origin: Any, actions: Any) -> SequenceState:
    state = SequenceState(game, Playthrough(*origin))
    for action in actions:
        state.apply_action(action)
    return state
