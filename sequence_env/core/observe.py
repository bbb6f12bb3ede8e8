"""Writing a seat's observation and action mask. `sequence_env.observation` names the bytes."""

from sequence_env.core.bitboard import EMPTY, only_if
from sequence_env.core.jit import inlined
from sequence_env.core.layout import (
    CARD,
    DEAD,
    DRAW,
    DRAWING,
    DRAWING_LATE,
    NOBODY,
    PASS,
    PLAYING,
    REMOVE,
    WAIT,
    WILD,
    Bytes,
    State,
    Table,
)
from sequence_env.core.legal import covered
from sequence_env.core.spread import spread


@inlined
def _write_cards(rules: Table, game: State, seat: int, row: Bytes, at: int) -> int:
    """The playable plane, then the copies of each face that are held and that are unseen."""
    faces = rules.board_faces + 2
    held = at + rules.cells
    unseen = held + faces
    for face in range(faces):
        row[held + face] = 0
    for face in range(faces):
        row[unseen + face] = game.undiscarded[face]
    shown = EMPTY
    first = seat * rules.hand_size
    for slot in range(first, first + game.hand_sizes[seat]):
        face = game.hands[slot]
        shown |= rules.cells_of[face]
        row[held + face] += 1
        row[unseen + face] -= 1
    has_chips = game.chips_left[rules.team_of[seat]] > 0
    spread(row, at, only_if(has_chips, shown & ~covered(game)), rules.cells)
    return unseen + faces


@inlined
def write_observation(rules: Table, game: State, seat: int, row: Bytes) -> None:
    """Teams and seats are listed in playing order, from the observer's own."""
    teams, players = rules.teams, rules.players
    at = 0
    team = rules.team_of[seat]
    for _ in range(teams):
        at = spread(row, at, game.chips[team], rules.cells)
        team = rules.next_team[team]
    at = spread(row, at, game.locked, rules.cells)
    at = spread(row, at, rules.free, rules.cells)
    at = _write_cards(rules, game, seat, row, at)
    for index in range(teams):
        row[at + index] = min(game.sequence_counts[team], rules.sequences_to_win)
        row[at + teams + index] = game.chips_left[team]
        team = rules.next_team[team]
    at += 2 * teams
    for index in range(players):
        row[at + index] = game.hand_sizes[seat]
        row[at + players + index] = seat == game.to_move
        seat = rules.next_seat[seat]
    at += 2 * players
    row[at] = game.phase == PLAYING
    row[at + 1] = game.phase == DRAWING
    row[at + 2] = game.phase == DRAWING_LATE
    row[at + 3] = game.deck_size
    row[at + 4] = rules.exchanges - game.exchanged
    row[at + 5] = game.passes
    row[at + 6] = game.waiting != NOBODY


@inlined
def write_mask(rules: Table, game: State, row: Bytes) -> None:
    """The legal actions of the seat to move."""
    at = spread(row, 0, game.legal[CARD], rules.cells)
    at = spread(row, at, game.legal[WILD], rules.cells)
    at = spread(row, at, game.legal[REMOVE], rules.cells)
    at = spread(row, at, game.legal[DEAD], rules.board_faces)
    row[at] = game.legal_other & 1
    if rules.manual_draw:
        row[at + DRAW - PASS] = game.legal_other >> (DRAW - PASS) & 1
        row[at + WAIT - PASS] = game.legal_other >> (WAIT - PASS) & 1
