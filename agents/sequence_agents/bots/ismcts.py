"""OpenSpiel's Python ISMCTS, as an outside rung of the ladder."""

import math
from typing import Any

import numpy as np

from sequence_agents.search.halving import check_simulations
from sequence_env import Rules, View
from sequence_env.adapters.openspiel import load_game
from sequence_env.errors import InputError
from sequence_env.support.seeds import check_seed

_MOST_SIMULATIONS = 100_000  # minutes a move, and a node in memory for each


class IsmctsBot:
    """`ISMCTSBot` with UCT and one random rollout a simulation, as in OpenSpiel's examples."""

    about = "OpenSpiel's general search, which knows nothing about Sequence. Slow and weak."
    level = 1

    def __init__(
        self, rules: Rules, seed: int | None = 0, simulations: int = 100, exploration: float = 2.0
    ) -> None:
        from open_spiel.python.algorithms import ismcts, mcts

        if check_simulations(simulations, _MOST_SIMULATIONS) < 2:
            raise InputError("simulations must be 2 or more: the first only opens the root")
        if not 0 <= exploration < math.inf:
            raise InputError(f"exploration must be a number from 0 up, not {exploration}")
        self._game = load_game(rules)
        self._random = random = np.random.RandomState(np.random.MT19937(check_seed(seed)))
        evaluator = mcts.RandomRolloutEvaluator(random_state=random)
        self._search = ismcts.ISMCTSBot(
            self._game, evaluator, exploration, simulations, random_state=random
        )
        self._search.set_resampler(self._resample)  # its own would take no seed

    def choose(self, view: View) -> int:
        return int(self._search.step(self._game.state_from_view(view, seed=0)))

    def _resample(self, state: Any, player: int) -> Any:
        return state.resample_from_infostate(player, self._random.random_sample)
