"""`best`'s linear classifier: one-versus-all least squares, solved exactly.

Its features are dense, and LIBLINEAR would hold them at 16 bytes each. Here many clips stream
through a matrix of features by features, and few are solved as a matrix of clips by clips.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from harray.errors import InputError
from harray.skeleton.best.model import Linear
from harray.skeleton.learning.calibration import HeldOut

MAX_CLIPS_IN_MEMORY = 12_000
_FEW_CLIPS = 100
_ROWS_AT_A_TIME, _BATCHES_AT_A_TIME = 2048, 32


class Batch(NamedTuple):
    features: np.ndarray  # (clips, D)
    classes: np.ndarray  # (clips,), from zero
    folds: np.ndarray  # (clips,): which fold holds the clip out, or -1
    weights: np.ndarray  # (clips,)


def _solve(gram: np.ndarray, right: np.ndarray, c: float, weights: Any = 1) -> np.ndarray:
    """Overwrites `gram`, of which only the upper triangle is read."""
    gram[np.diag_indices(len(gram))] += 0.5 / c / weights  # C weighs the errors, as in LIBLINEAR
    try:
        factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
    except linalg.LinAlgError as error:
        raise InputError(f"C = {c:g} is too large for these clips; choose a smaller C") from error
    return linalg.cho_solve(factor, right, check_finite=False).astype(np.float32)


def class_factors(sizes: np.ndarray) -> np.ndarray:
    """For each class's score. Least squares shrinks that of a class with few clips, which would
    then seldom win. Classes of equal size, and large ones, are left as they are."""
    factors = np.sqrt(1 + _FEW_CLIPS / np.maximum(sizes, 1))
    return (factors / factors.min()).astype(np.float32)


def _evened(linear: Linear, sizes: np.ndarray) -> Linear:
    factors = class_factors(sizes)
    return Linear(linear.weights * factors, linear.intercept * factors)


def _targets(classes: np.ndarray, count: int) -> np.ndarray:
    return (classes[:, None] == np.arange(count)).astype(np.float32)


class _InMemory:
    def __init__(self, batches: Iterable[Batch], classes: int) -> None:
        self._all = Batch(*(np.concatenate(column) for column in zip(*batches, strict=True)))
        features = self._all.features.astype(np.float32, copy=False)
        self._mean = _shares(self._all.weights) @ features
        self._features = np.subtract(features, self._mean, out=features)
        self._gram = self._features @ self._features.T
        self._targets = _targets(self._all.classes, classes)

    def held_out(self, c: float) -> HeldOut:
        folds = self._all.folds
        scores = np.zeros_like(self._targets)
        for fold in np.unique(folds[folds >= 0]):
            rest, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            weights, targets = self._all.weights[rest], self._targets[rest]
            shares = _shares(weights)
            inner, cross = self._gram[np.ix_(rest, rest)], self._gram[np.ix_(held, rest)]
            prior, means = shares @ targets, shares @ inner  # centre on the rest's own mean
            for block in (cross, inner):
                block -= (block @ shares)[:, None] + (means - means @ shares)
            scores[held] = cross @ _solve(inner.T, targets - prior, c, weights) + prior
            scores[held] *= class_factors(targets.sum(axis=0))
        rows = np.flatnonzero(folds >= 0)
        return HeldOut(scores[rows], self._all.classes[rows], rows)

    def fit(self, c: float) -> Linear:
        prior = _shares(self._all.weights) @ self._targets
        dual = _solve(self._gram.T, self._targets - prior, c, self._all.weights)
        weights = self._features.T @ dual
        return _evened(Linear(weights, prior - self._mean @ weights), self._targets.sum(axis=0))


def _shares(weights: np.ndarray) -> np.ndarray:
    return (weights / weights.sum()).astype(np.float32)


class _Streamed:
    """With this many clips, one fold is enough to hold out."""

    def __init__(self, batches: Iterable[Batch], classes: int) -> None:
        self._classes, self._total = classes, 0.0
        self._held: list[Batch] = []
        waiting: list[Batch] = []
        masks = []
        for batch in batches:
            masks.append(held := batch.folds == 0)
            self._held.append(Batch(*(column[held] for column in batch)))
            waiting.append(Batch(*(column[~held] for column in batch)))
            if sum(len(part.classes) for part in waiting) >= _ROWS_AT_A_TIME:
                self._add(waiting)
        self._add(waiting)
        self._held_rows = np.flatnonzero(np.concatenate(masks))

    def _add(self, batches: list[Batch]) -> None:
        """Take the batches into the sums, and empty the list."""
        if not sum(len(batch.classes) for batch in batches):
            return
        features = np.concatenate([batch.features for batch in batches], dtype=np.float32)
        targets = _targets(np.concatenate([batch.classes for batch in batches]), self._classes)
        weights = np.concatenate([batch.weights for batch in batches])
        batches.clear()
        if not self._total:
            width = features.shape[1]
            self._shift = features.mean(axis=0)  # near the mean, so float32 sums stay exact enough
            self._gram = np.zeros((width, width), np.float32, order="F")
            self._cross = np.zeros((width, self._classes))
            self._sizes, self._class_weights = np.zeros((2, self._classes))
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        features -= self._shift
        features *= roots
        linalg.blas.ssyrk(1.0, features.T, beta=1.0, c=self._gram, overwrite_c=True)
        self._cross += features.T @ (targets * roots)
        self._sizes += targets.sum(axis=0)
        self._class_weights += weights @ targets
        self._total += weights.sum()

    def _solved(self, gram: np.ndarray, c: float) -> Linear:
        summed = self._cross.sum(axis=1)
        mean, prior = summed / self._total, self._class_weights / self._total
        linalg.blas.ssyr(-float(self._total), mean.astype(np.float32), a=gram, overwrite_a=True)
        right = (self._cross - np.outer(summed, prior)).astype(np.float32)
        weights = _solve(gram, right, c)
        intercept = (prior - (mean + self._shift) @ weights).astype(np.float32)
        return _evened(Linear(weights, intercept), self._sizes)

    def held_out(self, c: float) -> HeldOut:
        linear = self._solved(self._gram.copy(order="F"), c)
        scores = [linear.scores(batch.features.astype(np.float32)) for batch in self._held]
        classes = np.concatenate([batch.classes for batch in self._held])
        return HeldOut(np.concatenate(scores), classes, self._held_rows)

    def fit(self, c: float) -> Linear:
        for start in range(0, len(self._held), _BATCHES_AT_A_TIME):
            self._add(self._held[start : start + _BATCHES_AT_A_TIME])
        return self._solved(self._gram, c)


def _problem(batches: Iterable[Batch], clips: int, classes: int) -> _InMemory | _Streamed:
    return (_InMemory if clips <= MAX_CLIPS_IN_MEMORY else _Streamed)(batches, classes)


def fit_ridge(
    batches: Iterable[Batch], clips: int, classes: int, c: float
) -> tuple[Linear, HeldOut]:
    """The fit on all clips, and held-out scores to calibrate it by."""
    problem = _problem(batches, clips, classes)
    held_out = problem.held_out(c)
    return problem.fit(c), held_out


def validate_ridge(
    batches: Iterable[Batch], clips: int, classes: int, choices: Sequence[float]
) -> list[HeldOut]:
    """Held-out scores for each of several values of C."""
    problem = _problem(batches, clips, classes)
    return [problem.held_out(c) for c in choices]
