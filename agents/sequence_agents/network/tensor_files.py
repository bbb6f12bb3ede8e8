"""Safetensors files that carry a JSON description, a format version and a checksum."""

import hashlib
import json
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from sequence_agents.network.inference import Tensors
from sequence_agents.network.kernels.layers import Floats
from sequence_env.errors import InputError

FORMAT = 2  # which leaves out rows of zeros. Only `compacted` writes it, and all else is format 1.
_KEPT = ":kept"  # after a matrix's name: a flag for each of its rows
_LARGEST = 1 << 25  # numbers in such a matrix, which is more than the widest network has
_KEY = "sequence_env"  # one key, because safetensors writes several in a random order


def _checksum(tensors: Tensors, description: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def encode(kind: str, tensors: Tensors, description: dict[str, Any]) -> bytes:
    """The file's content. Floats become float32; counters and flags keep their types."""
    arrays = {
        name: np.require(array, np.float32 if array.dtype.kind == "f" else None, "C")
        for name, array in tensors.items()
    }
    description = {"format": 1, "kind": kind, **description}
    text = json.dumps(description | {"sha256": _checksum(arrays, description)})
    return safetensors.numpy.save(arrays, {_KEY: text})


def compacted(kind: str, content: bytes, negligible: float = 0.0) -> bytes:
    """The same file, without the rows of its matrices in which nothing exceeds `negligible`."""
    tensors, description = decode(kind, content, "the file")
    for name, matrix in list(tensors.items()):
        if matrix.ndim == 2 and not (kept := abs(matrix).max(axis=1) > negligible).all():
            tensors[name], tensors[name + _KEPT] = matrix[kept], kept
    return encode(kind, tensors, description | {"format": FORMAT})


def decode(kind: str, content: bytes, path: object) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The tensors and the description. Raises InputError, naming `path` and the cause."""
    try:
        tensors = safetensors.numpy.load(content)
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        description = json.loads((header.get("__metadata__") or {}).get(_KEY, "null"))
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a safetensors file: {error}") from None
    if not isinstance(description, dict):
        raise InputError(f"{path} was not written by sequence-env: it has no description")
    if description.get("format") not in (1, FORMAT):
        raise InputError(
            f"{path} has format {description.get('format')!r}, and this release reads up to "
            f"{FORMAT}; upgrade sequence-env"
        )
    if description.pop("sha256", None) != _checksum(tensors, description):
        raise InputError(f"{path} is damaged: its checksum does not match its contents")
    if description.get("kind") != kind:
        raise InputError(f"{path} holds a {description.get('kind')}, not a {kind}")
    for name in [name for name in tensors if name + _KEPT in tensors]:
        rows, kept = tensors[name], tensors.pop(name + _KEPT).astype(bool)
        adds_up = (rows.ndim, kept.ndim) == (2, 1) and kept.sum() == len(rows)
        if not adds_up or len(kept) * rows.shape[1] > _LARGEST:
            raise InputError(f"{path} is damaged: the rows of {name} do not add up")
        tensors[name] = np.zeros((len(kept), rows.shape[1]), rows.dtype)
        tensors[name][kept] = rows
    return tensors, description
