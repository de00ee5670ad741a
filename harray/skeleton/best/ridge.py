"""`best`'s linear classifier: one-versus-all least squares.

Its features are dense, and LIBLINEAR would hold them at 16 bytes each. Here few clips are solved
exactly, as a matrix of clips by clips, and many by conjugate gradients.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg

from harray.errors import InputError
from harray.skeleton.best.conjugate import ConjugateRidge, pieces
from harray.skeleton.best.model import Linear
from harray.skeleton.best.packing import unpacked
from harray.skeleton.learning.calibration import HeldOut

_MOST_SOLVED_EXACTLY = 12_000
_FEW_CLIPS = 100
_ROWS_AT_A_TIME = 512


class Clips(NamedTuple):
    features: np.ndarray  # (clips, D), packed
    classes: np.ndarray  # (clips,), from zero; each class has a clip
    folds: np.ndarray  # (clips,): which fold holds the clip out, or -1
    weights: np.ndarray  # (clips,)

    def targets(self) -> np.ndarray:
        return np.eye(self.classes.max() + 1, dtype=np.float32)[self.classes]


def _penalty(c: float) -> float:
    return 0.5 / c  # C weighs the errors, as in LIBLINEAR


def _solve(gram: np.ndarray, right: np.ndarray, c: float, weights: np.ndarray) -> np.ndarray:
    """Overwrites `gram`, of which only the upper triangle is read."""
    gram[np.diag_indices(len(gram))] += _penalty(c) / weights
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


class _Exact:
    def __init__(self, clips: Clips) -> None:
        self._all, features = clips, unpacked(clips.features)
        self._mean = _shares(self._all.weights) @ features
        self._features = np.subtract(features, self._mean, out=features)
        self._gram = self._features @ self._features.T
        self._targets = clips.targets()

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


class _Iterative:
    """With this many clips, one fold is enough to hold out."""

    def __init__(self, clips: Clips) -> None:
        self._all, self._targets = clips, clips.targets()
        self._ridge = ConjugateRidge(clips.features, clips.weights)
        self._latest: Linear | None = None  # the next fit starts from it

    def held_out(self, c: float) -> HeldOut:
        held = self._all.folds == 0
        weights = np.where(held, 0, self._all.weights)
        self._latest = self._ridge.fit(self._targets, weights, _penalty(c))
        linear = _evened(self._latest, self._targets[~held].sum(axis=0))
        rows = np.flatnonzero(held)
        blocks = (self._all.features[some] for some in pieces(rows, _ROWS_AT_A_TIME))
        scores = [linear.scores(unpacked(block)) for block in blocks]
        return HeldOut(np.concatenate(scores), self._all.classes[rows], rows)

    def fit(self, c: float) -> Linear:
        linear = self._ridge.fit(self._targets, self._all.weights, _penalty(c), self._latest)
        return _evened(linear, self._targets.sum(axis=0))


def _problem(clips: Clips) -> _Exact | _Iterative:
    return _Exact(clips) if len(clips.classes) <= _MOST_SOLVED_EXACTLY else _Iterative(clips)


def fit_ridge(clips: Clips, c: float) -> tuple[Linear, HeldOut]:
    """The fit on all clips, and held-out scores to calibrate it by."""
    problem = _problem(clips)
    held_out = problem.held_out(c)
    return problem.fit(c), held_out


def validate_ridge(clips: Clips, choices: Sequence[float]) -> list[HeldOut]:
    """Held-out scores for each of several values of C."""
    problem = _problem(clips)
    return [problem.held_out(c) for c in choices]
