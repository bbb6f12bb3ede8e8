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
from sequence_env.game import Game, game_from_state
from sequence_env.moves import notation
from sequence_env.position.shared_facts import raw_log, raw_state
from sequence_env.support.arguments import check_index
from sequence_env.support.seeds import kernel_seed
from sequence_env.view import View

_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class SequenceState(pyspiel.State):
    """A player's actions have the numbers of `Game`; chance's are indices of `rules.cards`."""

    def __init__(self, game: pyspiel.Game, playthrough: Playthrough) -> None:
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
        if self._playthrough.awaited:
            return _CHANCE
        game = self._playthrough.game
        return _TERMINAL if game.is_over else game.to_move

    def is_terminal(self) -> bool:
        return not self._playthrough.awaited and self._playthrough.game.is_over

    def returns(self) -> list[float]:
        return self._playthrough.game.rewards

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self._playthrough.chance_outcomes()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> SequenceState:
        """A state with the same information state for `player`, and the rest dealt afresh."""
        player = check_index("player", player, self.num_players())
        actions = resample_history(self._playthrough, player, int(sampler() * 2**53))
        return _restore(self.get_game(), self._playthrough.origin, actions)

    def view(self, seat: int | None = None) -> View:
        """What a bot chooses from; by default for the seat to move."""
        return self._between_chance_nodes().view(seat)

    def to_game(self, seed: int | None = None) -> Game:
        """A `Game` that goes on from here, with its deck shuffled by `seed`."""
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
            return str(notation(rules).read(action))
        if self._playthrough.awaited[:1] == (CUT,):
            return f"seat {action} starts"
        return f"deal {rules.cards[check_index('a card', action, len(rules.cards))]}"


def _restore(game: pyspiel.Game, origin: Any, actions: Any) -> SequenceState:
    state = SequenceState(game, Playthrough(*origin))
    for action in actions:
        state.apply_action(action)
    return state
