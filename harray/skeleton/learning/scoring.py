"""Accuracy and confusion on NTU clips."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from harray.skeleton.datasets.ntu_classes import class_name


def score(scores: np.ndarray, trained: Sequence[int], truth: Sequence[int]) -> dict[str, Any]:
    """From `scores` (clips, trained classes) and each clip's action.

    A clip of a class that was never trained counts as wrong.
    """
    actions = np.union1d(trained, truth).astype(int)
    predicted = np.asarray(trained)[scores.argmax(axis=1)]
    confusion = np.zeros((len(actions), len(actions)), np.int64)
    np.add.at(confusion, (np.searchsorted(actions, truth), np.searchsorted(actions, predicted)), 1)
    return {
        "accuracy": float(np.trace(confusion) / len(truth)) if len(truth) else None,
        "test_clips": len(truth),
        "classes": [class_name(action) for action in actions],
        "confusion": confusion.tolist(),
    }
