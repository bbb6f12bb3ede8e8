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

# A simulation's work is its turns times the windows. A game of one sequence is tense throughout,
# and so uses the whole budget far more often.
_WORK, _WORK_FOR_ONE_SEQUENCE, _MOST_BY_DEFAULT = 1_700_000, 600_000, 4000
# The mover's early values lean on the network's own errors, and its late ones on the cards' luck.
_TURNS, _DECAY = 8, 0.7
_CANDIDATES = 5
_MARGIN = 0.08  # a move that the network expects to lose more is not searched
_TRUST = 60.0  # the deals that the network's opinion counts for


class ChampionBot(SearchBot):
    """Tries `expert`'s best moves in sampled deals, with that network playing every seat.

    Args:
        rules: Any that `expert` plays.
        seed: Decides the sampled hands.
        simulations: The most for one move; a calm position gets far fewer. By default fewer on a
            larger board or at a larger table, where each takes longer.
        weights: A training run's folder or a checkpoint of a window network.

    Raises:
        InputError: The weights are damaged, or of another kind, or were trained for other rules.
    """

    _tense = 0.08  # Three quarters of what a search gains is in the tensest fifth of the positions.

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
            work = _WORK if rules.sequences_to_win > 1 else _WORK_FOR_ONE_SEQUENCE
            simulations = min(work // (turns * len(rules.windows)), _MOST_BY_DEFAULT)
        super().__init__(rules, seed, simulations)

    def _policy(self, view: Bytes, seed: int) -> Opinion:
        regrets, _, forced = self._expert._weigh(view)
        is_open = regrets.argmin() < 3 * len(self.rules.cells) and not forced.any()  # a play
        ranked = np.argsort(regrets, kind="stable")[: _CANDIDATES if is_open else 1]
        return Opinion(ranked[regrets[ranked] < _MARGIN], regrets, _TRUST)

    def _judge(self, deals: Bytes, actions: Integers, scores: Scores) -> None:
        weights = self.network.weights
        room = new_room(self.rules, weights)
        try_actions(self.rules.table, weights, room, deals, actions, scores, _TURNS, _DECAY)
