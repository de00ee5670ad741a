"""A trained model of the paper's method."""

from dataclasses import dataclass

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.skeleton.clips.clip import Clip
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures
from harray.skeleton.paper.pyramid import pyramids


@dataclass(frozen=True)
class PaperModel:
    layout: Layout
    key_poses: KeyPoses
    weights: np.ndarray  # (features, classes)
    method = "paper"

    @property
    def _levels(self) -> int:
        return (len(self.weights) // len(self.key_poses.centres)).bit_length()

    def scores(self, clips: list[Clip]) -> np.ndarray:
        batch = PostureBatch([postures(clip, self.layout) for clip in clips])
        words = batch.words(self.key_poses)
        rows = pyramids(words, batch.lengths, len(self.key_poses.centres), self._levels)
        return np.add.reduceat(self.weights[rows.columns] * rows.values[:, None], rows.starts[:-1])

    def features(self) -> dict[str, int]:
        """The name and the width of each block of features, in order."""
        return {
            f"key poses at level {level + 1}, segment {segment + 1}": len(self.key_poses.centres)
            for level in range(self._levels)
            for segment in range(2**level)
        }

    def arrays(self) -> Arrays:
        return {"key_poses": self.key_poses.centres, "weights": self.weights}

    @staticmethod
    def from_arrays(arrays: Arrays, layout: Layout) -> PaperModel:
        return PaperModel(layout, KeyPoses(arrays["key_poses"]), arrays["weights"])
