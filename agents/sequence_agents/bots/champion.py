"""The strongest bot: a search that the network guides."""

import math
import os

import numpy as np
from numpy.typing import NDArray

from sequence_agents.bots.analysis import Analysis
from sequence_agents.bots.kernels.entries import imagine_deals
from sequence_agents.bots.ppo import PpoBot
from sequence_agents.bots.profiles import blank_mind, load_profile, profile_name
from sequence_agents.bots.search import check_simulations
from sequence_agents.network.inference import WindowNetwork
from sequence_agents.network.kernels import guided
from sequence_agents.network.kernels.forward import new_workspace
from sequence_agents.network.kernels.layers import Floats
from sequence_agents.network.kernels.tokens import Integers
from sequence_agents.network.weights import Weights
from sequence_env import Rules, View
from sequence_env.core.api import PLAYING, STATE_BYTES, Bytes, fields
from sequence_env.errors import InputError

Rewards = NDArray[np.float64]

_WORK, _MOST_BY_DEFAULT = 300_000, 1000  # a simulation's work is its turns times the windows
_CANDIDATES = 6
_MARGIN = 12.0  # a move this far below the best logit is not searched
_PRIOR = 0.002  # the reward that one unit of logit is worth beside a search without noise
_EVEN_NOISE = 0.02  # the standard error at which it is worth twice that
_HOPELESS = 3.0  # standard errors behind the leader
_ANALYSIS_DEALS = 8  # at least, for every legal move
_DEALS_AT_ONCE = 256  # so that Ctrl-C is heard between calls


class ChampionBot(PpoBot):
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
        super().__init__(rules, seed, weights)
        if not isinstance(self.network, WindowNetwork):
            raise InputError("champion needs the weights of a window network, not of an mlp")
        self._weights = self.network.weights
        self._belief_weights = load_profile(profile_name(rules)).weights
        if simulations is None:
            turns = rules.players * math.ceil(guided.TURNS / rules.players)
            simulations = min(_WORK // (turns * len(rules.windows)), _MOST_BY_DEFAULT)
        self.simulations = check_simulations(simulations)

    def analyse(self, view: View) -> Analysis:
        """Values are the team's expected score after each move."""
        packed, moves = self._check_view(view), view.legal_moves()
        logits = self._evaluate(packed)[0][0]
        actions = np.array([move.action for move in moves], np.int64)
        budget = max(self.simulations, _ANALYSIS_DEALS * len(moves) * _rounds(len(moves)))
        rewards = self._search(packed, 0, actions, logits, budget)
        scores = {move: self._score(reward) for move, reward in zip(moves, rewards, strict=True)}
        return Analysis(scores, max(scores.values()))

    def _choose_many(self, views: Bytes, seeds: NDArray[np.uint64]) -> NDArray[np.int64]:
        logits = self._evaluate(views)[0]
        chosen = logits.argmax(axis=1)
        is_close = logits > logits.max(axis=1, keepdims=True) - _MARGIN
        is_unsure = (is_close.sum(axis=1) > 1) & (fields(views)["phase"] == PLAYING)
        for row in np.flatnonzero(is_unsure):
            ranked = np.argsort(-logits[row], kind="stable")[: min(_CANDIDATES, self.simulations)]
            actions, seed = ranked[is_close[row, ranked]], seeds.view(np.int64)[row]
            rewards = self._search(
                views[row : row + 1], seed, actions, logits[row], self.simulations
            )
            chosen[row] = actions[rewards.argmax()]
        return chosen

    def _search(
        self, view: Bytes, seed: int, actions: Integers, logits: Floats, budget: int
    ) -> Rewards:
        """Each action's expected reward, by successive halving, with the policy as a prior.

        A dropped action is rated by how far it was behind on the deals that it saw.
        """
        prior = _PRIOR * np.maximum(logits[actions] - logits.max(), -2 * _MARGIN)
        alive, gaps = np.arange(len(actions)), np.zeros(len(actions))
        results = np.empty((0, len(actions)))  # [deals, alive]
        for rounds_left in range(_rounds(len(actions)), 0, -1):
            deals = range(len(results), len(results) + max(1, budget // (rounds_left * len(alive))))
            results = np.vstack([results, self._simulate(view, seed, deals, actions[alive])])
            budget -= len(deals) * len(alive)
            error = _standard_error(results)
            estimates = results.mean(axis=0) + prior[alive]
            merits = estimates + prior[alive] * (error / _EVEN_NOISE) ** 2
            behind = merits - merits.max()
            # Caution should order the moves, without swelling the gaps that a coach shows.
            gaps[alive] = np.minimum(estimates - estimates[merits.argmax()], behind / 10)
            kept = np.argsort(-merits, kind="stable")[: (len(alive) + 1) // 2]
            kept = kept[behind[kept] >= -_HOPELESS * error]
            alive, results = alive[kept], results[:, kept]
            if len(alive) == 1:
                break
        return results[:, 0].mean() + gaps

    def _simulate(self, view: Bytes, seed: int, deals: range, actions: Integers) -> Rewards:
        """[deals, actions]"""
        table, work, mind = self.rules.table, new_workspace(), blank_mind()
        scratch = guided.Scratch(
            np.empty((guided.STATES, STATE_BYTES), np.uint8),
            np.empty(self.network.features, np.uint8),
            np.empty(self.rules.action_count, np.uint8),
            np.empty(self.rules.action_count, np.float32),
        )
        results = np.empty((len(deals), len(actions)))
        for first in range(0, len(deals), _DEALS_AT_ONCE):
            part = results[first : first + _DEALS_AT_ONCE]
            games = np.empty((len(part), STATE_BYTES), np.uint8)
            imagine_deals(table, self._belief_weights, mind, view, int(seed), deals[first], games)
            guided.try_actions(table, self._weights, work, scratch, games, actions, part)
        return results


def _standard_error(results: Rewards) -> float:
    """Of the difference between two actions' means, in which the deals' own luck cancels."""
    if min(results.shape) < 2:
        return _EVEN_NOISE
    variance = (results[:, 1:] - results[:, :1]).var(axis=0, ddof=1).mean()
    return math.sqrt(variance / len(results))


def _rounds(candidates: int) -> int:
    return max(1, math.ceil(math.log2(candidates)))
