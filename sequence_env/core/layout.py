"""The two records that every kernel works on: one game's state, and its rules as tables."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sequence_env.core.compiler.bitboard import BITBOARD
from sequence_env.core.compiler.four_sets import RUN_ROUNDS
from sequence_env.core.compiler.records import Bytes, accessor, aligned_bytes

MAX_CELLS = 128
MAX_TEAMS = 4
MAX_PLAYERS = 12
MAX_LINE = 16
MAX_CARDS = 216  # in the whole deck
MAX_HELD = 120  # players x hand size
MAX_DRAFT = 8
MAX_HELD_WITH_DRAFT = 106  # which leaves room in `hands` for `draft` and `known`
MAX_FACES = MAX_CELLS + 2  # different cards: the board's, then the wild and the remove card
MAX_ACTIONS = 5 * MAX_CELLS + 3 + MAX_FACES
DIRECTIONS = 4  # across, down, down to the right, down to the left
MAX_WINDOWS = DIRECTIONS * MAX_CELLS

NOBODY = -1
# Kinds of action, in the order of their numbers. The first four index `legal`.
CARD, WILD, REMOVE, DEAD, PASS, DRAW, WAIT = range(7)
# Phases. All but the first need a rule: manual drawing, chosen claims or a draft.
PLAYING, DRAWING, DRAWING_LATE, LOCKING, TAKING = range(5)
# Statuses.
RUNNING, WON, DRAWN, TRUNCATED, FORFEITED = range(5)

# Fifteen cache lines, the busiest first. At sixteen, all games would share a few cache sets.
_STATE = np.dtype(
    [
        ("legal", BITBOARD, 4),  # cells for CARD, WILD and REMOVE; faces for DEAD
        ("locked", BITBOARD),
        ("rng", "<u8"),  # in a view, its seal
        ("turns", "<i4"),
        ("legal_other", "u1"),  # one bit each for PASS, DRAW, WAIT, locking and taking
        ("status", "u1"),
        ("phase", "u1"),
        ("to_move", "u1"),
        ("turn_seat", "u1"),  # whose turn it is, even while another seat decides on a late draw
        ("owed_draw", "u1"),  # whether turn_seat has yet to decide on the card for its play
        ("waiting", "i1"),  # the seat that has put off its draw
        ("winner", "i1"),
        ("forfeiter", "i1"),  # a seat
        ("passes", "u1"),
        ("exchanged", "u1"),
        ("deck_size", "u1"),
        ("discard_count", "u1"),
        ("hand_sizes", "u1", MAX_PLAYERS),
        ("chips_left", "u1", MAX_TEAMS),
        ("sequence_counts", "u1", MAX_TEAMS),
        ("claim_cell", "u1"),  # while LOCKING: the new chip, and the direction to be decided
        ("claim_direction", "u1"),
        ("draft_size", "u1"),
        ("chips", BITBOARD, MAX_TEAMS),
        ("undiscarded", "u1", MAX_FACES),  # copies of each face in the deck, hands and draft
        ("dead_faces", BITBOARD),  # the board's cards whose cells are all covered
        # Seat s from s * hand_size; the card drawn last is last. Eight are read at a time.
        ("hands", "u1", MAX_HELD + 6),
        ("pile", "u1", MAX_CARDS),  # the deck from the front, top last; discards from the back
        ("discarded_by", "u1", MAX_CARDS),  # the seat, for each discard in `pile`
        ("sequence_starts", BITBOARD, DIRECTIONS),  # first cells; the chips tell the team
    ]
)
# With a draft, and only then, the end of `hands` holds these. So a state is no larger for them.
_FIELDS: Any = _STATE.fields
_DRAFT_AT = _FIELDS["hands"][1] + MAX_HELD_WITH_DRAFT
STATE = np.dtype(
    {  # type: ignore[call-overload]
        **_FIELDS,
        "draft": (("u1", MAX_DRAFT), _DRAFT_AT),  # the face-up cards
        "known": (("u1", MAX_PLAYERS), _DRAFT_AT + MAX_DRAFT),  # how many, at the end of each hand
    }
)
STATE_BYTES = STATE.itemsize

# A rule that is a number or a bool needs only its name here.
_NUMBERS = (
    "cells",
    "board_faces",  # also the face of the wild card; the remove card follows it
    "cards",
    "players",
    "teams",
    "hand_size",
    "line",
    "sequences_to_win",
    "reshuffle",
    "exchanges",
    "manual_draw",
    "first",  # a seat, or NOBODY to cut for deal
    "ranked",  # whether the cards have ranks to cut with
    "max_turns",
    "window_count",
    "chosen_claims",
    "features",  # of an observation
    "actions",
    "shares_free_cells",  # whether any window has two
    "breakable",
    "draft",
    "first_take",  # the number of the action that takes face 0
)
# A window is `line` cells in a row. Windows are numbered by direction, then by first cell.
TABLE = np.dtype(
    [
        *[(name, "<i8") for name in _NUMBERS],
        ("alignment", "u1", -8 * len(_NUMBERS) % 64 + 16),  # so that `reach` starts a cache line
        ("heart", BITBOARD),
        ("free", BITBOARD),
        ("spaces", BITBOARD),  # the cells that can take a chip
        ("reach", BITBOARD, (MAX_FACES, 4)),  # all that holding a card could add to `legal`
        ("ray_words", "<u8", (MAX_CELLS, 2 * DIRECTIONS)),  # the low words of `rays`, then the high
        ("rays", BITBOARD, (MAX_CELLS, DIRECTIONS)),  # the union of a cell's windows
        ("run_shifts", "<u8", (RUN_ROUNDS, DIRECTIONS)),
        ("steps", "<i8", DIRECTIONS),  # from one cell of a window to the next; 0 with no window
        ("starts", BITBOARD, DIRECTIONS),  # the first cells of the windows
        ("starts_end", "<i8", DIRECTIONS),  # beyond the last of them
        ("cells_of", BITBOARD, MAX_FACES),
        ("cell_bit", BITBOARD, MAX_CELLS),  # quicker than a shift across two words
        ("windows", BITBOARD, MAX_WINDOWS),
        ("clashes", BITBOARD, MAX_WINDOWS),  # first cells of the windows sharing two cells with it
        ("window_direction", "u1", MAX_WINDOWS),
        ("window_cells", "u1", (MAX_WINDOWS, MAX_LINE)),
        ("window_from", "<i2", (DIRECTIONS, MAX_CELLS)),
        ("through", "<i2", (MAX_CELLS, DIRECTIONS * MAX_LINE)),  # the windows through a cell
        ("through_bounds", "u1", (MAX_CELLS, DIRECTIONS + 1)),  # where each direction's begin
        ("seal_keys", "<u8", STATE_BYTES // 8),
        # For each action below `pass`: its kind, its cell or face, and the card that it takes.
        (
            "plays",
            [("kind", "u1"), ("target", "u1"), ("face", "u1"), ("unused", "u1")],
            MAX_ACTIONS,
        ),
        ("team_of", "u1", MAX_PLAYERS),
        ("next_seat", "u1", MAX_PLAYERS),
        ("next_team", "u1", MAX_TEAMS),
        ("chip_supply", "u1", MAX_TEAMS),
        ("face_at", "u1", MAX_CELLS),
        ("copies", "u1", MAX_FACES),
        ("rank", "u1", MAX_FACES),
        ("new_deck", "u1", MAX_CARDS),
    ]
)

State: TypeAlias = Any  # a STATE record inside a kernel
Table: TypeAlias = Any  # a TABLE record inside a kernel

state_at = accessor("State", STATE)
table_at = accessor("Table", TABLE, is_constant=True)


def new_states(size: int) -> Bytes:
    """Zeroed states, [size, STATE_BYTES]."""
    return aligned_bytes(size, STATE_BYTES)


def fields(states: Bytes) -> NDArray[np.void]:
    """The same memory as a structured array, [size]."""
    return states.view(STATE)[:, 0]


def offset_of(field: str) -> int:
    """Where a field of the state begins."""
    assert STATE.fields is not None
    return int(STATE.fields[field][1])
