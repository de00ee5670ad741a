"""Finding actions in untrimmed recordings, as an estimator. It needs no Ray."""

import operator
import warnings
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from harray.errors import InputError
from harray.methods import DETECTOR
from harray.runtime.storage.locations import Where
from harray.skeleton.detection.model import FRAME_RATE, Detector
from harray.skeleton.detection.stream import BLOCK, Segment, Stream, segments_of
from harray.skeleton.detection.training import Spans, train_detector
from harray.skeleton.estimators import common_body, save_model, seed_of, sorted_classes
from harray.skeleton.formats.arrays import as_poses
from harray.skeleton.layouts.choice import LayoutChoice, chosen_layout
from harray.skeleton.layouts.known import name_of
from harray.skeleton.learning.settings import Settings
from harray.skeleton.review.assessment import count_detections


class ActionDetector(BaseEstimator):
    """Finds each action's start, end and label in recordings of (frames, bodies, joints, channels),
    or without the bodies.

    Parameters
    ----------
    layout : a layout's name, its file or a `Layout`; by default the recordings tell it
    random_state : int, RandomState or None
    k, levels, C : the network's channels, its levels, and the inverse of its weight decay
    updates : of the network's weights; by default from 800 to 5,000, by the number of spans
    frame_rate : of the training recordings. It matters only to a stream that is given times
    """

    def __init__(
        self,
        layout: LayoutChoice | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        k: int | None = None,
        levels: int | None = None,
        C: float | None = None,
        updates: int | None = None,
        frame_rate: float = FRAME_RATE,
    ) -> None:
        self.layout, self.random_state = layout, random_state
        self.k, self.levels, self.C = k, levels, C
        self.updates, self.frame_rate = updates, frame_rate

    def fit(self, recordings: Iterable[ArrayLike], segments: Iterable[Any]) -> ActionDetector:
        """`segments` has a list of (start, end, label) for each recording, where `end` is the
        frame after the last. For a trimmed clip, its label will do."""
        settings = Settings.of(DETECTOR, self.k, self.levels, self.C)
        layout = None if self.layout is None else chosen_layout(self.layout)
        given, listed = as_poses(recordings, layout, "recording"), list(segments)
        if len(listed) != len(given) or not given:
            raise InputError(f"there are {len(given)} recordings; give a list of spans for each")
        spans = [_spans(own, given[i].frame_count, i) for i, own in enumerate(listed)]
        sorted_classes(np.array([label for own in spans for _, _, label in own], object))
        kept = [index for index, poses in enumerate(given) if len(poses.rows.frames)]
        if not kept:
            raise InputError("no frame holds a usable body")
        if empty := sorted(set(range(len(given))) - set(kept)):
            warnings.warn(
                f"recordings {empty[:20]} hold no usable body, and are left out", stacklevel=2
            )
        self.detector_ = train_detector(
            [given[index].rows for index in kept], [spans[index] for index in kept],
            common_body(given, "recording"), settings, seed_of(self.random_state),
            self.updates, self.frame_rate,
        )  # fmt: skip
        self.classes_ = np.array(self.detector_.classes)
        return self

    def detect(self, recording: ArrayLike) -> list[Segment]:
        """In the order of their starts. They are the ones that `stream` reports."""
        stream, events, frames = self.stream(), [], getattr(recording, "joints", recording)
        if not hasattr(frames, "__len__"):
            raise InputError("a recording is an array of (frames, joints, channels)")
        for start in range(0, len(frames), BLOCK):  # type: ignore[arg-type]
            block = frames[start : start + BLOCK]  # type: ignore[index]
            rows = stream.rows_of(block)
            rows = rows._replace(frames=rows.frames + start)
            events += stream.feed(rows, start + len(block), tracked=False)  # type: ignore[arg-type]
        events += stream.close()
        if stream.turned:
            warnings.warn(f"the recording's axes: {stream.turned}", stacklevel=2)
        return segments_of(events)

    def stream(self) -> Stream:
        """For one camera's frames, given one at a time to its `update`."""
        check_is_fitted(self)
        return Stream(self.detector_)

    def score(self, recordings: Sequence[ArrayLike], segments: Sequence[Any]) -> float:
        """The F1 score over the spans."""
        arrays = [getattr(recording, "joints", recording) for recording in recordings]
        spans = [_spans(own, len(arrays[i]), i) for i, own in enumerate(segments)]  # type: ignore[arg-type]
        return count_detections(spans, [self.detect(array) for array in arrays]).f1 or 0.0

    def save(self, path: Where) -> None:
        """Write one file of arrays and JSON. Only another skeleton model is ever replaced."""
        check_is_fitted(self)
        save_model(path, self.detector_.description(), self.detector_.arrays())

    @classmethod
    def load(cls, path: Where) -> ActionDetector:
        """A model from `save` or from `harray skeleton train`."""
        found = Detector.load(path)
        chosen = found.settings
        loaded = cls(
            name_of(found.layout) or found.layout, chosen["seed"], k=chosen["k"],
            levels=chosen["levels"], C=chosen["c"], updates=chosen["updates"],
            frame_rate=found.frame_rate,
        )  # fmt: skip
        loaded.detector_, loaded.classes_ = found, np.array(found.classes)
        return loaded


def _spans(given: Any, frames: int, recording: int) -> Spans:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [(0, frames, given)] if frames else []
    try:
        triples = ((s.start, s.end, s.label) if isinstance(s, Segment) else s for s in given)
        spans = [(operator.index(a), operator.index(b), label) for a, b, label in triples]
    except (TypeError, ValueError) as error:
        raise InputError(
            f"recording {recording}: a span is (start, end, label), in whole frames"
        ) from error
    spans.sort(key=lambda span: span[:2])
    for start, end, _ in spans:
        if not 0 <= start < end <= frames:
            cause = (
                f"lies outside its {frames:,} frames"
                if start < end
                else "does not end after it starts"
            )
            raise InputError(f"recording {recording}: the span from {start} to {end} {cause}")
    for first, second in pairwise(spans):
        if second[0] < first[1]:
            raise InputError(
                f"recording {recording}: the spans {first[:2]} and {second[:2]} overlap"
            )
    return spans
