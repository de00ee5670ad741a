"""A trained detector, as users store it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.methods import DETECTOR
from harray.runtime.storage.locations import Where
from harray.runtime.storage.model_file import Arrays, load_model, prefixed, under
from harray.skeleton.detection.features import StepFeatures
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.models import KIND, body_description, described_body
from harray.skeleton.preparation.conventions import Conventions

FRAME_RATE = 30.0
_DESCRIBED = ("classes", "stride", "frame_rate", "settings", "record")


@dataclass(frozen=True)
class Detector:
    weights: Arrays
    lengths: np.ndarray  # (classes,): of a short action of each, in steps
    conventions: Conventions
    classes: list[Any]
    stride: int  # frames in a step
    frame_rate: float  # of the training recordings
    settings: dict[str, Any]
    record: dict[str, Any] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return self.conventions.body.given

    @cached_property
    def features(self) -> StepFeatures:
        return StepFeatures(self.conventions.body)

    def description(self) -> dict[str, Any]:
        described = {name: getattr(self, name) for name in _DESCRIBED}
        model = {"method": DETECTOR, "features": self.features.widths}
        return described | model | body_description(self.conventions.body)

    def arrays(self) -> Arrays:
        own = prefixed("network", self.weights) | {"lengths": self.lengths}
        return own | self.conventions.arrays()

    @staticmethod
    def load(where: Where) -> Detector:
        described, arrays = load_model(where, KIND)
        if described["method"] != DETECTOR:
            raise InputError(f"{where} labels whole clips; train one with --method detector")
        return Detector.of(described, arrays)

    @staticmethod
    def of(described: dict[str, Any], arrays: Arrays) -> Detector:
        conventions = Conventions.from_arrays(arrays, described_body(described))
        weights, rest = under("network", arrays), {name: described[name] for name in _DESCRIBED}
        return Detector(weights, arrays["lengths"], conventions, **rest)
