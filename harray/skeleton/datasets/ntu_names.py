"""NTU's clip names, and what they say."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.labels import Description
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


def ntu_description(name: str) -> Description:
    """It has no split, since that depends on the protocol."""
    clip = ClipName.parse(name)
    return Description(class_name(clip.action), f"P{clip.subject:03}")


def are_ntu_names(names: Iterable[str]) -> bool:
    return all(map(NAME_PATTERN.fullmatch, names))


def number_columns(names: Sequence[str]) -> dict[str, pa.Array]:
    """The numbers in NTU's names, as a data set's columns."""
    numbers = zip(*map(ClipName.parse, names), strict=True)
    return {f: pa.array(v, pa.int16()) for f, v in zip(ClipName._fields, numbers, strict=True)}


def read_exclusions(where: Where) -> set[str]:
    """The clip names in a list, such as the official one of clips with missing skeletons."""
    location = Location.of(where)
    text = location.read_bytes(_MAX_LIST_BYTES).decode(errors="replace")
    names = {found[0].upper() for found in NAME_PATTERN.finditer(text)}
    if not names:
        raise InputError(f"{location} names no clip; give UTF-8 text like S001C002P005R002A008")
    return names
