"""The strongest bot: a search that the network guides."""

import math
import os

import numpy as np

from sequence_agents.bots.expert import ExpertBot
from sequence_agents.bots.search import SearchBot
from sequence_agents.network.inference import WindowNetwork
from sequence_agents.network.weights import Weights
from sequence_agents.search.halving import Opinion, Scores
from sequence_agents.search.network_play import new_room, try_actions
from sequence_env import Rules
from sequence_env.core.api import Bytes, Integers
from sequence_env.errors import InputError

_WORK, _MOST_BY_DEFAULT = 430_000, 2000  # a simulation's work is its turns times the windows
_TURNS = 12  # Values any sooner after a move lean too hard on the network's own errors.
_CANDIDATES = 6
_MARGIN = 0.03  # a move that the network expects to lose more is not searched
_TRUST = 80.0  # the deals that the network's opinion counts for


class ChampionBot(SearchBot):
    """Tries `expert`'s best moves in sampled deals, with that network playing every seat.

    Args:
        rules: Any that `expert` plays.
        seed: Decides the sampled hands.
        simulations: The most for one move. By default fewer on a larger board or at a larger
            table, where each takes longer.
        weights: A training run's folder or a checkpoint of a window network.

    Raises:
        InputError: The weights are damaged, or of another kind, or were trained for other rules.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        simulations: int | None = None,
        weights: str | os.PathLike[str] | Weights | None = None,
    ) -> None:
        self._expert = ExpertBot(rules, seed, weights)
        if not isinstance(network := self._expert.network, WindowNetwork):
            raise InputError("champion needs the weights of a window network, not of an mlp")
        self.network = network
        if simulations is None:
            turns = rules.players * math.ceil(_TURNS / rules.players)
            simulations = min(_WORK // (turns * len(rules.windows)), _MOST_BY_DEFAULT)
        super().__init__(rules, seed, simulations)

    def _policy(self, view: Bytes, seed: int) -> Opinion:
        regrets, _, forced = self._expert._weigh(view)
        is_open = regrets.argmin() < 3 * len(self.rules.cells) and not forced.any()  # a play
        ranked = np.argsort(regrets, kind="stable")[: _CANDIDATES if is_open else 1]
        return Opinion(ranked[regrets[ranked] < _MARGIN], regrets, _TRUST)

    def _judge(self, deals: Bytes, actions: Integers, totals: Scores) -> None:
        weights = self.network.weights
        room = new_room(self.rules, weights)
        try_actions(self.rules.table, weights, room, deals, actions, totals, _TURNS, 1.0)
