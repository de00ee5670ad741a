"""NTU's protocols, which split clips into a training and a test side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from harray.errors import InputError
from harray.skeleton.datasets.ntu_names import ClipName
from harray.skeleton.learning.examples import Split

NTU60_SUBJECTS = frozenset({1, 2, 4, 5, 8, 9, *range(13, 20), 25, 27, 28, 31, 34, 35, 38})
_NTU120_SUBJECTS = NTU60_SUBJECTS | {
    45, 46, 47, 49, 50, *range(52, 60), 70, 74, 78, *range(80, 87), 89, *range(91, 96),
    97, 98, 100, 103,
}  # fmt: skip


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


def split(protocol: str, names: Sequence[str]) -> Split:
    if protocol not in PROTOCOLS:
        raise InputError(f"there is no protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    rules, notes = PROTOCOLS[protocol], []
    clips = [ClipName.parse(name) for name in names]
    used = np.array([clip.in_ntu60 or not rules.ntu60_only for clip in clips])
    if left_out := len(names) - used.sum():
        notes.append(f"{protocol} uses NTU60's clips only, and left out {left_out:,} others")
    train, test = (used & np.array([*map(rule, clips)]) for rule in (rules.trains, rules.tests))
    counts = int(train.sum()), int(test.sum())
    if not all(counts):
        only = " (it takes only NTU60 clips)" if left_out else ""
        raise InputError(
            f"{protocol} has no {'test' if counts[0] else 'training'} clip among these "
            f"{len(names):,}{only}; add clips or choose another protocol"
        )
    if rules.official_counts and rules.official_counts != counts:
        notes.append(
            "{} has {:,} training and {:,} test clips, not the official {:,} and {:,}".format(
                protocol, *counts, *rules.official_counts
            )
        )
    return Split(protocol, train, test, tuple(notes))
