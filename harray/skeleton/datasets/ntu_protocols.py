"""NTU's clip names, and the protocols that split clips into a training and a test side."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where

NAME_PATTERN = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R(\d{3})A(\d{3})", re.IGNORECASE | re.ASCII)
_MAX_LIST_BYTES = 64 << 20

NTU60_SUBJECTS = frozenset({1, 2, 4, 5, 8, 9, *range(13, 20), 25, 27, 28, 31, 34, 35, 38})
_NTU120_SUBJECTS = NTU60_SUBJECTS | {
    45, 46, 47, 49, 50, *range(52, 60), 70, 74, 78, *range(80, 87), 89, *range(91, 96),
    97, 98, 100, 103,
}  # fmt: skip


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


@dataclass(frozen=True)
class Protocol:
    trains: Callable[[ClipName], bool]
    tests: Callable[[ClipName], bool]
    ntu60_only: bool
    official_counts: tuple[int, int] | None = None


PROTOCOLS = {
    "xsub": Protocol(
        lambda clip: clip.subject in NTU60_SUBJECTS,
        lambda clip: clip.subject not in NTU60_SUBJECTS,
        True,
        (40_091, 16_487),
    ),
    "xview": Protocol(
        lambda clip: clip.camera in (2, 3), lambda clip: clip.camera == 1, True, (37_646, 18_932)
    ),
    "xsubview": Protocol(
        lambda clip: clip.subject in NTU60_SUBJECTS and clip.camera in (2, 3),
        lambda clip: clip.subject not in NTU60_SUBJECTS and clip.camera == 1,
        True,
    ),
    "xsub120": Protocol(
        lambda clip: clip.subject in _NTU120_SUBJECTS,
        lambda clip: clip.subject not in _NTU120_SUBJECTS,
        False,
    ),
    "xset120": Protocol(lambda clip: clip.setup % 2 == 0, lambda clip: clip.setup % 2 == 1, False),
}


@dataclass(frozen=True)
class Split:
    name: str
    train: frozenset[str]
    test: frozenset[str]
    notes: tuple[str, ...] = ()

    @cached_property
    def actions(self) -> list[int]:
        """The classes that it trains, in order."""
        return sorted({action_of(name) for name in self.train})


def action_of(name: str) -> int:
    return int(name[17:20])


def subject_of(name: str) -> int:
    return int(name[9:12])


def split(protocol: str | None, names: Sequence[str]) -> Split:
    """The two sides under `protocol`. With none, every clip trains."""
    if protocol is None:
        return _checked(Split("all", frozenset(names), frozenset()))
    if protocol not in PROTOCOLS:
        raise InputError(f"there is no protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    rules, notes = PROTOCOLS[protocol], []
    clips = {name: ClipName.parse(name) for name in names}
    if rules.ntu60_only:
        clips = {name: clip for name, clip in clips.items() if clip.in_ntu60}
        if left_out := len(names) - len(clips):
            notes.append(f"{protocol} uses NTU60's clips only, and left out {left_out:,} others")
    train = frozenset(name for name, clip in clips.items() if rules.trains(clip))
    test = frozenset(name for name, clip in clips.items() if rules.tests(clip))
    if not train or not test:
        raise InputError(
            f"{protocol} has no {'test' if train else 'training'} clip among these {len(names):,}"
            f"{' (it takes only NTU60 clips)' * bool(notes)}; add clips or choose another protocol"
        )
    if rules.official_counts not in (None, (len(train), len(test))):
        official = "{:,} and {:,}".format(*rules.official_counts or ())
        notes.append(
            f"{protocol} has {len(train):,} training and {len(test):,} test clips, "
            f"not the official {official}"
        )
    return _checked(Split(protocol, train, test, tuple(notes)))


def _checked(sides: Split) -> Split:
    if len(sides.actions) < 2:
        raise InputError(f"the training clips are all of class A{sides.actions[0]:03}; add another")
    return sides


def read_exclusions(where: Where) -> set[str]:
    """The clip names in a list, such as the official one of clips with missing skeletons."""
    location = Location.of(where)
    text = location.read_bytes(_MAX_LIST_BYTES).decode(errors="replace")
    names = {found[0].upper() for found in NAME_PATTERN.finditer(text)}
    if not names:
        raise InputError(f"{location} names no clip; give UTF-8 text like S001C002P005R002A008")
    return names
