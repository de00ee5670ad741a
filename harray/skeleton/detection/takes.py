"""What a detector trains on: takes of one person, with a class or none at each frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harray.skeleton.clip import Clip
from harray.skeleton.detection.features import StepFeatures
from harray.skeleton.detection.person import at_times
from harray.skeleton.preparation.bystanders import main_actor
from harray.skeleton.preparation.conventions import Conventions
from harray.skeleton.tracking import FORGOTTEN_AFTER

ClassSpans = Sequence[tuple[int, int, int]]  # start, end and class

_TRIMMED = 0.9  # of a recording, if its one span covers so much
_CLIPS_A_TAKE, _FEWEST_STITCHED = 6, 2000
_JITTER = 0.03  # at most, in bone lengths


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


def with_pauses(
    takes: Sequence[Take], features: StepFeatures, random: np.random.Generator
) -> list[Take]:
    """Trimmed clips show nothing of what is no action, so they are joined by made-up pauses."""

    def is_trimmed(take: Take) -> bool:
        lengths = [end - start for start, end, _ in take.spans]
        return len(lengths) == 1 and lengths[0] >= _TRIMMED * len(take.joints)

    clips = [_centred(take, features) for take in takes if is_trimmed(take)]
    kept = [take for take in takes if not is_trimmed(take)]
    if not clips:
        return kept
    rests = np.array([take.joints[end] for take in clips for end in (0, -1)])
    rests -= rests.mean(axis=1, keepdims=True)
    rounds = -(-_FEWEST_STITCHED // len(clips))
    order = np.concatenate([random.permutation(len(clips)) for _ in range(rounds)])
    groups = np.array_split(order, -(-len(order) // _CLIPS_A_TAKE))
    return kept + [_stitched([clips[i] for i in group], rests, random) for group in groups]


def _centred(take: Take, features: StepFeatures) -> Take:
    joints = take.joints - take.joints[0].mean(axis=0)
    return take._replace(joints=joints / np.float32(features.size(take.joints) + 1e-12))


def _stitched(clips: Sequence[Take], rests: np.ndarray, random: np.random.Generator) -> Take:
    """A pause drifts through blends of the poses in which clips begin and end."""
    usual, typical = rests.mean(axis=0), float(np.median([len(clip.joints) for clip in clips]))
    parts, spans, frames = [usual[None]], [], 1
    may_stay = True
    for clip in (*clips, None):
        last = parts[-1][-1]
        place, joints = last.mean(axis=0), clip.joints if clip else usual[None]
        ends = np.array([last - place, joints[0], *rests[random.integers(len(rests), size=2)]])
        blends = np.tensordot(random.dirichlet(np.ones(4), random.integers(3)), ends, 1)
        # A pose may be held in a pause unless holding it is the action.
        moves = (
            np.abs(joints - joints[0]).mean(axis=(1, 2)).max()
            > np.abs(joints[0] - usual).mean() / 2
        )
        way = np.array([ends[0], *blends, ends[1]])
        repeats = random.integers(1, 3, len(way))
        repeats[[0, -1]] = np.where([may_stay, moves], repeats[[0, -1]], 1)
        way = way.repeat(repeats, axis=0) + place
        steps = np.cumsum([0, *np.maximum(typical * random.lognormal(-1.2, 0.7, len(way) - 1), 2)])
        pause = at_times(way, np.interp(np.arange(steps[-1]), steps, np.arange(len(way))))
        pause += random.normal(0, _JITTER * random.random() ** 2, pause.shape) * rests.any(
            axis=(0, 1)
        )
        parts += [pause, joints + place]
        frames += len(pause)
        spans += [(a + frames, b + frames, c) for a, b, c in (clip.spans if clip else ())]
        frames, may_stay = frames + len(joints), moves
    return Take(np.concatenate(parts, dtype=np.float32), spans)
