"""Which candidate plays next, and which is best, by a Gaussian process over their scores.

One match says little, but neighbouring settings play alike, so each match tells of many candidates.
The next is the one that may still be best, and a region that is clearly worse gets no more matches.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

_LENGTHS, _HEIGHTS = (0.2, 0.4, 0.8), (0.25, 0.5, 1, 2, 4)  # of the hills; heights in noise
_OPTIMISM, _CAUTION = 2.0, 0.5  # standard errors
_OPENING = 6  # candidates that are spread evenly before any is chosen by its scores


class Estimates(NamedTuple):
    means: np.ndarray  # (candidates,): a match's score, less the mean of all matches
    errors: np.ndarray


class Surface:
    def __init__(self, points: np.ndarray) -> None:
        """`points` is (candidates, dimensions), each from 0 to 1."""
        self._squares = cdist(points, points, "sqeuclidean") / max(1, points.shape[1] / 2)
        self._scores: dict[int, list[tuple[int, float]]] = defaultdict(list)  # by opponent
        self._playing = np.zeros(len(points))
        self.played = np.zeros(len(points), int)
        self.unplayable = np.zeros(len(points), bool)

    def next_candidate(self) -> int:
        """It counts as playing until `add` is told of it, so that cores try different ones."""
        tried = self.played + self._playing + self.unplayable > 0
        if not tried.all() and (tried.sum() < _OPENING or not self.played.any()):
            candidate = int(tried.argmin())
        else:
            means, errors = self.estimates(self._playing)
            candidate = int(np.where(self.unplayable, -np.inf, means + _OPTIMISM * errors).argmax())
        self._playing[candidate] += 1
        return candidate

    def add(self, candidate: int, opponent: int, score: float | None) -> None:
        """None if the team cannot play with these settings."""
        self._playing[candidate] = max(0, self._playing[candidate] - 1)
        if score is None:
            self.unplayable[candidate] = not self.played[candidate]
        else:
            self._scores[opponent].append((candidate, score))
            self.played[candidate] += 1

    def best(self) -> int:
        means, errors = self.estimates()
        return int(np.where(self.played > 0, means - _CAUTION * errors, -np.inf).argmax())

    def _centred(self) -> tuple[np.ndarray, np.ndarray]:
        """Each match's candidate, and its score less its opponent's mean."""
        groups = [np.array(group) for group in self._scores.values()]
        scores = np.concatenate([group[:, 1] - group[:, 1].mean() for group in groups])
        owners = np.concatenate([group[:, 0] for group in groups]).astype(int)
        # Settings that break the team count as its worst match, which keeps the search away.
        broken = np.flatnonzero(self.unplayable)
        return np.r_[owners, broken], np.r_[scores, np.full(len(broken), scores.min())]

    def estimates(self, pending: np.ndarray | None = None) -> Estimates:
        """`pending` matches have no score yet, but will lower the errors."""
        owners, scores = self._centred()
        counts = np.bincount(owners, minlength=len(self.played))
        seen = np.flatnonzero(counts)
        means = np.bincount(owners, scores, len(counts)) / np.maximum(counts, 1)
        within = float(((scores - means[owners]) ** 2).sum())

        def fitted(shape: tuple[float, float]) -> tuple[float, float, np.ndarray]:
            """Twice the negative log likelihood, the noise that is likeliest, and the weights."""
            factor = cho_factor(self._covariance(shape, seen, seen) + np.diag(1 / counts[seen]))
            weights = cho_solve(factor, means[seen])
            noise = (within + means[seen] @ weights + 1) / (len(scores) + 1)
            return (
                len(scores) * np.log(noise) + 2 * np.log(factor[0].diagonal()).sum(),
                noise,
                weights,
            )

        fits = {shape: fitted(shape) for shape in itertools.product(_LENGTHS, _HEIGHTS)}
        shape = min(fits, key=lambda shape: fits[shape][0])
        _, noise, weights = fits[shape]
        everyone, counts = np.arange(len(counts)), counts if pending is None else counts + pending
        soon = np.flatnonzero(counts)
        across = self._covariance(shape, soon, everyone)
        factor = cho_factor(across[:, soon] + np.diag(1 / counts[soon]))
        unknown = shape[1] ** 2 - (across * cho_solve(factor, across)).sum(axis=0)
        return Estimates(
            weights @ self._covariance(shape, seen, everyone), np.sqrt(noise * unknown.clip(0))
        )

    def _covariance(
        self, shape: tuple[float, float], rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """In units of one match's variance."""
        length, height = shape
        return height**2 * np.exp(-self._squares[np.ix_(rows, columns)] / (2 * length**2))
