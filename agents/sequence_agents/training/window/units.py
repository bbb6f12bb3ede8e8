"""New units for the window network: all of them, or in place of those that have died."""

import numpy as np

from sequence_agents.network import matrix
from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels.layers import Floats


def fresh_weights(width: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Drawn as `WindowPolicy` draws its own, but for a query of full size."""
    tensors, shapes = {}, matrix.tensor_shapes(width)
    for name, shape in shapes.items():
        layer, part = name.split(".")
        if part in ("own", "shared"):
            tensors[name] = rng.normal(
                0, 0.1 * (part == "shared"), (matrix.plain_rows(name), shape[1])
            )
        else:
            tensors[name] = rng.uniform(-1, 1, shape) / np.sqrt(shapes[f"{layer}.weight"][1])
    return matrix.resized({name: each.astype(np.float32) for name, each in tensors.items()}, True)


def revived(weights: Tensors, gradient: Tensors, rng: np.random.Generator) -> Tensors:
    """The same function, with new inputs and no outputs for each unit that got no gradient.

    A ReLU that is never above zero cannot learn again, and PPO leaves most of them so.
    """
    tensors = {name: tensor.copy() for name, tensor in weights.items()}
    fresh = fresh_weights(len(tensors["trunk.bias"]), rng)
    board = ~gradient["trunk.weight"].any(axis=0)
    trunk, moves = gradient["value_net.weight"][0] == 0, gradient["query.bias"] == 0
    tensors["trunk.weight"][:, board] = 0
    for layer in ("value_net", "shift", "query"):
        tensors[f"{layer}.weight"][:, trunk] = 0
    for table, dead in (("board", board), ("moves", moves)):
        for name in (f"{table}.own", f"{table}.shared"):
            tensors[name][:, dead] = fresh[name][:, dead]
    for part in ("weight", "bias"):
        for name, dead in ((f"trunk.{part}", trunk), (f"shift.{part}", moves)):
            tensors[name][dead] = fresh[name][dead]
        tensors[f"query.{part}"][moves] = 0
    return tensors
