"""Moves that win at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Bitboard, Bytes, State, Table, entry, inlined, kernel

if TYPE_CHECKING:  # or any change to the environment would compile these kernels again
    from sequence_env import Rules

Scores: TypeAlias = NDArray[np.float64]


@kernel
def sequences_after(rules: Table, game: State, trial: State, cell: int) -> int:
    """How many sequences the mover's team has with a chip on `cell`. `trial` is overwritten."""
    team = rules.team_of[game.to_move]
    core.copy_record(trial, game)
    trial.chips[team] |= core.bit(cell)
    core.claim_sequences(rules, trial, team, cell)
    return trial.sequence_counts[team]


@kernel
def winning_cells(rules: Table, game: State, trial: State, cells: Bitboard) -> Bitboard:
    """Those of `cells` on which the mover can win."""
    own, wins = game.chips[rules.team_of[game.to_move]] | rules.free, core.EMPTY
    cells &= game.legal[core.CARD] | game.legal[core.WILD]
    while cells:
        cell, longest = core.lowest(cells), 0
        cells = core.without_lowest(cells)
        for direction in range(core.DIRECTIONS):
            longest = max(longest, core.count(own & rules.rays[cell][direction]))
        is_near = longest >= rules.line - 1
        if is_near and sequences_after(rules, game, trial, cell) >= rules.sequences_to_win:
            wins |= core.bit(cell)
    return wins


@inlined
def placing_on(rules: Table, game: State, cell: int) -> int:
    """The action that puts a chip on the cell: its own card if that is held, else a wild one."""
    kind = core.CARD if core.has(game.legal[core.CARD], cell) else core.WILD
    return core.action_number(rules, kind, cell)


@entry
def _mark_wins(table: Bytes, views: Bytes, trial: Bytes, wins: Bytes) -> None:
    rules = core.table_at(table, 0)
    for row in range(len(views)):
        view = core.state_at(views, row)
        cells = winning_cells(rules, view, core.state_at(trial, 0), rules.spaces)
        while cells:
            cell = core.lowest(cells)
            cells = core.without_lowest(cells)
            for kind in (core.CARD, core.WILD):
                wins[row, core.action_number(rules, kind, cell)] = core.has(view.legal[kind], cell)


def find_wins(rules: Rules, views: Bytes) -> NDArray[np.bool_]:
    """[views, actions]: whether each action is legal and wins at once."""
    wins = np.zeros((len(views), rules.action_count), np.uint8)
    _mark_wins(rules.table, views, core.new_states(1), wins)
    return wins.view(np.bool_)
