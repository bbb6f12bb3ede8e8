"""Moves that win at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bitboard, Bytes, State, Table, entry, inlined

if TYPE_CHECKING:  # or any change to the environment would compile these kernels again
    from sequence_env import Rules

Scores: TypeAlias = NDArray[np.float64]


@inlined
def playable_wins(rules: Table, game: State, cells: Bitboard) -> Bitboard:
    """Those of `cells` on which the mover can win."""
    cells &= game.legal[core.CARD] | game.legal[core.WILD]
    return core.winning_cells(rules, game, rules.team_of[game.to_move], cells)


@inlined
def placing_on(rules: Table, game: State, cell: int) -> int:
    """The action that puts a chip on the cell: its own card if that is held, else a wild one."""
    kind = core.CARD if core.has(game.legal[core.CARD], cell) else core.WILD
    return core.action_number(rules, kind, cell)


@entry
def _mark_wins(table: Bytes, views: Bytes, wins: Bytes) -> None:
    rules = core.table_at(table, 0)
    for row in range(len(views)):
        view = core.state_at(views, row)
        cells = playable_wins(rules, view, rules.spaces)
        while cells:
            cell = core.lowest(cells)
            cells = core.without_lowest(cells)
            for kind in (core.CARD, core.WILD):
                wins[row, core.action_number(rules, kind, cell)] = core.has(view.legal[kind], cell)


def find_wins(rules: Rules, views: Bytes) -> NDArray[np.bool_]:
    """[views, actions]: whether each action is legal and wins at once."""
    wins = np.zeros((len(views), rules.action_count), np.uint8)
    _mark_wins(rules.table, views, wins)
    return wins.view(np.bool_)
