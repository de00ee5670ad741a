"""One choice of settings, trained on a split's training side and scored on its test side."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from typing import NamedTuple

import numpy as np

from harray.errors import InputError
from harray.methods import DETECTOR
from harray.report.skeleton_page import Detail, Gallery
from harray.results.skeleton import Seeds, TestedCell
from harray.runtime.storage.locations import digest
from harray.runtime.storage.model_file import Arrays
from harray.skeleton.detection.model import Detector
from harray.skeleton.detection.stream import Segment, detect_in_clip
from harray.skeleton.detection.training import train_detector
from harray.skeleton.learning.calibration import probabilities
from harray.skeleton.learning.examples import Split
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import ClipSource, Workspace
from harray.skeleton.models import Recogniser
from harray.skeleton.pipeline.task import Task
from harray.skeleton.preparation.conventions import Conventions
from harray.skeleton.review.assessment import Assessment, assess_clips, assess_recordings
from harray.skeleton.review.figures import gallery, mistake_movies
from harray.skeleton.training import train_recogniser, validate


class Outcome(NamedTuple):
    model: Recogniser | Detector
    assessment: Assessment  # of the test side, or of held-out training clips if there is none
    gallery: Gallery


def fit_and_test(
    task: Task, workspace: Workspace, split: Split, settings: Settings, seeds: range
) -> tuple[Outcome, Seeds | None]:
    """The first seed's outcome, and the accuracies of all."""
    splits = [split.for_seed(number) for number in range(len(seeds))]
    if task.method == DETECTOR:
        outcomes = _detectors(task, workspace, splits, settings, seeds)
    else:
        fit = partial(_recogniser, task, workspace, settings)
        outcomes = list(map(fit, splits, seeds, strict=True))
    return outcomes[0], over_seeds([each.assessment.accuracy for each in outcomes])


def over_seeds(accuracies: Sequence[float | None]) -> Seeds | None:
    known = [accuracy for accuracy in accuracies if accuracy is not None]
    return Seeds(known, statistics.mean(known), statistics.stdev(known)) if known[1:] else None


def detail(task: Task, cell: TestedCell, found: Assessment, conventions: Conventions) -> Detail:
    return Detail(cell, found.confusion, mistake_movies(task.store, found.mistakes, conventions))


def tested_cell(
    protocol: str, settings: Settings, found: Assessment, seeds: Seeds | None
) -> TestedCell:
    return TestedCell(
        protocol=protocol, **settings.cell(), accuracy=found.accuracy,
        test_clips=found.clips, seeds=seeds, detection=found.detection,
    )  # fmt: skip


def validation_accuracies(
    task: Task, split: Split, settings: Sequence[Settings], seed: int
) -> list[float]:
    """On held-out training clips, all in this process."""
    if task.method != DETECTOR:
        return validate(task.store.clips, task.examples, split, settings, seed)
    inner, workspace = task.examples.held_out(split, seed), Workspace(task.store.clips)
    found = (_detectors(task, workspace, [inner], each, [seed])[0] for each in settings)
    return [outcome.assessment.accuracy or 0.0 for outcome in found]


def assess_scores(task: Task, split: Split, indexes: np.ndarray, scores: np.ndarray) -> Assessment:
    labels = task.examples.labels
    truth, classes = (
        [labels[i] for i in own] for own in (task.examples.classes, task.examples.trained(split))
    )
    return assess_clips(list(task.store.entries), truth, classes, indexes, scores)


def _recogniser(
    task: Task, workspace: Workspace, settings: Settings, split: Split, seed: int
) -> Outcome:
    model, fit = train_recogniser(workspace, task.examples, split, settings, seed)
    chances = probabilities(fit.scored.scores, fit.gain)
    found = assess_scores(task, split, fit.scored.indexes, chances)
    return Outcome(model, found, gallery(fit.key_poses, task.examples, split, settings))


def _detectors(
    task: Task,
    workspace: Workspace,
    splits: Sequence[Split],
    settings: Settings,
    seeds: Sequence[int],
) -> list[Outcome]:
    """Without a test side, the figures come from a second detector that holds recordings out."""
    tests = [
        s if s.test.any() else task.examples.held_out(s, seed)
        for s, seed in zip(splits, seeds, strict=True)
    ]
    units = {splits[0].name: (splits[0], seeds[0])}
    units |= {s.name: (s, seed) for s, seed in zip(tests, seeds, strict=True) if s.test.any()}
    fitted = workspace.run(
        partial(_detector, task, workspace, settings), [*units.values()], "Detector"
    )
    texts = {
        name: json.loads(arrays["text"].tobytes())
        for name, arrays in zip(units, fitted, strict=True)
    }
    model, names = Detector.of(texts[splits[0].name]["model"], fitted[0]), list(task.store.entries)
    outcomes = []
    for split in tests:
        listed = texts[split.name]["segments"] if split.name in texts else []
        found = {index: [Segment(*each) for each in own] for index, own in listed}
        outcomes.append(
            Outcome(model, assess_recordings(names, task.store.spans, model.classes, found), {})
        )
    return outcomes


def _detector(
    task: Task, workspace: Workspace, settings: Settings, unit: tuple[Split, int]
) -> Arrays:
    """The detector's arrays, with its description and the test side's segments as JSON."""
    split, seed = unit
    name = f"{split.name}-{digest(settings.cell())}"
    if found := workspace.kept(name):
        return found
    spans = [task.store.spans[index] for index in np.flatnonzero(split.train)]
    if not any(spans):
        raise InputError(f"the training recordings of {split.name} have no span; add some")
    clips, options = workspace.clips.in_order(split.train), (task.updates, task.frame_rate)
    model = train_detector(clips, spans, task.examples.body, settings, seed, *options)
    segments = [
        (i, [astuple(s) for s in own])
        for i, own in detected(model, workspace.clips, split.test).items()
    ]
    text = json.dumps({"model": model.description(), "segments": segments}).encode()
    workspace.keep(name, found := model.arrays() | {"text": np.frombuffer(text, np.uint8)})
    return found


def detected(model: Detector, clips: ClipSource, wanted: np.ndarray) -> dict[int, list[Segment]]:
    return {
        index: detect_in_clip(model, clip)[0]
        for batch in clips.batches(wanted)
        for index, clip in zip(batch.indexes.tolist(), batch.clips, strict=True)
    }
