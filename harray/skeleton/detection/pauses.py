"""Trimmed clips show nothing of what is no action, so they are joined by made-up pauses.

A pause drifts through blends of the clips' poses, wanders and sways, and may hold a faint trace of
some action.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from harray.skeleton.detection.features import StepFeatures
from harray.skeleton.detection.person import at_times
from harray.skeleton.detection.takes import Take

_TRIMMED = 0.9  # of a recording, if its one span covers so much
_CLIPS_A_TAKE, _FEWEST_STITCHED = 6, 1500
_JITTER = 0.03  # at most, in bone lengths
_MOST_BLENDS, _FROM_MID_CLIP = 4, 0.8
_SWAY, _FAINT = 0.3, 0.7  # at most: in radians, and as a share of an action


def is_trimmed(take: Take) -> bool:
    lengths = [end - start for start, end, _ in take.spans]
    return len(lengths) == 1 and lengths[0] >= _TRIMMED * len(take.joints)


def with_pauses(
    takes: Sequence[Take], features: StepFeatures, random: np.random.Generator
) -> list[Take]:
    clips = [_centred(take, features) for take in takes if is_trimmed(take)]
    kept = [take for take in takes if not is_trimmed(take)]
    if not clips:
        return kept
    pauses, rounds = _Pauses(clips, random), -(-_FEWEST_STITCHED // len(clips))
    order = np.concatenate([random.permutation(len(clips)) for _ in range(rounds)])
    groups = np.array_split(order, -(-len(order) // _CLIPS_A_TAKE))
    return kept + [pauses.stitched([clips[index] for index in group]) for group in groups]


def _centred(take: Take, features: StepFeatures) -> Take:
    joints = take.joints - take.joints[0].mean(axis=0)
    return take._replace(joints=joints / np.float32(features.size(take.joints) + 1e-12))


def _about_centre(joints: np.ndarray) -> np.ndarray:
    return joints - joints.mean(axis=-2, keepdims=True)


class _Pauses:
    def __init__(self, clips: Sequence[Take], random: np.random.Generator) -> None:
        self._clips, self._random = [clip.joints for clip in clips], random
        self._rest = _about_centre(np.array([c[[0, -1]] for c in self._clips])).mean(axis=(0, 1))
        self._length = float(np.median([len(clip) for clip in self._clips]))
        travels = [np.ptp(clip.mean(axis=1), axis=0) for clip in self._clips]
        self._travel = np.median(travels, axis=0)  # along each axis
        self._depth = self._rest.any(axis=0)

    def stitched(self, clips: Sequence[Take]) -> Take:
        parts, spans, frames, may_stay = [self._rest[None]], [], 1, True
        for joints, own in (*clips, Take(self._rest[None], [])):
            # A pose may be held in a pause unless holding it is the action.
            moves = np.abs(joints - joints[0]).mean(axis=(1, 2)).max()
            holds = may_stay, bool(2 * moves >= np.abs(joints[0] - self._rest).mean())
            pause = self._between(_about_centre(parts[-1][-1]), joints[0], holds)
            pause += parts[-1][-1].mean(axis=0)
            parts += [pause, joints + pause[-1].mean(axis=0)]
            frames += len(pause)
            spans += [(start + frames, end + frames, action) for start, end, action in own]
            frames, may_stay = frames + len(joints), holds[1]
        return Take(np.concatenate(parts, dtype=np.float32), spans)

    def _any_clip(self) -> np.ndarray:
        return self._clips[self._random.integers(len(self._clips))]

    def _blend(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        random, poses = self._random, [first, last]
        for clip in (self._any_clip() for _ in range(3)):
            frame = (
                random.integers(len(clip))
                if random.random() < _FROM_MID_CLIP
                else -random.integers(2)
            )
            poses.append(_about_centre(clip[frame]))
        return np.tensordot(random.dirichlet(np.ones(len(poses))), poses, 1)

    def _between(self, first: np.ndarray, last: np.ndarray, holds: tuple[bool, bool]) -> np.ndarray:
        random = self._random
        blends = [self._blend(first, last) for _ in range(random.integers(_MOST_BLENDS + 1))]
        repeats = random.integers(1, 3, len(blends) + 2)
        repeats[[0, -1]] = np.where(holds, repeats[[0, -1]], 1)
        way = np.array([first, *blends, last]).repeat(repeats, axis=0)
        stays = np.maximum(self._length * random.lognormal(-1.0, 0.7, len(way) - 1), 2)
        marks = np.cumsum([0, *stays])
        places = np.interp(np.arange(marks[-1]), marks, np.arange(len(way)))
        pause, frames = at_times(way, places), len(places)
        fade = np.minimum(np.minimum(places, len(way) - 1 - places), 1)[:, None]
        if random.random() < 0.5:
            trace = self._any_clip()
            times = np.arange(frames) * random.lognormal(-0.3, 0.5) - random.uniform(0, frames / 2)
            pause += _FAINT * random.random() * fade[..., None] * at_times(trace - trace[0], times)
        if random.random() < 0.7:
            about = np.ones(3) if self._depth[2] else np.array([0, 0, 1])
            sway = self._smooth_noise(frames) * fade * about * _SWAY * random.random()
            pause = pause @ Rotation.from_rotvec(sway).as_matrix().astype(np.float32)
            pause += (self._smooth_noise(frames) * self._travel * random.random())[:, None]
        jitter = random.normal(0, _JITTER * random.random() ** 2, pause.shape)
        return pause + jitter * self._depth

    def _smooth_noise(self, frames: int) -> np.ndarray:
        """(frames, 3), from zero on."""
        times = np.arange(frames)[:, None, None] / self._length
        rates, phases = self._random.lognormal(0.7, 0.7, (3, 3)), self._random.uniform(0, 7, (3, 3))
        return (np.sin(times * rates + phases) - np.sin(phases)).sum(axis=2) / 1.5
