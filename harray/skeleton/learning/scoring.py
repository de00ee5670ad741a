"""What a training gives, and how its scores compare with the truth."""

from __future__ import annotations

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from harray.results.skeleton import Confusion
from harray.skeleton.learning.examples import Examples, Split

Model = TypeVar("Model")


class Scored(NamedTuple):
    scores: np.ndarray  # (clips, trained classes)
    classes: np.ndarray  # (clips,): each one's true class, among all classes


class Fit(NamedTuple, Generic[Model]):
    model: Model
    gain: float
    scored: Scored  # the test side, or held-out training clips if there is none
    key_poses: np.ndarray  # for the report


def confusion(examples: Examples, split: Split, scored: Scored) -> Confusion:
    """A clip of a class that was never trained counts as wrong."""
    trained = examples.trained(split)
    shown = np.union1d(trained, scored.classes).astype(int)
    taken = trained[scored.scores.argmax(axis=1)]
    counts = np.zeros((len(shown), len(shown)), np.int64)
    np.add.at(counts, (np.searchsorted(shown, scored.classes), np.searchsorted(shown, taken)), 1)
    return Confusion([str(examples.labels[index]) for index in shown], counts.tolist())
