"""The detector's sequence, for the estimator and for `train` alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.skeleton.clips.clip import Clip
from harray.skeleton.detection.batches import Batches
from harray.skeleton.detection.features import StepFeatures
from harray.skeleton.detection.model import FRAME_RATE, Detector
from harray.skeleton.detection.pauses import is_trimmed, with_pauses
from harray.skeleton.detection.takes import Take, takes_of
from harray.skeleton.layouts.body import Body
from harray.skeleton.learning.settings import Settings
from harray.skeleton.preparation.axes import Axes, postures
from harray.skeleton.preparation.conventions import Conventions, Habits
from harray.skeleton.preparation.unseen import Completion

Spans = Sequence[tuple[int, int, Any]]

MAX_UPDATES = 1_000_000
_UPDATES_A_SPAN, _FEWEST_UPDATES, _MOST_UPDATES = 10, 800, 5000
_STEPS_AN_ACTION = 25
_SHORT = 0.25  # the quantile of a class's lengths
_MADE_UP = 2.0  # in log odds
_WINDOWS, _WINDOW = 1000, 36  # of the recordings, in frames, that show their axes


def train_detector(
    clips: Sequence[Clip],
    spans: Sequence[Spans],
    body: Body,
    settings: Settings,
    seed: int,
    updates: int | None = None,
    frame_rate: float = FRAME_RATE,
) -> Detector:
    """By default the network gets more updates where there are more spans."""
    from harray.skeleton.detection.learning import learn  # torch is slow to import

    if updates is not None and not (isinstance(updates, int) and 20 <= updates <= MAX_UPDATES):
        raise InputError(
            f"the number of updates must be from 20 to {MAX_UPDATES:,}, not {updates!r}"
        )
    if not (isinstance(frame_rate, int | float) and 0.01 <= frame_rate <= 10_000):
        raise InputError(f"the frame rate must be from 0.01 to 10,000, not {frame_rate!r}")
    random, flat = np.random.default_rng(seed), clips[0].is_flat
    classes = sorted({label for own in spans for _, _, label in own})
    completion = Completion.fit(clips[:: -(-len(clips) // _WINDOWS)], body.given)
    conventions = Conventions(body, completion, Habits(flat, not flat, True, walking=True))
    column = {label: index for index, label in enumerate(classes)}
    takes = [
        take
        for clip, own in zip(clips, spans, strict=True)
        for take in takes_of(clip, [(a, b, column[label]) for a, b, label in own], conventions)
    ]
    seen = np.array([(b - a, c) for take in takes for a, b, c in take.spans]).reshape(-1, 2)
    if not classes or len(unseen := np.setdiff1d(np.arange(len(classes)), seen[:, 1])):
        cause = (
            f"nobody is in view during {classes[unseen[0]]!r}" if classes else "there is no span"
        )
        raise InputError(f"{cause}; a detector needs examples of each action")
    usual = float(np.median(seen[:, 0]))
    stride = max(round(usual / _STEPS_AN_ACTION), 2 if usual >= _STEPS_AN_ACTION / 2 else 1)
    lengths = [np.quantile(seen[seen[:, 1] == c, 0], _SHORT) / stride for c in range(len(classes))]
    conventions = replace(conventions, axes=_axes(takes, body, random))
    assert conventions.axes and isinstance(settings.k, int)
    features = StepFeatures(body)
    batches = Batches(
        with_pauses(takes, features, random), features, stride, conventions.axes.up, seed
    )
    updates = updates or int(np.clip(_UPDATES_A_SPAN * len(seen), _FEWEST_UPDATES, _MOST_UPDATES))
    weights = learn(
        batches, len(classes), settings.k, settings.levels, 1 / settings.c, updates, seed
    )
    # Real pauses are more like the actions than made-up ones, so the odds of none are raised.
    weights["output.bias"][0] += _MADE_UP * sum(map(is_trimmed, takes)) / len(seen)
    chosen = settings.cell() | {"seed": seed, "updates": updates}
    return Detector(
        weights, np.maximum(lengths, 1.0), conventions, classes, stride, frame_rate, chosen
    )


def _axes(takes: Sequence[Take], body: Body, random: np.random.Generator) -> Axes:
    windows = []
    for index in random.integers(len(takes), size=_WINDOWS):
        joints = takes[index].joints
        frames = random.integers(len(joints)) + np.arange(0, _WINDOW, 3)
        windows.append(body.completed(joints[frames.clip(max=len(joints) - 1)]))
    return Axes.fit(postures(np.array(windows)), np.zeros(_WINDOWS, int), body.layout)
