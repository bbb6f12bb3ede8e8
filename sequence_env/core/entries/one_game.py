"""The kernels behind `Game` and `View`. `table` and `state` are arrays of one row."""

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.cards import shuffle
from sequence_env.core.compiler.bitboard import EMPTY, has, lowest, without_lowest
from sequence_env.core.compiler.decorators import entry
from sequence_env.core.compiler.records import Bytes
from sequence_env.core.deal import cut_once, deal, open_box
from sequence_env.core.draft import place_in_draft, take_action
from sequence_env.core.hidden import redact, sample, sealed_seat
from sequence_env.core.layout import DEAD, NOBODY, PASS, WAIT, WON, state_at, table_at
from sequence_env.core.legal import (
    MAY_TAKE,
    action_number,
    covered,
    is_legal,
    lock_action,
    lock_choices,
    pass_action,
    protected,
    refresh_dead,
    refresh_legal,
)
from sequence_env.core.lines import can_claim, lock
from sequence_env.core.observe import write_mask, write_observation
from sequence_env.core.score import reward
from sequence_env.core.turn import apply_action, forfeit
from sequence_env.core.winning import end_by_count, has_won, winning_cells

# Seeds arrive as int64, because Python integers of either half of uint64 must share a signature.


@entry
def deal_one(table: Bytes, state: Bytes, seed: int) -> None:
    deal(table_at(table, 0), state_at(state, 0), np.uint64(seed))


@entry
def open_one(table: Bytes, state: Bytes, seed: int) -> None:
    open_box(table_at(table, 0), state_at(state, 0), np.uint64(seed))


@entry
def cut_one(table: Bytes, state: Bytes, cutting: int) -> int:
    return cut_once(table_at(table, 0), state_at(state, 0), cutting)


@entry
def shuffle_one(state: Bytes, size: int) -> None:
    shuffle(state_at(state, 0), size)


@entry
def refresh_one(table: Bytes, state: Bytes) -> None:
    """Work out what follows from a position that was written field by field."""
    rules, game = table_at(table, 0), state_at(state, 0)
    for face in range(rules.board_faces):
        refresh_dead(rules, game, face)
    refresh_legal(rules, game)


@entry
def lock_one(table: Bytes, state: Bytes, team: int, window: int) -> bool:
    """Lock the window if it is a new sequence of the team, and say whether it was."""
    rules, game = table_at(table, 0), state_at(state, 0)
    claimable = can_claim(rules, game, team, window, EMPTY)
    if claimable:
        lock(rules, game, team, window)
    return claimable


@entry
def find_unclaimed(table: Bytes, state: Bytes, team: int) -> int:
    """A window that the team could claim, or NOBODY."""
    rules, game = table_at(table, 0), state_at(state, 0)
    for window in range(rules.window_count):
        if can_claim(rules, game, team, window, EMPTY):
            return window
    return NOBODY


@entry
def judge_one(table: Bytes, state: Bytes) -> int:
    """End a written position if it is over, and return a bit for each team that has won."""
    rules, game, winners = table_at(table, 0), state_at(state, 0), 0
    for team in range(rules.teams):
        if has_won(rules, game, team):
            game.status, game.winner, winners = WON, team, winners | 1 << team
    if rules.draft and not game.draft_size and not winners:
        end_by_count(rules, game)
    return winners


@entry
def mark_protected(table: Bytes, state: Bytes, marks: NDArray[np.bool_]) -> None:
    cells = protected(table_at(table, 0), state_at(state, 0))
    for cell in range(len(marks)):
        marks[cell] = has(cells, cell)


@entry
def mark_wins(table: Bytes, state: Bytes, team: int, marks: NDArray[np.bool_]) -> None:
    rules, game = table_at(table, 0), state_at(state, 0)
    cells = winning_cells(rules, game, team, rules.spaces & ~covered(game))
    for cell in range(len(marks)):
        marks[cell] = has(cells, cell)


@entry
def play_one(table: Bytes, state: Bytes, action: int) -> int:
    """Play the action and return the seat that did, or change nothing and return NOBODY."""
    rules, game = table_at(table, 0), state_at(state, 0)
    if not is_legal(rules, game, action):
        return NOBODY
    seat = game.to_move
    apply_action(rules, game, action)
    return seat


@entry
def forfeit_one(table: Bytes, state: Bytes, seat: int) -> None:
    forfeit(table_at(table, 0), state_at(state, 0), seat)


@entry
def reward_one(table: Bytes, state: Bytes, seat: int) -> float:
    return reward(table_at(table, 0), state_at(state, 0), seat)


@entry
def list_legal(table: Bytes, state: Bytes, actions: NDArray[np.int16]) -> int:
    """Write the legal actions in rising order, and return how many there are."""
    rules, game = table_at(table, 0), state_at(state, 0)
    size = 0
    for kind in range(DEAD + 1):
        targets = game.legal[kind]
        while targets:
            actions[size] = action_number(rules, kind, lowest(targets))
            targets = without_lowest(targets)
            size += 1
    starts = lock_choices(rules, game)
    while starts:
        actions[size] = lock_action(rules, lowest(starts))
        starts = without_lowest(starts)
        size += 1
    for beyond in range(WAIT - PASS + 1):
        if game.legal_other >> beyond & 1:
            actions[size] = pass_action(rules) + beyond
            size += 1
    if game.legal_other == MAY_TAKE:
        for face in range(rules.board_faces + 2):
            if place_in_draft(game, face) != NOBODY:
                actions[size] = take_action(rules, face)
                size += 1
    return size


@entry
def observe_one(table: Bytes, state: Bytes, seat: int, observation: Bytes) -> None:
    """`write_observation` from Python."""
    write_observation(table_at(table, 0), state_at(state, 0), seat, observation)


@entry
def mask_one(table: Bytes, state: Bytes, mask: Bytes) -> None:
    """`write_mask` from Python."""
    write_mask(table_at(table, 0), state_at(state, 0), mask)


@entry
def redact_one(table: Bytes, state: Bytes, seat: int, view: Bytes) -> None:
    redact(table_at(table, 0), state_at(state, 0), seat, view, 0)


@entry
def seat_of_view(table: Bytes, view: Bytes) -> int:
    return sealed_seat(table_at(table, 0), view, 0)


@entry
def sample_one(table: Bytes, view: Bytes, seat: int, seed: int, state: Bytes) -> None:
    sample(table_at(table, 0), state_at(view, 0), seat, np.uint64(seed), state_at(state, 0))
