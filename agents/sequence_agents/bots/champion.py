"""The strongest bot: a search that the network guides."""

import math
import os

import numpy as np

from sequence_agents.bots.ppo import PpoBot
from sequence_agents.bots.search import SearchBot
from sequence_agents.network.inference import WindowNetwork
from sequence_agents.network.weights import Weights
from sequence_agents.search import network_play
from sequence_agents.search.halving import Opinion, Scores
from sequence_env import Rules
from sequence_env.core.api import PLAYING, Bytes, Integers, fields
from sequence_env.errors import InputError

_WORK, _MOST_BY_DEFAULT = 300_000, 1000  # a simulation's work is its turns times the windows
_CANDIDATES = 6
_MARGIN = 12.0  # a move this far below the best logit is not searched
_GAP, _TRUST = 0.002, 75.0  # the chance lost for each unit of logit


class ChampionBot(SearchBot):
    """Tries the network's best moves in sampled deals, `simulations` times at most in all.

    By default fewer on a larger board or at a larger table, where a simulation takes longer.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        simulations: int | None = None,
        weights: str | os.PathLike[str] | Weights | None = None,
    ) -> None:
        self._player = PpoBot(rules, seed, weights)
        if not isinstance(network := self._player.network, WindowNetwork):
            raise InputError("champion needs the weights of a window network, not of an mlp")
        self.network = network
        if simulations is None:
            turns = rules.players * math.ceil(network_play.TURNS / rules.players)
            simulations = min(_WORK // (turns * len(rules.windows)), _MOST_BY_DEFAULT)
        super().__init__(rules, seed, simulations)

    def _policy(self, view: Bytes, seed: int) -> Opinion:
        logits, reward = (output[0] for output in self._player._evaluate(view))
        behind = np.minimum(logits.max() - logits, 2 * _MARGIN)
        is_search = fields(view)["phase"][0] == PLAYING and reward != 1
        ranked = np.argsort(behind, kind="stable")[: _CANDIDATES if is_search else 1]
        return Opinion(ranked[behind[ranked] < _MARGIN], _GAP * behind, _TRUST)

    def _judge(self, deals: Bytes, actions: Integers, totals: Scores) -> None:
        weights = self.network.weights
        room = network_play.new_room(self.rules, weights)
        network_play.try_actions(self.rules.table, weights, room, deals, actions, totals, 6, 0.8)
