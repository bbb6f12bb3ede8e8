"""Any network as a guide."""

import numpy as np

from sequence_agents.network.inference import FloatNetwork, Network, WindowNetwork
from sequence_agents.network.kernels.choice import read_views
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.search import lockstep
from sequence_agents.search.guide import Guide, Opinion, Roots
from sequence_agents.search.network_play import REWARD_PER_LOGIT, new_room, try_actions
from sequence_agents.search.wins import Scores, find_wins
from sequence_env.core import api as core
from sequence_env.core.api import NOBODY, Bytes, Flags, Integers
from sequence_env.history import History

_CANDIDATES = 5
_REWARD_PER_OTHER_LOGIT = 0.015  # With less, a small search's noise overrules a good network.
_MARGIN = 0.08  # a move that the network expects to lose more is not searched


class NetworkGuide(Guide):
    """The network's best moves are tried, and it then plays every seat from that seat's view."""

    trust = 60.0
    tense = 0.08  # Three quarters of what a search gains is in the tensest fifth of the positions.
    # The mover's early values lean on the network's errors, and its late ones on the cards' luck.
    turns, decay = 8, 0.7

    def __init__(self, network: Network) -> None:
        super().__init__(network.rules)
        self.network = network
        scale = REWARD_PER_LOGIT if isinstance(network, WindowNetwork) else _REWARD_PER_OTHER_LOGIT
        self.temperature = scale * (1 - 1 / self.rules.teams)

    def opinion(self, roots: Roots) -> Opinion:
        logits, _, forced = consult(
            self.network, roots.views, self.network.decides_takes, roots.history
        )
        is_lock = core.fields(roots.views)["phase"] == core.LOCKING
        logits[is_lock] = np.where(logits[is_lock] > -np.inf, 0, -np.inf)  # the games will tell
        is_forced = forced.any(axis=1) & ~is_lock
        logits[is_forced] = np.where(forced[is_forced], 0, -np.inf)
        gaps = (logits.max(axis=1, keepdims=True) - logits.astype(float)) * self.temperature
        ranked = np.argsort(gaps, axis=1, kind="stable")[:, :_CANDIDATES]
        is_listed = np.take_along_axis(gaps, ranked, axis=1) < _MARGIN
        is_play = core.fields(roots.views)["phase"] == core.PLAYING
        is_exchange = is_play & (ranked[:, 0] >= core.DEAD * len(self.rules.cells))
        is_listed[(is_forced | is_exchange) & ~is_lock, 1:] = False
        return Opinion(np.where(is_listed, ranked, NOBODY), gaps)

    def judge(self, deals: Bytes, history: History, actions: Integers, scores: Scores) -> None:
        network, horizon = self.network, (self.turns, self.decay)
        if isinstance(network, WindowNetwork):  # which runs inside the kernel that plays
            room = new_room(self.rules, network.weights)
            player = network.weights, room, network.decides_takes
            try_actions(self.rules.table, *player, deals, actions, scores, *horizon)
        else:
            assert isinstance(network, FloatNetwork)
            lockstep.try_actions(network, deals, history, actions, scores, *horizon)


def consult(
    network: Network, views: Bytes, decides_draws: bool, history: History | None = None
) -> tuple[Floats, Floats, Flags]:
    """Logits, expected scores, and the wins or the routine move, which come before logits."""
    rules = network.rules
    observations = np.empty((len(views), network.features), np.uint8)
    masks, routine = np.zeros((2, len(views), rules.action_count), np.uint8)
    read_views(rules.table, views, decides_draws, observations, masks, routine)
    logits, rewards = network.evaluate(observations, masks.view(np.bool_), history)
    chances = np.clip((rewards * (rules.teams - 1) + 1) / rules.teams, 0, 1, dtype=np.float32)
    return logits, chances, find_wins(rules, views) | routine.view(np.bool_)
