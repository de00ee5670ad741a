"""Which way is up in the training clips, and which hand their axes have.

Both are told from the body alone: the heights of its joints, and which of them lie in front.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harray.skeleton.best.view import lengths, spine_direction, unit
from harray.skeleton.layouts.layout import Layout

_DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3)]).astype(np.float32)
_DIRECTION_NAMES = ("+x", "+y", "+z", "-x", "-y", "-z")
_MOMENTS, _MOST_EXAMPLES = 3, 400
_UPRIGHT, _MUCH_NEARER, _FEWEST_VOTES = 0.75, 0.55, 3
_FEWEST_TO_TELL, _AGREEMENT, _CLEAR, _OTHER_HAND = 20, 0.9, 0.3, -0.45


class Turn(NamedTuple):
    matrix: np.ndarray  # joints @ matrix are in the training clips' axes
    note: str


def postures(outlines: np.ndarray) -> np.ndarray:
    """(clips, moments, joints, 3), centred and of size one, from (clips, steps, joints, 3)."""
    poses = outlines.reshape(len(outlines), _MOMENTS, -1, *outlines.shape[2:]).mean(axis=2)
    poses -= poses.mean(axis=2, keepdims=True)
    return poses / (lengths(poses).mean(axis=(1, 2), keepdims=True) + np.float32(1e-12))


@dataclass(frozen=True)
class Axes:
    up: np.ndarray  # (3,): one of the sensor's axes
    across: np.ndarray  # (3,): where the left shoulder mostly lies
    heights: np.ndarray  # (examples, moments * joints)
    front: np.ndarray  # (joints,): weights on how far forward each is; zeros if they cannot tell
    limits: np.ndarray  # usual and great distance to an example; front's score for the other hand

    @staticmethod
    def fit(poses: np.ndarray, classes: np.ndarray, layout: Layout) -> Axes:
        spines = spine_direction(poses, layout)
        up = _DIRECTIONS[(_DIRECTIONS @ spines.sum(axis=0)).argmax()]
        # Training clips that are upside down for their class are no examples, and will be turned.
        upright, inverted = (np.bincount(classes, s * spines @ up > _UPRIGHT) for s in (1, -1))
        is_upright = (upright > 0.5 * np.bincount(classes)) & (upright > 1.5 * inverted)
        poses = poses[~(is_upright[classes] & (spines @ up < -_UPRIGHT))]
        heights = (poses @ up).reshape(len(poses), -1)[:: -(-len(poses) // _MOST_EXAMPLES)]
        others = _distances(heights, heights) + 1e3 * np.eye(len(heights))
        usual, great = np.quantile(others.min(axis=1), [0.5, 0.99])
        front, limit = _front_weights(_forward(poses, layout))
        across = _across(poses, layout).mean(axis=(0, 1))
        return Axes(up, across, heights, front, np.array([usual, great, limit], np.float32))

    def strangeness(self, poses: np.ndarray) -> np.ndarray:
        """(clips,): the distance to the nearest example, in units of a great one."""
        return self._nearest(poses, self.up) / max(self.limits[1], 1e-6)

    def _nearest(self, poses: np.ndarray, up: np.ndarray) -> np.ndarray:
        return _distances((poses @ up).reshape(len(poses), -1), self.heights).min(axis=1)

    def turns(self, poses: np.ndarray, layout: Layout, wary: bool = False) -> dict[int, Turn]:
        """For those clips that need one. A turn that will hold for a whole recording is `wary`:
        someone may begin it lying down, so another axis is only pointed out."""
        ups = np.tile(self.up, (len(poses), 1))
        doubtful = np.flatnonzero(spine_direction(poses, layout) @ self.up < _UPRIGHT)
        if len(doubtful):
            own = self._nearest(poses[doubtful], self.up)
            tried = np.array([self._nearest(poses[doubtful], up) for up in _DIRECTIONS])
            if not poses[..., 2].any():
                tried[2::3] = np.inf
            # An axis that points the other way is far commoner than another axis.
            tried[_DIRECTIONS @ self.up == 0] *= 1.3
            is_reversed = _DIRECTIONS[tried.argmin(axis=0)] @ self.up < 0
            odd = np.where(is_reversed & (not wary), 2 * self.limits[0], 1.5 * self.limits[1])
            better = (tried.min(axis=0) < _MUCH_NEARER * own) & (own > odd)
            ups[doubtful[better]] = _DIRECTIONS[tried.argmin(axis=0)[better]]
            # Someone lying down may fit either way up. Where most clips agree, they decide.
            votes = np.bincount(tried.argmin(axis=0)[better], minlength=1)
            if votes.max() >= _FEWEST_VOTES and 2 * votes.max() > len(poses):
                ups[doubtful] = _DIRECTIONS[votes.argmax()]
        hands = _forward(poses, layout) @ self.front
        wanted = np.flatnonzero(
            (ups != self.up).any(axis=1) | (hands < (1 + wary) * self.limits[2])
        )
        turns = {i: self._turn(poses[i], ups[i], hands[i], layout) for i in wanted.tolist()}
        for index in np.flatnonzero(wary & (ups @ self.up == 0)).tolist():
            note = f"it is taken as it is, though at first {self._difference(ups[index])}"
            turns[index] = Turn(np.eye(3, dtype=np.float32), note)
        return turns

    def _difference(self, up: np.ndarray) -> str:
        names = (_DIRECTION_NAMES[(_DIRECTIONS @ each).argmax()] for each in (up, self.up))
        return "it had {} up, and the training clips {}".format(*names)

    def _turn(self, pose: np.ndarray, up: np.ndarray, hand: float, layout: Layout) -> Turn:
        matrix, note = np.eye(3, dtype=np.float32), "its axes were of the other hand"
        if (up != self.up).any():
            matrix, hand, note = _reflection(up - self.up), -hand, self._difference(up)
        if hand < self.limits[2]:  # mirrored so that it faces as the training clips do
            across = _across(pose, layout).mean(axis=0) @ matrix
            mirrors = [_reflection(axis) for axis in np.eye(3) if not axis @ self.up]
            matrix = matrix @ max(mirrors, key=lambda mirror: across @ mirror @ self.across)
        return Turn(matrix, f"it was turned, since {note}")


def _reflection(normal: np.ndarray) -> np.ndarray:
    return np.rint(np.eye(3) - 2 * np.outer(normal, normal) / (normal @ normal)).astype(np.float32)


def _distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1)
    return np.sqrt((squares - 2 * rows @ others.T).clip(0) / rows.shape[1])


def _across(poses: np.ndarray, layout: Layout) -> np.ndarray:
    left, right = poses[..., layout.left_shoulder, :], poses[..., layout.right_shoulder, :]
    return unit(left - right)


def _forward(poses: np.ndarray, layout: Layout) -> np.ndarray:
    """(clips, joints): how far each joint lies in front of the body. All zero in 2D."""
    spine = poses[:, :, layout.spine] - poses[:, :, layout.spine_base]
    forward = unit(np.cross(_across(poses, layout), spine))
    return np.einsum("cmjx,cmx->cj", poses, forward) / poses.shape[1]


def _front_weights(forward: np.ndarray) -> tuple[np.ndarray, float]:
    """Fisher's discriminant between the clips and their mirror images, and the score below which
    a clip is one. Training clips of both hands give weights of zero."""
    none = np.zeros(forward.shape[1], np.float32), -1.0
    if len(forward) < _FEWEST_TO_TELL or not forward.any():
        return none
    covariance = np.cov(forward.T)
    covariance += (0.1 * np.diag(covariance).mean() + 1e-6) * np.eye(len(covariance))
    weights = np.linalg.solve(covariance, forward.mean(axis=0))
    scores = forward @ weights
    if (scores > _CLEAR * np.median(scores)).mean() < _AGREEMENT or np.median(scores) < 4:
        return none
    return (weights / np.median(scores)).astype(np.float32), _OTHER_HAND
