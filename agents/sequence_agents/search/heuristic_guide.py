"""The heuristic as a guide. It needs no network, so it serves any variant file."""

import numpy as np

from sequence_agents.search.guide import Guide, Opinion, Roots
from sequence_agents.search.heuristic import entries
from sequence_agents.search.heuristic.policy import WINNING
from sequence_agents.search.heuristic.profiles import blank_mind
from sequence_agents.search.wins import Scores
from sequence_env.core import api as core
from sequence_env.core.api import NOBODY, Bytes, Integers, Seeds
from sequence_env.history import History

_QUOTAS = (8, 2, 3)  # of plays of a board, a wild and a remove card, so that each kind gets in
_GAP, _WIDEST = 0.04, 0.3  # the chance lost is _GAP times the root of the points lost


class HeuristicGuide(Guide):
    trust, temperature = 32.5, 0.005
    turns = 6  # Fewer lean too hard on the fitted value, and more add mostly noise.

    def choose(self, views: Bytes, seeds: Seeds) -> Integers:
        """The heuristic's own moves."""
        actions = np.empty(len(views), np.int64)
        entries.heuristic_actions(
            self.rules.table, *self._profile, blank_mind(), views, seeds, actions
        )
        return actions

    def score(self, views: Bytes) -> tuple[Scores, Scores]:
        """The points of each play, take or lock, and else -inf; and each view's chance to win."""
        points, chances = (
            np.full((len(views), self.rules.action_count), -np.inf),
            np.empty(len(views)),
        )
        entries.heuristic_values(
            self.rules.table, *self._profile, blank_mind(), views, points, chances
        )
        return points, chances

    def opinion(self, roots: Roots) -> Opinion:
        views, seeds, _ = roots
        points, cells = self.score(views)[0].astype(np.float32), len(self.rules.cells)
        top = points.max(axis=1, initial=-WINNING, keepdims=True)
        lost = np.minimum(top - points.astype(float), _WIDEST)
        gaps = np.where(points > -np.inf, _GAP * np.sqrt(lost), np.inf)
        points[:, cells : 2 * cells][points[:, :cells] > -np.inf] = -np.inf  # its own card is held
        ranked = np.argsort(-points, axis=1, kind="stable")
        is_listed = np.take_along_axis(points, ranked, axis=1) > -np.inf
        for kind, quota in enumerate(_QUOTAS):
            is_kind = ranked // cells == kind
            is_listed &= ~is_kind | (is_kind.cumsum(axis=1) <= quota)
        first = np.argsort(~is_listed, axis=1, kind="stable")[:, : sum(_QUOTAS)]
        shortlists = np.take_along_axis(np.where(is_listed, ranked, NOBODY), first, axis=1)

        own, wins = self.choose(views, seeds), top[:, 0] >= WINNING
        is_choice = np.isin(core.fields(views)["phase"], (core.LOCKING, core.TAKING))
        is_routine = (own >= core.DEAD * cells) & ~is_choice
        rows = np.flatnonzero(wins | is_routine)  # a win, a draw, an exchange or a pass
        only = np.where(wins, ranked[:, 0], own)[rows]
        shortlists[rows], gaps[rows] = NOBODY, np.inf
        shortlists[rows, 0], gaps[rows, only] = only, 0
        return Opinion(shortlists, gaps)

    def judge(self, deals: Bytes, history: History, actions: Integers, scores: Scores) -> None:
        tuned = self.rules.table, *self._profile, blank_mind()
        entries.roll_out(*tuned, deals, actions, scores, self.turns)
