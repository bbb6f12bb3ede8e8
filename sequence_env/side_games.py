"""Plain Python bots at the tables of a `Batch`, which keeps none of the history that they read."""

from collections.abc import Callable

from sequence_env.core.api import Integers
from sequence_env.errors import IllegalMove, InputError
from sequence_env.game import Game
from sequence_env.opponents import Bot


class OpponentError(InputError, RuntimeError):
    """A bot beside a learner moved illegally, or quit. A forfeit would pay the learner for it."""


class SideGames(dict[int, Game]):
    """By slot, a `Game` that replays the slot's moves. As in a match, each seat has its own bot."""

    def __init__(self) -> None:
        self._bots: dict[int, dict[int, Bot]] = {}  # by slot and seat

    def begin(self, slot: int, game: Game) -> None:
        """Follow a new game in the slot, with new bots."""
        self[slot], self._bots[slot] = game, {}

    def watch(self, slots: Integers, actions: Integers) -> None:
        """Hear of legal moves, whoever chose them. Slots that are not followed are skipped."""
        for slot, action in zip(slots.tolist(), actions.tolist(), strict=True) if self else ():
            if slot in self:
                self[slot].play(action)

    def choose(self, slot: int, make_bot: Callable[[], Bot]) -> int:
        """The action of the seat to move, whose bot is made at its first move. Nothing moves."""
        trial, bots = self[slot].clone(), self._bots[slot]
        if trial.to_move not in bots:
            bots[trial.to_move] = make_bot()
        move = bots[trial.to_move].choose(trial.view())
        try:
            trial.play(move)
        except IllegalMove as error:
            raise OpponentError(f"the opponent made a bad move: {error}") from error
        return trial.history[-1][1].action
