"""The window network's tensors as the one matrix that its kernels read."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sequence_agents.network.embeddings import BOARD, MOVES
from sequence_agents.network.kernels.forward import HALVES, MOVE_ROWS, TRUNK_ROWS, dense_rows
from sequence_agents.network.kernels.lanes import whole_lanes
from sequence_agents.network.kernels.layers import Floats
from sequence_env import Rules
from sequence_env.errors import InputError
from sequence_env.support.arguments import check_count

DEFAULT_WIDTH, MAX_WIDTH = 64, 1024
BOARD_SHARED_ROWS = HALVES * BOARD.family_count
SHARED_ROWS = BOARD_SHARED_ROWS + MOVES.family_count  # which follow the kernels' own, until folded


def check_width(width: int) -> int:
    if check_count("width", width) > MAX_WIDTH:
        raise InputError(f"width must be {MAX_WIDTH} at most, not {width}")
    return int(width)


def tensor_shapes(width: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for name, table, columns in (("board", BOARD, HALVES * width), ("moves", MOVES, width)):
        shapes[f"{name}.own"] = len(table.scale), columns
        shapes[f"{name}.shared"] = table.family_count, columns
    layers = {"trunk": (width, HALVES * width), "shift": (width, width), "query": (width, width)}
    for name, shape in (layers | {"value_net": (1, width)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes


def plain_rows(name: str) -> int:
    """How many rows of that tensor serve rules with no draft or heart; 0 for a dense layer."""
    if (table := {"board": BOARD, "moves": MOVES}.get(name.split(".")[0])) is None:
        return 0
    return table.plain if name.endswith(".own") else table.plain_families


def has_house_tokens(rules: Rules) -> bool:
    return bool(rules.draft or rules.heart)


def resized(tensors: Mapping[str, Floats], has_house_rows: bool) -> dict[str, Floats]:
    """With or without the rows for a draft and a heart. Added ones are zeros: no change."""
    sized = dict(tensors)
    for name, (rows, *_) in tensor_shapes(1).items():
        plain = plain_rows(name)
        if plain and np.shape(tensors.get(name, ()))[:-1] in ((plain,), (rows,)):
            padded = np.pad(tensors[name], ((0, rows - len(tensors[name])), (0, 0)))
            sized[name] = padded[: rows if has_house_rows else plain]
    return sized


def rows_in_use(rules: Rules, rows: int) -> NDArray[np.bool_]:
    """Which of a packed matrix's rows those rules need."""
    used, shared = np.ones(rows, np.bool_), rows - SHARED_ROWS
    if not has_house_tokens(rules):
        used[HALVES * BOARD.plain : MOVE_ROWS] = used[MOVE_ROWS + MOVES.plain : TRUNK_ROWS] = False
        used[shared + HALVES * BOARD.plain_families : shared + BOARD_SHARED_ROWS] = False
        used[shared + BOARD_SHARED_ROWS + MOVES.plain_families :] = False
    return used


def new_matrix(rows: int, columns: int) -> Floats:
    """Zeros that start on a cache line."""
    memory = np.zeros(rows * columns + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


def pack(tensors: Mapping[str, Floats]) -> Floats:
    """A state dict as a matrix, with the shared rows last."""
    width = check_width(np.size(tensors["trunk.bias"]))
    shapes, tensors = tensor_shapes(width), resized(tensors, True)
    if any(np.shape(tensors[name]) != shape for name, shape in shapes.items()):
        raise InputError("the tensors do not have the window network's shapes")
    columns = whole_lanes(width)
    matrix = new_matrix(dense_rows(columns)[-1] + 2 + SHARED_ROWS, columns)
    for name, place in _places(matrix, width).items():
        place[...] = tensors[name].reshape(place.shape)
    return matrix


def unpack(matrix: Floats, width: int) -> dict[str, Floats]:
    places = _places(matrix, width)
    return {
        name: places[name].copy().reshape(shape) for name, shape in tensor_shapes(width).items()
    }


def _places(matrix: Floats, width: int) -> dict[str, Floats]:
    """Each tensor's part of the matrix, with its elements in the tensor's order."""
    columns, used = matrix.shape[1], matrix[:, :width]
    shift, query, value = dense_rows(columns)
    shared = used[-SHARED_ROWS:]
    places = {
        "board.own": used[:MOVE_ROWS],
        "moves.own": used[MOVE_ROWS:TRUNK_ROWS],
        "board.shared": shared[:BOARD_SHARED_ROWS],
        "moves.shared": shared[BOARD_SHARED_ROWS:],
        "value_net.weight": used[value],
        "value_net.bias": used[value + 1, :1],
    }
    for name, first, end in (
        ("trunk", TRUNK_ROWS, shift),
        ("shift", shift, query),
        ("query", query, value),
    ):
        blocks = matrix[first : end - 1].reshape(-1, columns, columns)
        places[f"{name}.weight"] = blocks[:, :width, :width].transpose(2, 0, 1)
        places[f"{name}.bias"] = used[end - 1]
    return places


@cache
def token_parts() -> tuple[Floats, NDArray[np.int64]]:
    """For each row of embeddings, its scale and its two shared rows, counted among those."""
    board = HALVES * BOARD.families[:, None] + np.arange(HALVES)[:, None]
    families = np.vstack([board.reshape(-1, 2), BOARD_SHARED_ROWS + MOVES.families])
    return np.concatenate([BOARD.scale.repeat(HALVES), MOVES.scale[:, 0]]), families


def fold(matrix: Floats) -> Floats:
    """What the kernels read: each token's parts added up, and no shared rows."""
    (scale, families), shared = token_parts(), matrix[-SHARED_ROWS:]
    folded = new_matrix(len(matrix) - SHARED_ROWS, matrix.shape[1])
    folded[:] = matrix[:-SHARED_ROWS]
    for family in families.T:
        folded[:TRUNK_ROWS] += shared[family]
    folded[:TRUNK_ROWS] *= scale[:, None]
    return folded
