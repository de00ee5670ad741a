"""Places for joints that a clip never shows, such as legs below the picture's edge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harray.skeleton.clips.clip import Clip
from harray.skeleton.clips.hidden import filled, has_nan
from harray.skeleton.layouts.layout import Layout

_RARE = 0.05  # of the training clips
_FEWEST_WHOLE, _ROWS_A_CLIP, _RIDGE = 10, 8, 1e-2


@dataclass(frozen=True)
class Completion:
    """An unseen joint is a weighted mean of the seen ones, by least squares over the training
    poses. The weights serve for every axis, so they hold in any view and unit."""

    ignored: np.ndarray  # (joints,) bool: those that training all but never saw
    covariance: np.ndarray  # (joints, joints)

    @staticmethod
    def plain(layout: Layout, joints: int) -> Completion:
        """Knowing nothing but the bones, it puts a joint with its neighbours."""
        joined = np.full((joints, joints), 1e-3)
        for inner, outer in layout.bones:
            joined[np.ix_(np.atleast_1d(inner), np.atleast_1d(outer))] = 1
        joined = np.maximum(joined, joined.T)
        springs = np.diag(joined.sum(axis=1)) - joined
        return Completion(np.zeros(joints, bool), np.linalg.inv(springs + 1e-3 * np.eye(joints)))

    @staticmethod
    def fit(clips: Sequence[Clip], layout: Layout) -> Completion:
        plain = Completion.plain(layout, clips[0].joints.shape[1])
        seen = np.array([np.isfinite(clip.joints[..., 0]).any(axis=0) for clip in clips])
        ignored = seen.mean(axis=0) < _RARE
        plain = Completion(ignored if (~ignored).sum() > 1 else plain.ignored, plain.covariance)
        whole = [clip for clip, own in zip(clips, seen, strict=True) if (own | ignored).all()]
        if len(whole) < _FEWEST_WHOLE:
            return plain
        poses = np.concatenate(
            [plain.completed(c).joints[:: -(-len(c.frames) // _ROWS_A_CLIP)] for c in whole]
        ).astype(np.float64)
        poses -= poses.mean(axis=1, keepdims=True)
        poses /= np.sqrt(np.square(poses).sum(axis=2).mean(axis=1))[:, None, None] + 1e-12
        points = poses.transpose(0, 2, 1).reshape(-1, poses.shape[1])
        return Completion(plain.ignored, points.T @ points / len(poses))

    def completed(self, clip: Clip, look_ahead: bool = True) -> Clip:
        """With no NaN left."""
        if not self.ignored.any() and not has_nan(clip.joints):
            return clip
        joints = clip.joints.copy()
        shows_others = np.isfinite(joints[:, ~self.ignored, 0]).any(axis=1)
        joints[shows_others[:, None] & self.ignored] = np.nan
        joints = filled(clip._replace(joints=joints), look_ahead).joints
        unseen = np.isnan(joints[..., 0])
        changes = np.flatnonzero((unseen[1:] != unseen[:-1]).any(axis=1)) + 1
        patterns: dict[bytes, list[np.ndarray]] = {}
        for rows in np.split(np.arange(len(joints)), changes):
            patterns.setdefault(unseen[rows[0]].tobytes(), []).append(rows)
        for rows in map(np.concatenate, patterns.values()):
            if (lacking := unseen[rows[0]]).any():
                known = joints[rows[:, None], ~lacking]
                joints[rows[:, None], lacking] = self._weights(lacking) @ known
        return clip._replace(joints=joints)

    def _weights(self, unseen: np.ndarray) -> np.ndarray:
        """(unseen, seen); each row adds up to one."""
        count = int((~unseen).sum())
        system, right = np.ones((count + 1, count + 1)), np.ones((count + 1, int(unseen.sum())))
        system[:count, :count] = self.covariance[np.ix_(~unseen, ~unseen)] + _RIDGE * np.eye(count)
        system[count, count], right[:count] = 0, self.covariance[np.ix_(~unseen, unseen)]
        return np.linalg.solve(system, right)[:count].T.astype(np.float32)
