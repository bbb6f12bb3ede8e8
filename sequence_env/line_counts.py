"""Planes that tell each cell what the windows through it hold.

Every cell has a key, whose sum over a window counts its chips by team, and its open cells by what
the observer knows of their cards. Tables turn that sum into the window's share of each plane. The
kernel here and the torch module `Lines` read the same tables.
"""

from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sequence_env.core import api as core
from sequence_env.core.api import Integers, entry
from sequence_env.observation import (
    observation_layout,
    observation_planes,
    plane_names,
    split_observation,
)
from sequence_env.variants.rules import Rules, check_rules

Floats: TypeAlias = NDArray[np.float32]

WINDOW_PLANES = 16  # A window's shares fill one line of the cache.
TWIN_PLANES = 4  # the first of those, summed over the other open cells that show the same card
OPEN_BITS = 32  # A key counts chips below this bit, and open cells above it.
_MOST_LACKING = 5
_HEART_WEIGHT = 3  # The heart is one more window, which counts for more as it wins at once.
# The observation's planes that say little about any move. All its others are copied.
_LEFT_OUT = (
    *("chips_left", "hand_sizes", "to_move", "phase", "exchanges_left", "passes"),
    *("draw_pending", "locking", "remove_unseen"),
)
_load, _splat, _ = core.makers(np.float32, WINDOW_PLANES)
_load_twin, _, _ = core.makers(np.float32, TWIN_PLANES)

# Whose window it is. A blocked one would be the team's but for one chip that can be removed.
_NOBODYS, _EMPTY, _OURS, _NEXT_TEAMS, _LATER_TEAMS, _OURS_BLOCKED, _THEIRS_BLOCKED = range(7)
# How readily an open cell is filled, by its card: held, or else none, one or more unseen.
_OUR_EASE, _THEIR_EASE = (1.0, 0.2, 0.4, 0.55), (0.35, 0.15, 0.35, 0.5)


class LineTables(NamedTuple):
    """All that the planes need to know of the rules."""

    cell_sources: Integers  # [cells, planes]: the features of a cell's own facts, chips first
    board_sources: Integers  # [planes]: those that fill a whole plane
    board_scales: Floats  # [planes]
    one_unseen: Floats  # [cells]: the value of `unseen` when one copy of the cell's card is
    chip_keys: Integers  # [teams + 1]: for each team's chip, then for being locked
    open_keys: Integers  # [4]: for a card that is held, or else has 0, 1 or more unseen
    windows: Integers  # [windows, line]; a short heart is filled up with a cell beyond the last
    first_keys: Integers  # [windows]: 0, or for the heart the start of its own `owner_rows`
    owner_rows: Integers  # by a key's chips
    open_rows: Integers  # by its open cells; the two add up to a row of `shares`
    shares: Floats  # [rows, WINDOW_PLANES]
    through: Integers  # the windows through each cell, cell after cell
    through_ends: Integers  # [cells]
    faces: Integers  # [cells], where a cell without a card has a face that no card has


def _owners(rules: Rules, is_heart: bool) -> NDArray[Any]:
    """Whose window it is, for every count of each team's chips and of locked ones."""
    ours, *theirs, locked = np.indices((rules.line + 1,) * (rules.teams + 1), np.int8)
    all_theirs = sum(theirs)
    is_one_teams = all_theirs == np.max(theirs, axis=0)
    is_removable = (locked == 0) | rules.breakable
    cases = {
        _NOBODYS: (locked > 1) & (not is_heart),  # Two sequences share one cell at most.
        _EMPTY: ours + all_theirs == 0,
        _OURS: all_theirs == 0,
        _NEXT_TEAMS: (ours == 0) & (theirs[0] == all_theirs),
        _LATER_TEAMS: (ours == 0) & is_one_teams,
        _OURS_BLOCKED: (all_theirs == 1) & (ours > 1) & is_removable,
        _THEIRS_BLOCKED: (ours == 1) & (all_theirs > 1) & is_one_teams & is_removable,
    }
    return np.select(list(cases.values()), list(cases), _NOBODYS)


def _window_shares(teams: int, open_cells: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """What a window adds to each plane, [owners, ways], for some ways to have open cells.

    Common windows count for less, so that all planes are of about the same size.
    """
    owner = np.arange(_THEIRS_BLOCKED + 1)[:, None]
    lacks, held = open_cells.sum(axis=1), open_cells[:, 0]
    ours = np.isin(owner, (_EMPTY, _OURS)) & (lacks > 0)
    theirs = np.isin(owner, (_EMPTY, _NEXT_TEAMS, _LATER_TEAMS)) & (lacks > 0)
    our_ease, their_ease = (np.prod(ease**open_cells, axis=1) for ease in (_OUR_EASE, _THEIR_EASE))
    shares = {
        "our_promise": ours * our_ease * 0.4 ** (held - 1.0).clip(0),
        "their_promise": theirs * their_ease * 2,
        "our_worth": ours * 2 * 0.4 ** (lacks - 1.0),
        "their_worth": theirs * 2 * 0.4 ** (lacks - 1.0),
    }
    for count, weight in ((1, 1), (2, 1), (3, 0.5)):
        is_helped = (held > 0) & (lacks - held == count - 1)
        shares[f"ours_lack_{count}"] = ours * (lacks == count) * weight
        shares[f"theirs_lack_{count}"] = theirs * (lacks == count) * weight
        shares[f"ours_lack_{count - 1}_beyond_hand"] = ours * is_helped * weight
    shares["ours_blocked_lack_0"] = (owner == _OURS_BLOCKED) * (lacks == 0)
    shares["theirs_blocked_lack_0"] = (owner == _THEIRS_BLOCKED) * (lacks == 0)
    if teams > 2:
        return shares | {"next_team_lacks_1": (owner == _NEXT_TEAMS) * (lacks == 1)}
    return shares | {"ours_blocked_lack_1": (owner == _OURS_BLOCKED) * (lacks == 1)}


@lru_cache(maxsize=64)
def line_tables(rules: Rules) -> tuple[list[str], LineTables]:
    """The planes' names, and their tables."""
    layout, cells, radix = observation_layout(rules), len(rules.cells), rules.line + 1
    features = observation_planes(rules, np.arange(layout.size)).reshape(-1, cells)
    sources = dict(zip(plane_names(rules), features, strict=True))
    # The kernel finds the first of a cell's facts by their places.
    of_cell = [f"chips_{team}" for team in range(rules.teams)]
    of_cell += ["locked", "free", "hand", "unseen"]
    others = [name for name in sources if not name.startswith((*of_cell, *_LEFT_OUT))]
    of_cell += [name for name in others if np.ptp(sources[name])]
    of_board = [name for name in others if name not in of_cell]
    board_sources = np.array([sources[name][0] for name in of_board])
    # As whole numbers: a network that sees a jack as a quarter is slow to learn to keep it.
    is_counted = [name.startswith(("wild", "remove")) and "unseen" not in name for name in of_board]

    open_cells = np.indices((radix,) * 4).reshape(4, -1).T
    open_cells[open_cells.sum(axis=1) > _MOST_LACKING] = 0, 0, 0, _MOST_LACKING
    ways, open_rows = np.unique(open_cells, axis=0, return_inverse=True)
    by_name = _window_shares(rules.teams, ways)
    shares = np.transpose([share.ravel() for share in by_name.values()])
    owner_rows = [
        _owners(rules, is_heart).ravel() * np.int64(len(ways)) for is_heart in (False, True)
    ]
    owner_rows[1] += len(shares)
    shares = np.vstack([shares, _HEART_WEIGHT * shares])
    memory = np.empty(shares.size + WINDOW_PLANES, np.float32)
    aligned = memory[-memory.ctypes.data % 64 // 4 :][: shares.size].reshape(shares.shape)
    aligned[:] = shares

    heart = [rules.cells.index(cell) for cell in rules.heart]
    hearts = [heart + [cells] * (rules.line - len(heart))] if heart else []
    windows = np.array([*rules.windows, *hearts], np.int64).reshape(-1, rules.line)
    twins = [f"twin_{name}" for name in list(by_name)[:TWIN_PLANES]]
    return [*by_name, *twins, *of_cell, *of_board], LineTables(
        cell_sources=np.stack([sources[name] for name in of_cell], axis=1),
        board_sources=board_sources,
        board_scales=np.where(is_counted, layout.largest[board_sources], 1).astype(np.float32),
        one_unseen=layout.scale[sources["unseen"]],
        chip_keys=radix ** np.arange(rules.teams, -1, -1, dtype=np.int64),
        open_keys=radix ** np.arange(3, -1, -1, dtype=np.int64) << OPEN_BITS,
        windows=windows,
        first_keys=(np.arange(len(windows)) >= len(rules.windows)) * len(owner_rows[0]),
        owner_rows=np.concatenate(owner_rows),
        open_rows=open_rows.ravel(),
        shares=aligned,
        through=np.argsort(windows.ravel(), kind="stable") // rules.line,
        through_ends=np.bincount(windows.ravel(), minlength=cells)[:cells].cumsum(),
        faces=np.array([len(rules.cards) if face is None else face for face in rules.cell_faces]),
    )


def line_planes(rules: Rules, observations: ArrayLike) -> Floats:
    """Tell each cell its own facts, and what the windows through it hold.

    A window is any `line` cells in a row. The channels are those of the torch module `Lines`.

    Args:
        rules: From `load_rules`.
        observations: Bytes or floats, [..., features]. Both give the same planes.

    Returns:
        float32 [..., channels, rows, columns]. In memory the channels come last, where
        convolutions on a CPU are quickest.

    Raises:
        InputError: The number of features is not that of these rules.

    Example:
        >>> from sequence_env import Batch, load_rules
        >>> rules = load_rules("classic")
        >>> line_planes(rules, Batch(rules, 8).reset().observation).shape
        (8, 33, 10, 10)
    """
    names, tables = line_tables(check_rules(rules))
    flat, layout = np.asarray(observations), observation_layout(rules)
    if flat.shape[-1:] != (layout.size,):
        split_observation(rules, flat)  # which raises the error
    scaled = flat if flat.dtype.kind == "f" else flat * layout.scale
    rows = np.require(scaled, np.float32, ["C", "A", "W"]).reshape(-1, layout.size)
    planes = np.empty((len(rows), len(rules.cells) * len(names)), np.float32)
    work = np.zeros(len(rules.cells) + 1 + len(tables.windows), np.int64)
    by_face = np.empty((len(rules.cards) + 1) * TWIN_PLANES, np.float32)
    _write_planes(tables, rows, work, by_face, np.zeros(len(names), np.float32), planes)
    shape = (*flat.shape[:-1], rules.rows, rules.columns, len(names))
    return np.moveaxis(planes.reshape(shape), -1, -3)


@entry
def _write_planes(
    tables: LineTables,
    observations: Floats,
    work: Integers,
    by_face: Floats,
    common: Floats,
    planes: Floats,
) -> None:
    """Safe for any floats: each cell gets exactly one of the keys."""
    at = np.uint64  # An unsigned index needs no test for being negative.
    (cells, facts), channels = tables.cell_sources.shape, len(common)
    teams, first_fact = len(tables.chip_keys) - 1, WINDOW_PLANES + TWIN_PLANES
    keys, rows = work[: cells + 1], work[cells + 1 :]
    for game in range(len(observations)):
        observation, out = observations[game], planes[game]
        for plane, source in enumerate(tables.board_sources):
            common[first_fact + facts + plane] = observation[source] * tables.board_scales[plane]
        for cell in range(cells):
            start = cell * channels
            for last in range(channels, first_fact + facts, -WINDOW_PLANES):
                core.store(out, start + last - WINDOW_PLANES, _load(common, last - WINDOW_PLANES))
            key, sources = 0, tables.cell_sources[cell]
            for fact in range(facts):
                value = observation[at(sources[fact])]
                out[at(start + first_fact + fact)] = value
                if fact < teams and value > 0:
                    key = tables.chip_keys[fact]
            locked, free = observation[at(sources[teams])], observation[at(sources[teams + 1])]
            held, unseen = observation[at(sources[teams + 2])], observation[at(sources[teams + 3])]
            prospect = (held <= 0) * (1 + (unseen > 0) + (unseen > 1.5 * tables.one_unseen[cell]))
            is_open = (key == 0) & (free <= 0)
            keys[cell] = key + (key > 0) * (locked > 0) + is_open * tables.open_keys[at(prospect)]
        for window in range(len(rows)):
            key = tables.first_keys[window]
            for member in range(tables.windows.shape[1]):
                key += keys[at(tables.windows[window, member])]
            row = tables.owner_rows[at(key & (1 << OPEN_BITS) - 1)]
            rows[window] = WINDOW_PLANES * (row + tables.open_rows[at(key >> OPEN_BITS)])
        by_face[:] = 0
        first = 0
        for cell in range(cells):
            sums, end = _splat(0), tables.through_ends[cell]
            for index in range(first, end):
                sums += _load(tables.shares, rows[at(tables.through[at(index)])])
            core.store(out, cell * channels, sums)
            first, face = end, TWIN_PLANES * tables.faces[cell]
            mine = _load_twin(out, cell * channels) * min(keys[cell] >> OPEN_BITS, 1)
            core.store(by_face, face, _load_twin(by_face, face) + mine)
        for cell in range(cells):
            mine = _load_twin(out, cell * channels) * min(keys[cell] >> OPEN_BITS, 1)
            others = _load_twin(by_face, TWIN_PLANES * tables.faces[cell]) - mine
            core.store(out, cell * channels + WINDOW_PLANES, others)
