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

FORMAT = 1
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
    description = {"format": FORMAT, "kind": kind, **description}
    text = json.dumps(description | {"sha256": _checksum(arrays, description)})
    return safetensors.numpy.save(arrays, {_KEY: text})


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
    if description.get("format") != FORMAT:
        raise InputError(
            f"{path} has format {description.get('format')!r}, and this release reads format "
            f"{FORMAT}; upgrade sequence-env"
        )
    if description.pop("sha256", None) != _checksum(tensors, description):
        raise InputError(f"{path} is damaged: its checksum does not match its contents")
    if description.get("kind") != kind:
        raise InputError(f"{path} holds a {description.get('kind')}, not a {kind}")
    return tensors, description
