"""A data set as what training takes: its examples, its splits, and the method that suits it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from harray.errors import InputError
from harray.methods import DETECTOR, checked_method
from harray.skeleton.datasets.protocols import split_by
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.detection.model import FRAME_RATE
from harray.skeleton.layouts.body import Body
from harray.skeleton.learning.calibration import FEWEST_GROUPS
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.pipeline.raw_files import DataSet
from harray.skeleton.training import ClassWeight, clip_weights, examples_of

_FRAMES_A_SECOND = 10_000


@dataclass(frozen=True)
class Task:
    store: ClipStore
    method: str
    examples: Examples  # recordings with spans are all of one class
    notes: tuple[str, ...]
    updates: int | None = None  # these two are a detector's
    frame_rate: float = FRAME_RATE

    @staticmethod
    def of(data: DataSet, method: str | None, default: str) -> Task:
        store = ClipStore.open(data.folder)
        if store.has_spans and method == "paper":
            raise InputError("the paper's method takes trimmed clips; leave out --method for spans")
        chosen = DETECTOR if method == DETECTOR else checked_method(method or default)
        labels = np.array([each.label or "" for each in store.descriptions])
        has_groups = any(each.group for each in store.descriptions)
        body = Body(store.layout, store.first_clip().joints.shape[1])
        examples = examples_of(labels, np.array(store.groups) if has_groups else None, body)
        return Task(store, DETECTOR if store.has_spans else chosen, examples, data.notes)

    def with_options(
        self, class_weight: ClassWeight, updates: int | None, fps: float | None
    ) -> tuple[Task, dict[str, object]]:
        """Also those of them that were given, for the run's settings."""
        given = {"class_weight": class_weight, "updates": updates, "fps": fps}
        given = {name: value for name, value in given.items() if value is not None}
        for name in given:
            if (name == "class_weight") == (self.method == DETECTOR):
                raise InputError(f"the method {self.method} takes no {name}; leave it out")
        examples = self.examples
        if class_weight is not None:
            weights = clip_weights(np.array(examples.labels)[examples.classes], class_weight)
            if not (np.isfinite(weights) & (weights > 0)).all():
                raise InputError("each class's weight must be above zero")
            examples = replace(examples, weights=weights)
        rate = FRAME_RATE if fps is None else fps
        return replace(self, examples=examples, updates=updates, frame_rate=rate), dict(given)

    def split(self, protocol: str | None) -> Split:
        """The two sides under `protocol`. With none, every clip trains."""
        everything = Split.everything(len(self.examples.classes))
        split = everything if protocol is None else split_by(self.store, protocol)
        first, *others = self.examples.trained(split)
        if not others and self.method != DETECTOR:
            label = self.examples.labels[first]
            raise InputError(f"the training clips are all of {label!r}; add another class")
        return split

    def hold_out_notes(self, split: Split) -> list[str]:
        if self.examples.holds_out_groups(split):
            return []
        whose = f"{split.name}'s training clips" if split.test.any() else "the clips"
        return [
            f"{whose} show fewer than {FEWEST_GROUPS} {self.groups_are}, so clips were held out at "
            "random; figures from them do not hold for new people"
        ]

    @property
    def seconds(self) -> float:
        """About how long a model takes on one core. A detector is always worth Ray's start."""
        if self.method == DETECTOR:
            return math.inf
        return sum(self.store.frame_counts) / _FRAMES_A_SECOND

    @property
    def groups_are(self) -> str:
        return "subjects" if self.store.has_ntu_labels else "groups"
