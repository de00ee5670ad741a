"""Ridge regression for many clips, by block conjugate gradients (Ji and Li, 2017).

A step is one pass over the features. Some twenty cost a third of what their Gram matrix would.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg

from harray.runtime.compiled.threads import map_on_blas_threads
from harray.skeleton.best.model import Linear
from harray.skeleton.best.packing import STEP, unpacked

_TOLERANCE, _MAX_STEPS = 0.03, 300  # of each class's residual, relative to that of no fit at all
_SAMPLE_CLIPS = 4096
_FLOOR = 0.5  # of the mean eigenvalue; the sample says little of directions below that
_ROWS_A_PRODUCT, _ROWS_A_THREAD = 128, 2048

Operator = Callable[[np.ndarray], np.ndarray]  # of (features, columns)


class ConjugateRidge:
    """For packed `features`. Each fit weighs the clips anew; a weight of zero leaves one out."""

    def __init__(self, features: np.ndarray, weights: np.ndarray) -> None:
        self._features = features
        rows = np.sort(np.random.default_rng(0).permutation(len(features))[:_SAMPLE_CLIPS])
        self._sample = unpacked(features[rows])
        self._sample -= np.average(self._sample, axis=0, weights=weights[rows].astype(np.float32))
        self._sample *= np.sqrt(weights[rows] / weights[rows].sum(), dtype=np.float32)[:, None]
        self._sample_gram = self._sample @ self._sample.T

    def fit(
        self, targets: np.ndarray, weights: np.ndarray, penalty: float, start: Linear | None = None
    ) -> Linear:
        rows, shares = np.flatnonzero(weights), (weights / weights.sum()).astype(np.float32)
        penalty, prior = float(penalty / weights.sum()), shares @ targets
        columns = shares[:, None] * np.column_stack([np.ones_like(shares), targets - prior])
        sums = self._summed(rows, lambda _, some: columns[some])
        mean, right = sums[:, 0].copy(), sums[:, 1:]

        def covariance(vectors: np.ndarray) -> np.ndarray:
            offset, scaled = mean @ vectors, STEP * vectors.T
            product = self._summed(
                rows, lambda block, some: shares[some, None] * ((scaled @ block.T).T - offset)
            )
            return product + penalty * vectors

        found = _solve(covariance, self._rough_inverse(penalty), right, start and start.weights)
        return Linear(found, prior - mean @ found)

    def _summed(
        self, rows: np.ndarray, columns_of: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """The transposed features of `rows`, times the columns that each block of them gives."""

        def share(own: np.ndarray) -> np.ndarray:
            total = 0
            for some in pieces(own, _ROWS_A_PRODUCT):
                block = self._features[some].astype(np.float32)  # in steps, which spares a pass
                total += columns_of(block, some).T @ block
            return STEP * np.transpose(total)

        return np.asarray(sum(map_on_blas_threads(share, pieces(rows, _ROWS_A_THREAD))))

    def _rough_inverse(self, penalty: float) -> Operator:
        """Of the covariance, up to a factor: that of the sample's, by Woodbury's identity."""
        gram, sample = self._sample_gram.copy(), self._sample
        gram[np.diag_indices(len(gram))] += penalty + _FLOOR * gram.trace() / sample.shape[1]
        factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
        solve = partial(linalg.cho_solve, factor, check_finite=False)
        return lambda vectors: vectors - sample.T @ solve(sample @ vectors)


def pieces(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _solve(
    matrix: Operator, rough_inverse: Operator, right: np.ndarray, start: np.ndarray | None
) -> np.ndarray:
    """The classes share their search directions, so each gains from those of the others."""
    enough = _TOLERANCE**2 * (right * rough_inverse(right)).sum(axis=0)
    found = np.zeros_like(right) if start is None else start.copy()
    residual = right.copy() if start is None else right - matrix(start)
    directions = rough_inverse(residual)
    for _ in range(_MAX_STEPS):
        directions = linalg.qr(directions, mode="economic", check_finite=False)[0]
        images = matrix(directions)
        inverse = linalg.pinvh(directions.T @ images)
        step = inverse @ (directions.T @ residual)
        found += directions @ step
        residual -= images @ step
        descent = rough_inverse(residual)
        if ((residual * descent).sum(axis=0) <= enough).all():
            break
        directions = descent - directions @ (inverse @ (images.T @ descent))
    return found
