"""Holding clips out, and turning a classifier's scores into calibrated probabilities."""

from typing import NamedTuple

import numpy as np

FOLDS, FEWEST_GROUPS = 5, 3


class HeldOut(NamedTuple):
    scores: np.ndarray  # (clips, classes), each from a fit that never saw the clip
    classes: np.ndarray
    rows: np.ndarray | None = None  # their places among the training clips


def assign_folds(classes: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """The fold that holds each clip out, or -1 where its class could not do without it.

    Whole groups, such as subjects, are held out if there are at least three.
    """
    random = np.random.default_rng(seed)
    group = np.unique(groups, return_inverse=True)[1]
    if group.max() + 1 >= FEWEST_GROUPS:
        folds = random.permutation(group.max() + 1)[group] % FOLDS
    else:
        folds = np.empty(len(classes), np.int64)
        folds[np.lexsort((random.random(len(classes)), classes))] = np.arange(len(classes)) % FOLDS
    sizes = np.zeros((classes.max() + 1, FOLDS), np.int64)
    np.add.at(sizes, (classes, folds), 1)
    return np.where(sizes[classes, folds] < sizes.sum(axis=1)[classes], folds, -1)


def probabilities(scores: np.ndarray, gain: float) -> np.ndarray:
    odds = np.exp(gain * (scores - scores.max(axis=1, keepdims=True)).astype(np.float64))
    return odds / odds.sum(axis=1, keepdims=True)


def fit_gain(held_out: HeldOut) -> float:
    """The factor on the scores that makes the held-out clips likeliest (temperature scaling)."""
    scores, classes, _ = held_out
    if not len(classes):
        return 1.0
    doubt = 1 / (len(classes) + 2)  # Platt's prior: a few right answers prove no certainty
    own = scores[np.arange(len(classes)), classes].astype(np.float64)
    others = (scores.sum(axis=1) - own) / (scores.shape[1] - 1)
    wanted = ((1 - doubt) * own + doubt * others).mean()
    low, high = 1e-2, 1e3
    for _ in range(30):  # at the best gain, the expected score equals the observed one
        gain = (low * high) ** 0.5
        expected = (probabilities(scores, gain) * scores).sum(axis=1).mean()
        low, high = (gain, high) if expected < wanted else (low, gain)
    return float(gain)
