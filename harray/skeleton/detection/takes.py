"""What a detector trains on: takes of one person, with a class or none at each frame."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harray.skeleton.clips.clip import Clip
from harray.skeleton.clips.tracking import FORGOTTEN_AFTER
from harray.skeleton.detection.person import at_times
from harray.skeleton.preparation.bystanders import main_actor
from harray.skeleton.preparation.conventions import Conventions

ClassSpans = Sequence[tuple[int, int, int]]  # start, end and class


class Take(NamedTuple):
    joints: np.ndarray  # (frames, joints, 3), none hidden
    spans: ClassSpans


def takes_of(clip: Clip, spans: ClassSpans, conventions: Conventions) -> Iterator[Take]:
    """The spans are taken to be the main actor's. A long absence ends a take."""
    clip = conventions.completion.completed(conventions.in_dimensions(clip), look_ahead=False)
    clip = main_actor(conventions.without_bystanders(clip))
    frames, rows = np.unique(clip.frames, return_index=True)
    returns = np.flatnonzero(np.diff(frames) > FORGOTTEN_AFTER) + 1
    for own, places in zip(np.split(frames, returns), np.split(rows, returns), strict=True):
        first, count = int(own[0]), int(own[-1] - own[0] + 1)
        between = np.interp(np.arange(count) + first, own, np.arange(len(own)))
        inside = [(max(a - first, 0), min(b - first, count), c) for a, b, c in spans]
        yield Take(at_times(clip.joints[places], between), [s for s in inside if s[0] < s[1]])
