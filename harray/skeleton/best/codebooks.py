"""Small codebooks, one for each body part and stream, and what a clip leaves in each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.skeleton.best.pooling import block_widths, pooled
from harray.skeleton.best.streams import Stream
from harray.skeleton.learning.kmeans import Points

DIMENSIONS = 14
_SAMPLE_STEPS = 12_000
_WHITENING, _WHITENING_FLOOR = 0.25, 0.05
_SHARPNESS = 7.0  # of the soft assignment, in units of the codebook's own mean error


@dataclass(frozen=True)
class PartCodebooks:
    """One stream's codebooks, for G groups of joints."""

    projection: np.ndarray  # (the stream's width, G * DIMENSIONS)
    offset: np.ndarray  # (G * DIMENSIONS,)
    centres: np.ndarray  # (G, K, DIMENSIONS)
    sharpness: np.ndarray  # (G,)

    @staticmethod
    def fit(
        stream: Stream, groups: Sequence[Sequence[int]], k: int, random: np.random.Generator
    ) -> PartCodebooks:
        values = np.concatenate([*map(_rows, stream)]).T
        values = values[random.permutation(len(values))[:_SAMPLE_STEPS]].astype(np.float64)
        mean = values.mean(axis=0)
        values -= mean
        joint = np.concatenate([np.repeat(np.arange(len(m)), m.shape[1]) for m in stream])
        measure = np.repeat(np.arange(len(stream)), [len(_rows(m)) for m in stream])
        projection = np.zeros((len(mean), len(groups), DIMENSIONS))
        centres, errors = [], []
        for index, group in enumerate(groups):
            used = np.isin(joint, group)
            projection[used, index] = _whitening(values[:, used], measure[used])
            points = (values @ projection[:, index]).astype(np.float32)
            centres.append(Points(points).centres(k, random))
            errors.append(np.min([np.square(points - c).sum(1) for c in centres[-1]], 0).mean())
        joined = projection.reshape(len(mean), -1)
        sharpness = _SHARPNESS / np.maximum(errors, 0.02)
        arrays = (joined, -mean @ joined, np.stack(centres), sharpness)
        return PartCodebooks(*(array.astype(np.float32) for array in arrays))

    def arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _by_group(self) -> list[tuple[np.ndarray | slice, np.ndarray]]:
        """The values that each group uses, and its projection of those."""
        found: list[tuple[np.ndarray | slice, np.ndarray]] = []
        for matrix in np.split(self.projection, len(self.centres), axis=1):
            used = matrix.any(axis=1)
            found.append((slice(None) if used.all() else np.flatnonzero(used), matrix[used].T))
        return found

    def assign(self, stream: Stream) -> tuple[np.ndarray, np.ndarray]:
        """The points (G, DIMENSIONS, clips, steps), and each key pose's share (G, K, ...)."""
        clips, steps = stream[0].shape[2:]
        values = np.concatenate([*map(_rows, stream)])
        points = np.stack([matrix @ values[used] for used, matrix in self._by_group])
        points += self.offset.reshape(-1, DIMENSIONS, 1)
        sharpened = self.sharpness[:, None, None] * self.centres
        shares = 2 * sharpened @ points
        shares -= (sharpened * self.centres).sum(axis=2, keepdims=True)
        shares -= shares.max(axis=1, keepdims=True)
        np.exp(np.maximum(shares, -20, out=shares), out=shares)
        shares /= shares.sum(axis=1, keepdims=True)
        shape = len(points), -1, clips, steps
        return points.reshape(shape), shares.reshape(shape)

    def blocks(self, levels: int) -> dict[str, int]:
        """The name and the width of what `encode` gives for each group."""
        return block_widths(self.centres.shape[1], DIMENSIONS, levels)

    def encode(self, stream: Stream, levels: int) -> np.ndarray:
        """(clips, features)."""
        return pooled(*self.assign(stream), self.centres, levels)


def _rows(measure: np.ndarray) -> np.ndarray:
    """A row for each value of each joint, and a column for each step of each clip."""
    joints, values = measure.shape[:2]
    return measure.reshape(joints * values, -1)


def _whitening(values: np.ndarray, measure: np.ndarray) -> np.ndarray:
    """(columns, DIMENSIONS): measures weigh alike, and the main components are partly evened."""
    covariance = values.T @ values / len(values)
    scale = 1 / np.sqrt(np.bincount(measure, np.diag(covariance))[measure] + 1e-6)
    variances, components = np.linalg.eigh(covariance * scale * scale[:, None])
    variances, components = (
        variances[::-1][:DIMENSIONS].clip(0),
        components[:, ::-1][:, :DIMENSIONS],
    )
    # An eigenvector's sign is arbitrary; fixing it keeps models alike across machines.
    # The weights are uneven, since many of these vectors add up to zero.
    components = components * np.sign(np.cos(np.arange(len(components))) @ components + 1e-9)
    gains = (variances + _WHITENING_FLOOR * variances.mean() + 1e-6) ** -_WHITENING
    gains /= np.sqrt(max((variances * gains**2).sum(), 1.0))
    return np.pad(scale[:, None] * components * gains, ((0, 0), (0, DIMENSIONS - len(gains))))
