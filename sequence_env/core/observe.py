"""Writing a seat's observation and action mask."""

from typing import Any

import numpy as np

from sequence_env.core.compiler.bitboard import EMPTY, Bitboard, only_if
from sequence_env.core.compiler.byte_lists import write_counts_and_rest
from sequence_env.core.compiler.byte_rows import finish, put, spread, with_room
from sequence_env.core.compiler.decorators import inlined, kernel, rare
from sequence_env.core.compiler.records import Bytes
from sequence_env.core.draft import known_slots, take_action
from sequence_env.core.layout import (
    CARD,
    DEAD,
    DRAW,
    DRAWING,
    DRAWING_LATE,
    LOCKING,
    NOBODY,
    PASS,
    PLAYING,
    REMOVE,
    RUNNING,
    TAKING,
    WAIT,
    WILD,
    State,
    Table,
)
from sequence_env.core.legal import MAY_TAKE, covered, lock_action, lock_choices


def list_parts(rules: Any) -> list[tuple[str, tuple[int, ...], Any]]:
    """The name, shape and largest value of each part that `write_observation` writes, in order."""
    board, faces = (rules.rows, rules.columns), len(rules.cards)
    parts = [
        ("chips", (rules.teams, *board), 1),
        ("locked", board, 1),
        ("free", board, 1),
        ("playable", board, 1),
        ("hand", (faces - 2,), rules.copies[:-2]),
        ("wild_held", (), rules.copies[-2]),
        ("remove_held", (), rules.copies[-1]),
        ("unseen", (faces - 2,), rules.copies[:-2]),
        ("wild_unseen", (), rules.copies[-2]),
        ("remove_unseen", (), rules.copies[-1]),
        ("sequences", (rules.teams,), rules.sequences_to_win),
        ("chips_left", (rules.teams,), max(rules.chip_supply)),
        ("hand_sizes", (rules.players,), rules.hand_size),
        ("to_move", (rules.players,), 1),
        ("phase", (3,), 1),
        ("deck_size", (), sum(rules.copies)),
        ("exchanges_left", (), rules.exchanges),
        ("passes", (), rules.players),
        ("draw_pending", (), 1),
    ]
    if rules.claims == "choose":
        parts.append(("locking", (), 1))
    if rules.draft:
        parts += [
            ("taking", (2,), 1),  # after a play; for a dead card
            ("draft", (faces,), rules.copies),
            ("known", (rules.players, faces), rules.copies),
        ]
    return parts


@rare
def _playable_later(rules: Table, game: State, seat: int) -> Bitboard:
    shown = EMPTY
    first = seat * rules.hand_size
    for slot in range(first, first + game.hand_sizes[seat]):
        shown |= rules.cells_of[game.hands[slot]]
    return only_if(game.chips_left[rules.team_of[seat]] > 0, shown & ~covered(game))


@inlined
def _write_cards(rules: Table, game: State, seat: int, row: Bytes, at: int) -> int:
    """The copies of each face that are held, then those that are unseen."""
    faces, first, held = rules.board_faces + 2, seat * rules.hand_size, game.hand_sizes[seat]
    return write_counts_and_rest(
        row, at, game.undiscarded, faces, game.hands, first, held, rules.hand_size
    )


@inlined
def _add(row: Bytes, at: int, amount: int) -> None:
    put(row, at, row[np.uint64(at)] + amount)


@kernel
def _write_draft(rules: Table, game: State, seat: int, row: Bytes, at: int, unseen_at: int) -> None:
    """The face-up and the known cards, which are then no longer among the unseen."""
    faces = rules.board_faces + 2
    put(row, at, game.phase == TAKING and game.owed_draw != 0)
    put(row, at + 1, game.phase == TAKING and game.owed_draw == 0)
    at += 2
    for index in range(at, rules.features):
        put(row, index, 0)
    for place in range(game.draft_size):
        _add(row, at + game.draft[place], 1)
        _add(row, unseen_at + game.draft[place], -1)
    for ahead in range(rules.players):
        at += faces
        for slot in known_slots(rules, game, seat):
            _add(row, at + game.hands[slot], 1)
            _add(row, unseen_at + game.hands[slot], -1 if ahead else 0)
        seat = rules.next_seat[seat]


@inlined
def write_observation(rules: Table, game: State, seat: int, target: Bytes) -> None:
    """The seat's observation, into the start of `target`. It may spill 63 bytes, within `target`.

    Teams and seats are listed in playing order, from the observer's own.
    """
    teams, players, cells = rules.teams, rules.players, rules.cells
    row, at = with_room(target, rules.features), 0
    team = rules.team_of[seat]
    for _ in range(teams):
        at = spread(row, at, game.chips[team], cells)
        team = rules.next_team[team]
    at = spread(row, at, game.locked, cells)
    at = spread(row, at, rules.free, cells)
    is_playing = seat == game.to_move and game.phase == PLAYING and game.status == RUNNING
    playable = game.legal[CARD] if is_playing else _playable_later(rules, game, seat)
    at = spread(row, at, playable, cells)
    at = _write_cards(rules, game, seat, row, at)
    unseen_at = at - rules.board_faces - 2
    for index in range(at, at + teams):
        put(row, index, min(game.sequence_counts[team], rules.sequences_to_win))
        put(row, index + teams, game.chips_left[team])
        team = rules.next_team[team]
    at += 2 * teams
    for index in range(at, at + players):
        put(row, index, game.hand_sizes[seat])
        put(row, index + players, seat == game.to_move)
        seat = rules.next_seat[seat]
    at += 2 * players
    phase = game.phase
    put(row, at, phase == PLAYING)
    put(row, at + 1, phase == DRAWING)
    put(row, at + 2, phase == DRAWING_LATE)
    put(row, at + 3, game.deck_size)
    put(row, at + 4, rules.exchanges - game.exchanged)
    put(row, at + 5, game.passes)
    put(row, at + 6, game.waiting != NOBODY)
    if rules.chosen_claims:
        put(row, at + 7, phase == LOCKING)
    if rules.draft:
        _write_draft(rules, game, seat, row, at + 7 + rules.chosen_claims, unseen_at)
    finish(target, row)


@rare
def _write_locks(rules: Table, game: State, row: Bytes) -> None:
    spread(row, lock_action(rules, 0), lock_choices(rules, game), rules.cells)


@kernel
def _write_takes(rules: Table, game: State, row: Bytes) -> None:
    for action in range(rules.first_take, rules.actions):
        put(row, action, 0)
    for place in range(game.draft_size):
        put(row, take_action(rules, game.draft[place]), game.legal_other == MAY_TAKE)


@inlined
def write_mask(rules: Table, game: State, target: Bytes) -> None:
    """The legal actions of the seat to move. It may spill as `write_observation` does."""
    cells, row = rules.cells, with_room(target, rules.actions)
    at = spread(row, 0, game.legal[CARD], cells)
    at = spread(row, at, game.legal[WILD], cells)
    at = spread(row, at, game.legal[REMOVE], cells)
    at = spread(row, at, game.legal[DEAD], rules.board_faces)
    put(row, at, game.legal_other & 1)
    if rules.manual_draw:
        put(row, at + DRAW - PASS, game.legal_other >> (DRAW - PASS) & 1)
        put(row, at + WAIT - PASS, game.legal_other >> (WAIT - PASS) & 1)
    if rules.chosen_claims:
        _write_locks(rules, game, row)
    if rules.draft:
        _write_takes(rules, game, row)
    finish(target, row)
