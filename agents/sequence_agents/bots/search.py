"""Information-set search that needs no network, so it plays any variant file."""

import numpy as np

from sequence_agents.bots.analysis import DEALS, Analysis, analyse_by_playing
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search.guide import Guide, Roots
from sequence_agents.search.halving import check_simulations, search
from sequence_agents.search.heuristic_guide import HeuristicGuide
from sequence_env import Move, Rules, View
from sequence_env.core.api import Bytes, Integers, Seeds
from sequence_env.history import History, history_of
from sequence_env.opponents import CompiledBot
from sequence_env.support.seeds import derive_seed, kernel_seed


class SearchBot(CompiledBot):
    """Tries the heuristic's best plays against sampled hands.

    Args:
        rules: Any rules.
        seed: Decides the sampled hands.
        simulations: The most rollouts for one move.

    Raises:
        InputError: `simulations` is not from 1 to 10,000,000.
    """

    about = "Tries the best moves of heuristic against hands that you might hold."
    level = 4
    _deals = DEALS  # unless the search itself would give it more

    def __init__(self, rules: Rules, seed: int | None = 0, simulations: int = 1000) -> None:
        super().__init__(rules, seed)
        self.simulations = check_simulations(simulations)
        self._seed = derive_seed(kernel_seed(seed), "search")
        self._guide: Guide = HeuristicGuide(rules)

    def choose(self, view: View) -> Move:
        """Search for a move.

        Args:
            view: Of the seat to move.

        Returns:
            A move that depends on the view and the bot's seed alone.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        action = self._choose_many(*self._root(view))[0]
        return next(move for move in view.legal_moves() if move.action == action)

    def analyse(self, view: View) -> Analysis:
        """Search, and then play on after every legal move.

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
        best, deals = self.choose(view), max(self._deals, self.simulations // 8)
        return analyse_by_playing(self._guide, view, self._root(view), moves, best, deals)

    def evaluate_many(
        self, views: Bytes, seeds: Seeds, history: History | None = None
    ) -> tuple[Floats, Floats]:
        """See `Evaluator`."""
        return search(self._guide, Roots.of(views, seeds, history), self.simulations)

    def _choose_many(self, views: Bytes, seeds: Seeds, history: History | None = None) -> Integers:
        return self.evaluate_many(views, seeds, history)[0].argmax(axis=1)

    def _root(self, view: View) -> Roots:
        packed, seeds = self._check_view(view), np.array([self._seed + view.turns], np.uint64)
        return Roots(packed, seeds, history_of(view, view.seat, self.history_length))
