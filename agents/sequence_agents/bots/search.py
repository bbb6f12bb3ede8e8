"""Information-set search that needs no network, so it plays any variant file."""

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.heuristic import HeuristicBot
from sequence_agents.bots.kernels.entries import search_actions, search_regrets
from sequence_agents.bots.profiles import blank_mind
from sequence_env import Rules, View
from sequence_env.core.api import Bytes
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_count

MAX_SIMULATIONS = 10_000_000  # minutes a move, during which Ctrl-C has to wait
_REGRET_PER_SCORE = 0.04  # the chance lost by a play that the heuristic scores 1 below its best
_EXCHANGE_BONUS = 0.001


def check_simulations(simulations: int) -> int:
    if check_count("simulations", simulations) > MAX_SIMULATIONS:
        raise InputError(f"simulations must be {MAX_SIMULATIONS:,} at most, not {simulations}")
    return int(simulations)


class SearchBot(HeuristicBot):
    """Tries the heuristic's best plays against sampled hands, in `simulations` rollouts at most."""

    def __init__(self, rules: Rules, seed: int | None = 0, simulations: int = 1000) -> None:
        super().__init__(rules, seed)
        self.simulations = check_simulations(simulations)

    def analyse(self, view: View) -> Analysis:
        """Values are chances to win. Plays left unsearched follow in the heuristic's order."""
        prior = super().analyse(view)
        actions = np.array([move.action for move in prior.values])
        scores = np.array(list(prior.values.values()))
        is_play = actions < 3 * len(self.rules.cells)
        searched, chance = np.full(self.rules.action_count, np.nan), prior.win_chance
        if is_play.any():
            chance = search_regrets(*self._arguments(), view.packed, searched)
        top = scores[is_play].max() if is_play.any() else scores.max()
        guessed = _REGRET_PER_SCORE * np.sqrt(np.maximum(top - scores, 0.0))
        guessed += np.nanmax(searched, initial=0.0)
        guessed[scores > top] = -_EXCHANGE_BONUS
        regrets = np.where(np.isnan(searched[actions]), guessed, searched[actions])
        return Analysis(dict(zip(prior.values, (chance - regrets).tolist(), strict=True)), chance)

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        actions = np.empty(len(views), np.int64)
        # A few views a call, so that Ctrl-C is heard between them.
        for first in range(0, len(views), step := max(50_000 // self.simulations, 1)):
            rows = slice(first, first + step)
            search_actions(*self._arguments(), views[rows], seeds[rows], actions[rows])
        return actions

    def _arguments(self) -> tuple[Bytes, Bytes, Bytes, Bytes, int]:
        return self.rules.table, self._weights, self._model, blank_mind(), self.simulations
