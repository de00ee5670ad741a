"""Small codebooks, one for each body part and stream, and what a clip leaves in each."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.skeleton.best.streams import Stream, signed_root, unit
from harray.skeleton.learning.kmeans import Points

DIMENSIONS = 14
_SAMPLE_STEPS = 12_000
_WHITENING, _WHITENING_FLOOR = 0.25, 0.05
_SHARPNESS = 7.0  # of the soft assignment, in units of the codebook's own mean error
_HISTOGRAM_WEIGHT, _SPREAD_WEIGHT = 0.3, 1.5
_SPREAD_FLOOR = 0.03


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
        values = _flat(stream).reshape(-1, sum(m.shape[2] * m.shape[3] for m in stream))
        values = values[random.permutation(len(values))[:_SAMPLE_STEPS]].astype(np.float64)
        mean = values.mean(axis=0)
        values -= mean
        joint = np.concatenate([np.repeat(np.arange(m.shape[2]), m.shape[3]) for m in stream])
        measure = np.repeat(np.arange(len(stream)), [m.shape[2] * m.shape[3] for m in stream])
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

    def assign(self, stream: Stream) -> tuple[np.ndarray, np.ndarray]:
        """The points (clips, G, steps, DIMENSIONS) and the key poses' shares of each."""
        clips, steps = stream[0].shape[:2]
        points = _flat(stream).reshape(clips * steps, -1) @ self.projection + self.offset
        points = points.reshape(clips, steps, -1, DIMENSIONS).transpose(0, 2, 1, 3).copy()
        nearness = 2 * self.centres @ points.transpose(0, 1, 3, 2)
        nearness -= np.square(self.centres).sum(axis=2)[..., None]
        nearness -= nearness.max(axis=2, keepdims=True)
        shares = np.exp(np.maximum(nearness * self.sharpness[:, None, None], -20))
        return points, shares / shares.sum(axis=2, keepdims=True)

    def blocks(self, levels: int) -> dict[str, int]:
        """The name and the width of what `encode` gives for each group."""
        k, moments = self.centres.shape[1], DIMENSIONS + 2
        return {
            "residuals": k * levels * DIMENSIONS,
            "histograms": k * levels * (levels + 1) // 2,
            "spread": moments * (moments + 1) // 2,
        }

    def encode(self, stream: Stream, levels: int) -> np.ndarray:
        """(clips, features). For each group: histograms at every level of the pyramid, residuals
        from the key poses at its finest, and the spread of the steps over the whole clip."""
        points, shares = self.assign(stream)
        clips, groups, _, steps = shares.shape
        segments = _soft_pyramid(steps, levels)
        histograms = shares @ segments.T
        finest = (shares[:, :, :, None] * segments[-levels:]).reshape(clips, groups, -1, steps)
        residuals = (finest @ points).reshape(clips, groups, -1, levels, DIMENSIONS)
        residuals -= histograms[..., -levels:, None] * self.centres[:, :, None]
        blocks = (
            unit(signed_root(residuals).reshape(clips, groups, -1)),
            unit(np.sqrt(histograms).reshape(clips, groups, -1)) * _HISTOGRAM_WEIGHT,
            unit(_spread(points)) * _SPREAD_WEIGHT,
        )
        return np.concatenate(blocks, axis=2).reshape(clips, -1)


def _flat(stream: Stream) -> np.ndarray:
    return np.concatenate([measure.reshape(*measure.shape[:2], -1) for measure in stream], axis=2)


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


def _soft_pyramid(steps: int, levels: int) -> np.ndarray:
    """(segments, steps). Level l has l segments, which overlap: people keep no strict time."""
    time = (np.arange(steps) + 0.5) / steps
    bells = [
        np.exp(-2 * (time * level - np.arange(level)[:, None] - 0.5) ** 2)
        for level in range(1, levels + 1)
    ]
    return np.concatenate([bell / bell.sum(axis=0) for bell in bells]).astype(np.float32)


def _spread(points: np.ndarray) -> np.ndarray:
    """The second moments M of the points, the time and a constant, as M (M + floor)^-1.

    That evens out their scales much as a matrix logarithm does, at a fraction of its cost.
    """
    steps, size = points.shape[2], DIMENSIONS + 2
    extended = np.empty((*points.shape[:3], size), np.float32)
    extended[..., :-2], extended[..., -2], extended[..., -1] = (
        points,
        np.linspace(-0.5, 0.5, steps),
        0.3,
    )
    identity = np.eye(size, dtype=np.float32)
    moments = extended.transpose(0, 1, 3, 2) @ extended / steps
    evened = identity - _SPREAD_FLOOR * np.linalg.inv(moments + _SPREAD_FLOOR * identity)
    rows, columns = np.triu_indices(size)
    return evened[..., rows, columns]
