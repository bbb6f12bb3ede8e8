"""Information-set search that needs no network, so it plays any variant file."""

import numpy as np

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.heuristic import HeuristicBot
from sequence_agents.bots.heuristic_kernels.policy import WINNING
from sequence_agents.search.halving import SHORT_OF_A_WIN, Opinion, Scores, Search
from sequence_agents.search.wins import find_wins
from sequence_env import Move, Rules, View
from sequence_env.core.api import Bytes, Integers, Seeds
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_count
from sequence_env.support.seeds import derive_seed, kernel_seed

MAX_SIMULATIONS = 10_000_000  # minutes a move
_QUOTAS = (8, 2, 3)  # of plays of a board, a wild and a remove card, so that each kind gets in
_GAP, _WIDEST, _TRUST = 0.04, 0.3, 32.5  # the chance lost is _GAP times the root of the points lost


class SearchBot(HeuristicBot):
    """Tries the heuristic's best plays against sampled hands.

    Args:
        rules: Any rules.
        seed: Decides the sampled hands.
        simulations: The most rollouts for one move.

    Raises:
        InputError: `simulations` is not from 1 to 10,000,000.
    """

    _tense = 0.0

    def __init__(self, rules: Rules, seed: int | None = 0, simulations: int = 1000) -> None:
        super().__init__(rules, seed)
        if check_count("simulations", simulations) > MAX_SIMULATIONS:
            raise InputError(f"simulations must be {MAX_SIMULATIONS:,} at most, not {simulations}")
        self.simulations, self._seed = int(simulations), derive_seed(kernel_seed(seed), "search")

    def choose(self, view: View) -> Move:
        """Search for a move.

        Args:
            view: Of the seat to move.

        Returns:
            The best move of `analyse`. It depends on the view and the bot's seed alone.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        action = self._search.choose(self._check_view(view), self._seed + view.turns)
        return next(move for move in view.legal_moves() if move.action == action)

    def analyse(self, view: View) -> Analysis:
        """Search, and then try every legal move on the same deals.

        Args:
            view: Of the seat to move.

        Returns:
            Values that are chances to win.

        Raises:
            IllegalMove: The game is over, or the seat is not to move.
        """
        packed, moves = self._check_view(view), view.legal_moves()
        actions = np.array([move.action for move in moves], np.int64)
        values = self._search.values(packed, self._seed + view.turns, actions)
        values *= min(SHORT_OF_A_WIN / values.max(), 1.0)
        values[find_wins(self.rules, packed)[0, actions]] = 1.0
        return Analysis(dict(zip(moves, values.tolist(), strict=True)), max(values), "chance")

    @property
    def _search(self) -> Search:
        return Search(self._policy, self._imagine, self._judge, self.simulations, self._tense)

    def _policy(self, view: Bytes, seed: int) -> Opinion:
        scores, cells = self._score_plays(view)[0].astype(np.float32), len(self.rules.cells)
        top = scores.max(initial=-WINNING)
        gaps = _GAP * np.sqrt(np.minimum(top - scores.astype(float), _WIDEST))
        if top >= WINNING:
            return Opinion(np.array([scores.argmax()]), gaps, _TRUST)
        routine = self._rule_of_thumb(view, np.array([seed], np.uint64))
        if routine[0] >= 3 * cells:  # a draw, an exchange, a pass or a lock
            gaps[routine] = 0
            return Opinion(routine, gaps, _TRUST)
        scores[cells : 2 * cells][scores[:cells] > -np.inf] = -np.inf  # the cell's own card is held
        ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > -np.inf)]
        kinds = ranked[:, None] // cells == np.arange(len(_QUOTAS))
        return Opinion(ranked[(kinds.cumsum(axis=0) <= _QUOTAS)[kinds]], gaps, _TRUST)

    def _judge(self, deals: Bytes, actions: Integers, scores: Scores) -> None:
        self._roll_out(deals, actions, scores)

    def _choose_many(self, views: Bytes, seeds: Seeds) -> Integers:
        pairs = zip(views[:, None], seeds.tolist(), strict=True)
        return np.array([self._search.choose(view, seed) for view, seed in pairs], np.int64)
