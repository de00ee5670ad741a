"""A trained model of either method, as users use and store it."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from harray.runtime.storage.locations import Where
from harray.runtime.storage.model_file import load_model
from harray.skeleton.best.model import BestModel, Linear
from harray.skeleton.clip import Clip
from harray.skeleton.layout import Layout
from harray.skeleton.learning.calibration import probabilities
from harray.skeleton.paper.model import PaperModel

KIND = "skeleton"
_CLIPS_AT_A_TIME = 256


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
        model = {"method": self.model.method, "features": self.model.features()}
        return described | model | {"layout": asdict(self.model.layout)}

    def with_sorted_classes(self) -> Recogniser:
        """Training orders NTU's classes by number, and scikit-learn expects them by name."""
        order = sorted(range(len(self.classes)), key=self.classes.__getitem__)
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
