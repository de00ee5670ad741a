"""What a training gives."""

from __future__ import annotations

from typing import Generic, NamedTuple, TypeVar

import numpy as np

Model = TypeVar("Model")


class Scored(NamedTuple):
    scores: np.ndarray  # (clips, trained classes)
    indexes: np.ndarray  # (clips,): among all clips


class Fit(NamedTuple, Generic[Model]):
    model: Model
    gain: float
    held_out: Scored  # training clips, each by a fit that did not see it
    tested: Scored
    key_poses: np.ndarray  # for the report

    @property
    def scored(self) -> Scored:
        return self.tested if len(self.tested.indexes) else self.held_out
