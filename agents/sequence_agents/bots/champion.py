"""The strongest bot: a search that a network guides."""

import math
import os
from collections.abc import Callable
from typing import Any

from sequence_agents.bots.expert import ExpertBot
from sequence_agents.bots.search import SearchBot
from sequence_agents.network.inference import Network, WindowNetwork
from sequence_agents.network.weights import Weights, load_weights
from sequence_agents.search.batch import as_network
from sequence_agents.search.network_guide import NetworkGuide
from sequence_env import Rules
from sequence_env.errors import InputError

# A simulation's work is its turns times the windows. A game of one sequence is tense throughout,
# and so uses the whole budget far more often.
_WORK, _WORK_FOR_ONE_SEQUENCE, _MOST_BY_DEFAULT = 1_700_000, 600_000, 4000
_FOR_OTHER_NETWORKS, _DEALS_FOR_OTHER_NETWORKS = 200, 128  # which are many times slower


class ChampionBot(SearchBot):
    """Tries a network's best moves in sampled deals, with that network playing every seat.

    Args:
        rules: Any that the network plays.
        seed: Decides the sampled hands.
        simulations: The most for one move; a calm position gets far fewer. By default 200 with a
            network of your own, and otherwise more on a smaller board or at a smaller table.
        weights: A training run's folder or a checkpoint, in place of `expert`'s weights.
        policy: The class of a network of your own, or its name as `file.py:Class`.
        **options: That network's `device` and settings.

    Attributes:
        network: What it searches with.
        other_rules: How the rules that it learnt differ from these; empty if they do not.

    Raises:
        InputError: The weights are damaged, or fit neither the rules nor the class.
    """

    about = "The strongest: a network that looks several turns ahead."
    level = 7

    def __init__(
        self,
        rules: Rules,
        seed: int | None = 0,
        simulations: int | None = None,
        weights: str | os.PathLike[str] | Weights | None = None,
        policy: str | Callable[..., Any] | None = None,
        **options: Any,
    ) -> None:
        if policy is None:
            expert = _expert(rules, weights, options)
            self.network, self.other_rules = expert.network, expert.other_rules
        elif weights is None:
            raise InputError("name the network's weights too: champion@weights=RUN,policy=...")
        else:
            from sequence_agents.bots.own_network import NetworkBot  # which needs torch

            bot = NetworkBot(rules, seed, weights=weights, policy=policy, **options)
            self.network, self.other_rules = as_network(bot.module, rules), bot.other_rules
        if simulations is None:
            simulations = _default_simulations(self.network)
        super().__init__(rules, seed, simulations)
        self._guide, self.history_length = NetworkGuide(self.network), self.network.history_length
        if not isinstance(self.network, WindowNetwork):
            self._deals = _DEALS_FOR_OTHER_NETWORKS


def _expert(
    rules: Rules, weights: str | os.PathLike[str] | Weights | None, options: dict[str, Any]
) -> ExpertBot:
    if weights is not None:
        is_loaded = isinstance(weights, Weights)
        loaded = weights if isinstance(weights, Weights) else load_weights(weights)
        loaded.check_built_in(f"champion@weights={'RUN' if is_loaded else weights}")
    for name in options:
        raise InputError(
            f"champion has no setting {name!r}; it takes simulations, weights and policy"
        )
    return ExpertBot(rules, weights=weights)


def _default_simulations(network: Network) -> int:
    if not isinstance(network, WindowNetwork):
        return _FOR_OTHER_NETWORKS
    rules = network.rules
    turns = rules.players * math.ceil(NetworkGuide.turns / rules.players)
    work = _WORK if rules.sequences_to_win > 1 else _WORK_FOR_ONE_SEQUENCE
    return min(work // (turns * len(rules.windows)), _MOST_BY_DEFAULT)
