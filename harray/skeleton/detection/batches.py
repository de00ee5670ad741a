"""Random stretches of the takes, each at another pace, from another side, by another body."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from harray.skeleton.detection.features import StepFeatures
from harray.skeleton.detection.network import LOOK_AHEAD
from harray.skeleton.detection.person import at_times
from harray.skeleton.detection.takes import Take

_STRETCHES, _STEPS = 16, 128
_AROUND_AN_ACTION = 0.3  # of the stretches
# Standard deviations: of logarithms for the first four, then in radians and in bone lengths.
_PACE, _CHANGE_OF_PACE, _TRAVEL, _PROPORTIONS = 0.38, 0.3, 0.45, 0.12
_VIGOUR, _TURN, _TILT, _BUILD = 0.3, 0.5, 0.35, 0.17
_JITTER, _JITTERED = 0.1, 0.5  # at most, in bone lengths; and the share of stretches


class Batch(NamedTuple):
    features: np.ndarray  # (stretches, steps, features)
    classes: np.ndarray  # (stretches, steps); zero is no action
    progress: np.ndarray  # through the action, from zero to one
    weights: np.ndarray


class Batches:
    def __init__(
        self, takes: Sequence[Take], features: StepFeatures, stride: int, up: np.ndarray, seed: int
    ) -> None:
        self._takes, self._features, self._stride = takes, features, stride
        self._random = np.random.default_rng(seed)
        self._sizes = [features.size(take.joints[::16]) for take in takes]
        self._spans = [(index, *span) for index, take in enumerate(takes) for span in take.spans]
        self._ends = np.cumsum([len(take.joints) for take in takes])
        self._depth = np.array([1, 1, any(take.joints[..., 2].any() for take in takes)], np.float32)
        self._turns = np.where(up, _TURN, _TILT) if self._depth[2] else np.array([0, 0, _TILT / 2])
        usual = np.median([end - start for _, start, end, _ in self._spans])
        self._targets = [_targets(take, float(usual)) for take in takes]

    def __next__(self) -> Batch:
        angles = self._random.normal(size=(_STRETCHES, 3)) * self._turns
        stretches = map(self._stretch, Rotation.from_rotvec(angles).as_matrix())
        return Batch(*map(np.stack, zip(*stretches, strict=True)))

    def _stretch(self, turn: np.ndarray) -> tuple[np.ndarray, ...]:
        random, steps = self._random, np.arange(_STEPS + 1)
        changes = np.interp(steps, np.linspace(0, _STEPS, 8), random.normal(0, _CHANGE_OF_PACE, 8))
        times = np.cumsum(self._stride * np.exp(random.normal(0, _PACE) + changes))
        if random.random() < _AROUND_AN_ACTION:
            index, start, end, _ = self._spans[random.integers(len(self._spans))]
            times += (
                random.uniform(start, end)
                - times[random.integers(_STEPS // 4, _STEPS - LOOK_AHEAD - 5)]
            )
        else:
            index = int(np.searchsorted(self._ends, random.integers(self._ends[-1]), "right"))
            times += random.uniform(0, len(self._takes[index].joints)) - times[_STEPS // 2]
        joints, size = at_times(self._takes[index].joints, times), self._sizes[index]
        centre = joints.mean(axis=1, keepdims=True)
        poses = joints - centre
        poses += np.float32(random.normal(0, _VIGOUR)) * (poses - poses.mean(axis=0))
        poses += (centre - centre[0]) * np.float32(random.lognormal(0, _TRAVEL))
        poses += random.standard_normal(poses.shape[1:], np.float32) * (self._depth * _BUILD * size)
        if random.random() < _JITTERED:
            jitter = self._depth * (_JITTER * size * random.random())
            poses += random.standard_normal(poses.shape, np.float32) * jitter
        view = (turn * random.lognormal(0, _PROPORTIONS, 3)).astype(np.float32)
        features = self._features((poses.reshape(-1, 3) @ view).reshape(poses.shape))
        frames = np.rint(times[1:]).astype(np.int64)
        inside = frames.clip(0, len(self._targets[index]) - 1)
        classes, progress, weights = self._targets[index][inside].T
        return features, classes.astype(np.int64), progress, weights * (frames == inside)


def _targets(take: Take, usual_length: float) -> np.ndarray:
    """(frames, 3): the class, the progress and the weight. A short action's frames weigh more."""
    targets = np.zeros((len(take.joints), 3), np.float32)
    targets[:, 2] = 1
    for start, end, action in take.spans:
        targets[start:end] = action + 1, 0, np.sqrt(usual_length / (end - start))
        targets[start:end, 1] = np.linspace(0, 1, end - start)
    return targets
