"""What a training gives."""

from typing import NamedTuple

import numpy as np


class Scored(NamedTuple):
    scores: np.ndarray  # (clips, trained classes)
    indexes: np.ndarray  # (clips,): among all clips


class Fit[Model](NamedTuple):
    model: Model
    gain: float
    held_out: Scored  # training clips, each by a fit that did not see it
    tested: Scored
    key_poses: np.ndarray  # for the report

    @property
    def scored(self) -> Scored:
        return self.tested if len(self.tested.indexes) else self.held_out
