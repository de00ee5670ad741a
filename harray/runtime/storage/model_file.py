"""A model as one safetensors file: arrays, a JSON description, a format version and a checksum."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from isal import isal_zlib

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where

Arrays = dict[str, np.ndarray]

FORMAT = 3
MAX_MODEL_BYTES = 4 << 30
_LENGTH_BYTES = 8


def pack(arrays: Mapping[str, np.ndarray], label: str) -> bytes:
    """The arrays and a text, with a checksum of both."""
    # safetensors writes an array's memory as it lies, whatever its strides.
    dense = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    return safetensors.numpy.save(dense, {"harray": label, "crc32": checksum(label, dense)})


def unpack(content: bytes) -> tuple[Arrays, str] | None:
    """What `pack` was given; None if `content` is damaged."""
    try:
        arrays = safetensors.numpy.load(content)
        length = int.from_bytes(content[:_LENGTH_BYTES], "little")
        metadata = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])["__metadata__"]
        whole = metadata["crc32"] == checksum(metadata["harray"], arrays)
    except safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError:
        return None
    return (arrays, metadata["harray"]) if whole else None


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """The arrays that `prefixed` gave this prefix, under their own names again."""
    start = f"{prefix}."
    return {name[len(start) :]: a for name, a in arrays.items() if name.startswith(start)}


def checksum(description: str, arrays: Mapping[str, np.ndarray]) -> str:
    total = isal_zlib.crc32(description.encode())
    for name, array in sorted(arrays.items()):
        total = isal_zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), total)
        total = isal_zlib.crc32(array.reshape(-1).view(np.uint8), total)
    return f"{total:08x}"


def model_bytes(kind: str, description: dict[str, Any], arrays: Arrays) -> bytes:
    text = json.dumps({**description, "kind": kind, "format": FORMAT}, allow_nan=False)
    return pack(arrays, text)


def load_model(where: Where, kind: str) -> tuple[dict[str, Any], Arrays]:
    location = Location.of(where)
    found = unpack(location.read_bytes(MAX_MODEL_BYTES))
    if found is None or not found[1].startswith("{"):
        raise InputError(f"{location} is damaged or is no harray model; copy or train it again")
    arrays, description = found[0], json.loads(found[1])
    if description["format"] > FORMAT:
        raise InputError(f"{location} was written by a newer harray; upgrade harray to open it")
    if description["kind"] != kind:
        raise InputError(f"{location} is a {description['kind']} model, not a {kind} model")
    return description, arrays
