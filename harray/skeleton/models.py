"""Trained recognisers: how they score clips, and how they are stored."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from harray.runtime.storage.locations import Where
from harray.runtime.storage.model_file import Arrays, load_model, prefixed, under
from harray.skeleton.best.encoder import Encoder
from harray.skeleton.best.people import actors
from harray.skeleton.clip import Clip
from harray.skeleton.layout import Layout
from harray.skeleton.learning.calibration import probabilities
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures
from harray.skeleton.paper.pyramid import pyramids

KIND = "skeleton"
_CLIPS_AT_A_TIME = 256


class Linear(NamedTuple):
    weights: np.ndarray  # (features, classes) float32
    intercept: np.ndarray  # (classes,) float32

    def scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.intercept


@dataclass(frozen=True)
class PaperModel:
    layout: Layout
    key_poses: KeyPoses
    weights: np.ndarray
    method = "paper"

    def scores(self, clips: list[Clip]) -> np.ndarray:
        vocabulary = len(self.key_poses.centres)
        levels = (len(self.weights) // vocabulary).bit_length()
        batch = PostureBatch([postures(clip, self.layout) for clip in clips])
        rows = pyramids(batch.words(self.key_poses), batch.lengths, vocabulary, levels)
        return np.add.reduceat(self.weights[rows.columns] * rows.values[:, None], rows.starts[:-1])

    def arrays(self) -> Arrays:
        return {"key_poses": self.key_poses.centres, "weights": self.weights}

    @staticmethod
    def from_arrays(arrays: Arrays, layout: Layout) -> PaperModel:
        return PaperModel(layout, KeyPoses(arrays["key_poses"]), arrays["weights"])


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

    def arrays(self) -> Arrays:
        return prefixed("encoder", self.encoder.arrays()) | self.linear._asdict()

    @staticmethod
    def from_arrays(arrays: Arrays, layout: Layout) -> BestModel:
        encoder = Encoder.from_arrays(under("encoder", arrays), layout)
        return BestModel(encoder, Linear(arrays["weights"], arrays["intercept"]))


@dataclass(frozen=True)
class Recogniser:
    """A model with what it takes to use it: its classes, its calibration and its history."""

    model: PaperModel | BestModel
    joints: int
    classes: list[Any]
    gain: float
    settings: dict[str, Any]  # k, levels, c and seed
    record: dict[str, Any] = field(default_factory=dict)

    def scores(self, clips: list[Clip]) -> np.ndarray:
        starts = range(0, len(clips), _CLIPS_AT_A_TIME)
        parts = [self.model.scores(clips[start : start + _CLIPS_AT_A_TIME]) for start in starts]
        return np.concatenate([np.empty((0, len(self.classes)), np.float32), *parts])

    def probabilities(self, clips: list[Clip]) -> np.ndarray:
        return probabilities(self.scores(clips), self.gain)

    def description(self) -> dict[str, Any]:
        """What its file holds beside the model's arrays."""
        described = {name: getattr(self, name) for name in _DESCRIBED}
        return described | {"method": self.model.method, "layout": asdict(self.model.layout)}

    def with_sorted_classes(self) -> Recogniser:
        """`train` orders NTU's classes by number, and scikit-learn expects them by name."""
        order = np.argsort(self.classes, kind="stable")
        arrays = self.model.arrays()
        arrays |= {name: arrays[name][..., order] for name in Linear._fields if name in arrays}
        k = self.settings["k"]
        return replace(
            self,
            model=self.model.from_arrays(arrays, self.model.layout),
            classes=[self.classes[index] for index in order],
            settings=self.settings | {"k": k if isinstance(k, int) else [k[i] for i in order]},
        )

    @staticmethod
    def load(where: Where) -> Recogniser:
        described, arrays = load_model(where, KIND)
        build = PaperModel.from_arrays if described["method"] == "paper" else BestModel.from_arrays
        model = build(arrays, Layout(**described["layout"]))
        return Recogniser(model, **{name: described[name] for name in _DESCRIBED})


_DESCRIBED = ("joints", "classes", "gain", "settings", "record")
