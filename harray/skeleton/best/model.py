"""A trained model of `best`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.skeleton.best.encoder import Encoder
from harray.skeleton.best.people import actors
from harray.skeleton.clips.clip import Clip
from harray.skeleton.layouts.layout import Layout


class Linear(NamedTuple):
    weights: np.ndarray  # (features, classes) float32
    intercept: np.ndarray  # (classes,) float32

    def scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.intercept


@dataclass(frozen=True)
class BestModel:
    encoder: Encoder
    linear: Linear
    method = "best"

    @property
    def layout(self) -> Layout:
        return self.encoder.layout

    def scores(self, clips: list[Clip]) -> np.ndarray:
        return self.linear.scores(self.encoder.encode(actors(clips)))

    def features(self) -> dict[str, int]:
        """The name and the width of each block of features, in order."""
        return self.encoder.features()

    def arrays(self) -> Arrays:
        return prefixed("encoder", self.encoder.arrays()) | self.linear._asdict()

    @staticmethod
    def from_arrays(arrays: Arrays, layout: Layout) -> BestModel:
        encoder = Encoder.from_arrays(under("encoder", arrays), layout)
        return BestModel(encoder, Linear(arrays["weights"], arrays["intercept"]))
