"""All that a kernel outside the core may use: `from sequence_env.core import api as core`.

Nothing here checks its arguments, and these names may change from one release to the next.
docs/kernels.md introduces them, and each function's docstring says the rest.
"""

# ruff: noqa: F401

from sequence_env.core.cards import secret_count, shuffle
from sequence_env.core.compiler.bitboard import (
    BITBOARD,
    EMPTY,
    Bitboard,
    bit,
    count,
    has,
    lowest,
    without_lowest,
)
from sequence_env.core.compiler.byte_rows import write_scaled
from sequence_env.core.compiler.decorators import entry, inlined, kernel
from sequence_env.core.compiler.records import Bytes, accessor, clear, copy_record, scratch
from sequence_env.core.compiler.vectors import Vector, makers, root, store, total, where_positive
from sequence_env.core.deal import deal
from sequence_env.core.draft import draft_choices, known_slots, place_in_draft, take_action
from sequence_env.core.entries.many_games import Flags, Integers, Seeds, bot_action
from sequence_env.core.entries.one_game import mask_one, observe_one
from sequence_env.core.fetching import fetch_legal, fetch_piles, fetch_position
from sequence_env.core.greedy.choice import greedy_action, routine_action
from sequence_env.core.hidden import count_unseen, sample
from sequence_env.core.layout import (
    CARD,
    DEAD,
    DIRECTIONS,
    DRAW,
    LOCKING,
    MAX_CARDS,
    MAX_CELLS,
    MAX_DRAFT,
    MAX_FACES,
    MAX_PLAYERS,
    MAX_TEAMS,
    MAX_WINDOWS,
    NOBODY,
    PASS,
    PLAYING,
    REMOVE,
    RUNNING,
    STATE,
    STATE_BYTES,
    TAKING,
    TRUNCATED,
    WILD,
    State,
    Table,
    fields,
    new_states,
    offset_of,
    state_at,
    table_at,
)
from sequence_env.core.legal import (
    action_number,
    covered,
    is_legal,
    lock_action,
    lock_choices,
    pass_action,
    protected,
    refresh_legal,
    removable,
    split_action,
    targets,
)
from sequence_env.core.lines import claim_chosen, claim_sequences, open_starts, sequences_made
from sequence_env.core.observe import write_mask, write_observation
from sequence_env.core.rng import below, mix, next_bits, stream
from sequence_env.core.score import WIN, points, reward, score
from sequence_env.core.turn import apply_action
from sequence_env.core.winning import has_won, winning_cells, would_win
