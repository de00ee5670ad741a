"""NTU's clip names, and what they say."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.ntu_classes import class_name

NAME_PATTERN = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R(\d{3})A(\d{3})", re.IGNORECASE | re.ASCII)
_MAX_LIST_BYTES = 64 << 20


class ClipName(NamedTuple):
    setup: int
    camera: int
    subject: int
    replication: int
    action: int

    @staticmethod
    def parse(name: str) -> ClipName:
        return ClipName(*(int(name[start : start + 3]) for start in range(1, 20, 4)))

    def __str__(self) -> str:
        return "S{:03}C{:03}P{:03}R{:03}A{:03}".format(*self)

    @property
    def in_ntu60(self) -> bool:
        return self.setup <= 17 and self.action <= 60


def describe(names: Sequence[str]) -> pa.Table:
    """What NTU's names say of their clips, as a data set's columns."""
    parsed = [ClipName.parse(name) for name in names]
    numbers = {field: [getattr(clip, field) for clip in parsed] for field in ClipName._fields}
    return pa.table(
        {
            "name": list(names),
            "label": [class_name(clip.action) for clip in parsed],
            "group": [f"P{clip.subject:03}" for clip in parsed],
            "split": pa.nulls(len(names), pa.string()),  # it depends on the protocol
            "layout": ["kinect2"] * len(names),
            **{field: pa.array(values, pa.int16()) for field, values in numbers.items()},
        }
    )


def read_exclusions(where: Where) -> set[str]:
    """The clip names in a list, such as the official one of clips with missing skeletons."""
    location = Location.of(where)
    text = location.read_bytes(_MAX_LIST_BYTES).decode(errors="replace")
    names = {found[0].upper() for found in NAME_PATTERN.finditer(text)}
    if not names:
        raise InputError(f"{location} names no clip; give UTF-8 text like S001C002P005R002A008")
    return names
