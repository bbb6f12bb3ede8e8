"""The best network without search."""

import numpy as np

from sequence_agents.bots.analysis import Analysis, analyse_by_playing
from sequence_agents.bots.loading import shipped
from sequence_agents.bots.ppo import PpoBot
from sequence_agents.search.guide import Roots
from sequence_agents.search.network_guide import NetworkGuide
from sequence_env import Move, View


class ExpertBot(PpoBot):
    """Plays the best move of a network whose logits measure what each move loses.

    Args:
        rules: With the shipped weights, any on a board of a built-in variant's size.
        seed: Decides the moves of `choose`, at a temperature above 0.
        weights: A training run's folder or a checkpoint, in place of the shipped weights.
        temperature: Above 0, it draws its move from the softmax of its logits divided by this.

    Raises:
        InputError: The weights are damaged, or their shapes do not fit the rules.
    """

    about = "The best network, without looking ahead. Moves at once."
    level = 6
    folders = shipped.EXPERT_FOLDERS
    _is_frozen = False

    def analyse(self, view: View) -> Analysis:
        """Play on after every legal move, as `champion` does, but with no search first.

        Args:
            view: Of the seat to move.

        Returns:
            Values that are chances to win.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        return self.compare(view, view.legal_moves())

    def compare(self, view: View, moves: list[Move]) -> Analysis:
        """As `analyse`, in less time.

        Args:
            view: Of the seat to move.
            moves: Some of its legal moves.

        Returns:
            The values of those and of its own choice, as `analyse` gives them.

        Raises:
            IllegalMove: The game is over, the seat is not to move, or a move is illegal.
        """
        root = Roots.of(self._check_view(view), np.array([view.turns], np.uint64))
        action = self._best_actions(root.views)[0]
        best = next(move for move in view.legal_moves() if move.action == action)
        return analyse_by_playing(NetworkGuide(self.network), view, root, moves, best)
