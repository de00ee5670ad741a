"""A model as one safetensors file: arrays, a JSON description, a format version and a checksum."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from isal import isal_zlib

from harray.errors import InputError
from harray.runtime.storage import Location, Where

Arrays = dict[str, np.ndarray]

FORMAT = 2
MAX_MODEL_BYTES = 4 << 30
_LENGTH_BYTES = 8


def pack(arrays: Mapping[str, np.ndarray], metadata: dict[str, str] | None = None) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides.
    dense = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    return safetensors.numpy.save(dense, metadata)


def unpack(content: bytes) -> Arrays:
    return safetensors.numpy.load(content)


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays that `prefixed` gave this prefix, under their own names again."""
    start = f"{prefix}."
    return {name[len(start) :]: a for name, a in arrays.items() if name.startswith(start)}


def _checksum(description: str, arrays: Mapping[str, np.ndarray]) -> str:
    total = isal_zlib.crc32(description.encode())
    for name, array in sorted(arrays.items()):
        total = isal_zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        total = isal_zlib.crc32(array.tobytes(), total)
    return f"{total:08x}"


def save_model(where: Where, kind: str, description: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({**description, "kind": kind, "format": FORMAT}, allow_nan=False)
    Location.of(where).publish(pack(arrays, {"harray": text, "crc32": _checksum(text, arrays)}))


def load_model(where: Where, kind: str) -> tuple[dict[str, Any], Arrays]:
    location = Location.of(where)
    content = location.read_bytes(MAX_MODEL_BYTES)
    try:
        arrays = unpack(content)
        length = int.from_bytes(content[:_LENGTH_BYTES], "little")
        metadata = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])["__metadata__"]
        description = json.loads(metadata["harray"])
        if description["format"] > FORMAT:
            raise InputError(f"{location} was written by a newer harray; upgrade harray to open it")
        whole = metadata["crc32"] == _checksum(metadata["harray"], arrays)
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError):
        whole = False
    if not whole:
        raise InputError(f"{location} is damaged or is no harray model; copy or train it again")
    if description["kind"] != kind:
        raise InputError(f"{location} is a {description['kind']} model, not a {kind} model")
    return description, arrays
