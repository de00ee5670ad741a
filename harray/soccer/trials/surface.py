"""Which candidate plays next, and which is best, by a Gaussian process over their scores.

One match says little, but neighbouring settings play alike, so each match tells of many candidates.
The next is the one that may still be best, and a region that is clearly worse gets no more matches.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

_LENGTH, _FINE_LENGTH, _FINE_SHARE = 0.4, 0.16, 0.1  # of the surface's hills, and of its bumps
# The hills' height in units of a match's noise, and how much likelier the scores must make each.
_HEIGHTS = {0.5: 0, 1: 3, 2: 6, 4: 9, 8: 12}
_EDGE_LOSS = 0.7  # goals; until matches say otherwise, a range's middle is better than its ends
_OPTIMISM = 3.0  # standard errors


class Estimates(NamedTuple):
    means: np.ndarray  # (candidates,): a match's score, less the mean of all matches
    errors: np.ndarray


class Surface:
    def __init__(self, points: np.ndarray) -> None:
        """`points` is (candidates, dimensions), each from 0 to 1."""
        squares = cdist(points, points, "sqeuclidean") / max(1, points.shape[1] / 2)
        hills, bumps = (np.exp(-squares / (2 * each**2)) for each in (_LENGTH, _FINE_LENGTH))
        self._likeness = 1 + hills + _FINE_SHARE * bumps
        self._prior = -_EDGE_LOSS * ((2 * points - 1) ** 2).mean(axis=1)
        self._prior -= self._prior.mean()
        self._scores: dict[int, list[tuple[int, float]]] = defaultdict(list)  # by opponent
        self._playing = np.zeros(len(points))
        self.played = np.zeros(len(points), int)
        self.unplayable = np.zeros(len(points), bool)

    def next_candidate(self) -> int:
        """It counts as playing until `add` is told of it, so that cores try different ones."""
        if self.played.any():
            means, errors = self.estimates(self._playing)
            hopes = means + _OPTIMISM * errors
        else:
            hopes = -self._playing
        candidate = int(np.where(self.unplayable, -np.inf, hopes).argmax())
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
        """It may lie between those that played, unless some settings break the team."""
        is_safe = (self.played > 0) | ~self.unplayable.any()
        return int(np.where(is_safe, self.estimates().means, -np.inf).argmax())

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
        surprises = scores - self._prior[owners]
        counts = np.bincount(owners, minlength=len(self.played))
        seen = np.flatnonzero(counts)
        means = np.bincount(owners, surprises, len(counts)) / np.maximum(counts, 1)
        within = float(((surprises - means[owners]) ** 2).sum())

        def fitted(height: float) -> tuple[float, float, float, np.ndarray]:
            """Twice the negative log posterior, the height, a match's variance, and the weights."""
            factor = self._factor(height, counts)
            weights = cho_solve(factor, means[seen])
            noise = (within + means[seen] @ weights + 1) / (len(scores) + 1)
            misfit = len(scores) * np.log(noise) + 2 * np.log(factor[0].diagonal()).sum()
            return misfit + _HEIGHTS[height], height, noise, weights

        _, height, noise, weights = min(map(fitted, _HEIGHTS), key=lambda fit: fit[0])
        soon = counts if pending is None else counts + pending
        covariance = height**2 * self._likeness
        across = covariance[soon > 0]
        known = (across * cho_solve(self._factor(height, soon), across)).sum(axis=0)
        errors = np.sqrt(noise * (covariance.diagonal() - known).clip(0))
        return Estimates(self._prior + weights @ covariance[seen], errors)

    def _factor(self, height: float, counts: np.ndarray) -> tuple[np.ndarray, bool]:
        """Of the covariance of the candidates' mean scores, in units of one match's variance."""
        seen = np.flatnonzero(counts)
        return cho_factor(
            height**2 * self._likeness[np.ix_(seen, seen)] + np.diag(1 / counts[seen])
        )
