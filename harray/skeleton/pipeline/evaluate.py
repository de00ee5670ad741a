"""`evaluate`: any model's score on any data set."""

import contextlib
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.methods import DETECTOR
from harray.report.skeleton_page import Detail, skeleton_page
from harray.results.records import Result, as_json
from harray.results.skeleton import SkeletonEvaluation, TestedCell
from harray.runtime.cluster.workers import workers_for
from harray.runtime.inputs.spreadsheets import csv_bytes
from harray.runtime.runs.run import Run
from harray.runtime.runs.sweep_results import PREDICTIONS
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import checksum, load_model
from harray.runtime.storage.results import REPORT, RESULTS
from harray.runtime.storage.sealed import write_sealed
from harray.skeleton.datasets.loading import converter
from harray.skeleton.datasets.protocols import split_by
from harray.skeleton.datasets.store import ClipStore, Shard, ShardedClips
from harray.skeleton.detection.model import Detector
from harray.skeleton.learning.calibration import probabilities
from harray.skeleton.learning.workspace import Prepare, PreparedClips
from harray.skeleton.models import KIND, Recogniser
from harray.skeleton.pipeline.fitting import detected
from harray.skeleton.review.assessment import Assessment, assess_clips, assess_recordings
from harray.skeleton.review.figures import mistake_movies

_BYTES_A_SECOND = 20e6


def evaluate(
    model: Where,
    data: Where,
    output: Where | None = None,
    *,
    protocol: str | None = None,
    address: str | None = None,
) -> Result[SkeletonEvaluation]:
    """Score every clip, or a protocol's test side. The folder `output` gets the report."""
    described, arrays = load_model(model, KIND)
    found: Any = (Detector if described["method"] == DETECTOR else Recogniser).of(described, arrays)
    store = ClipStore.open(data)
    if store.has_spans and isinstance(found, Recogniser):
        raise InputError(f"{model} labels whole clips, and {data} has spans; train a detector")
    split = None if protocol is None else split_by(store, protocol)
    wanted = split.test if split else np.ones(len(store.entries), bool)
    convert = converter(store, found.conventions)
    identity = {"method": described["method"], "model": checksum("", arrays), "clips": store.digest}
    folder = store.folder if output is None else Location.of(output)
    run = Run(folder, identity | {"protocol": protocol}, __name__)
    with contextlib.nullcontext() if output is None else run.claimed("a skeleton evaluation", ()):
        shards = [shard for shard in store.shards if len(shard.rows(wanted))]
        seconds, shared = (
            store.size * wanted.mean() / _BYTES_A_SECOND,
            None if output is None else folder,
        )
        with workers_for(seconds, address, shared, shards[0].file) as workers, run.timed("Scoring"):
            parts = workers.map(partial(_answers, found, convert, wanted), shards, "Scoring")
        assessment, notes = _assessed(
            found, store, {i: a for part in parts for i, a in part.items()}
        )
        record = SkeletonEvaluation(
            accuracy=assessment.accuracy,
            test_clips=assessment.clips,
            scored_on=(f"{protocol} test " if protocol else "")
            + ("recordings" if store.has_spans else "clips"),
            detection=assessment.detection,
            synthetic=store.synthetic,
            notes=[
                *(split.notes if split else ()),
                *_seen_in_training(found, store, wanted),
                *notes,
            ],
            **run.provenance(),
        )
        if output is None:
            return Result(record)
        settings = {key: found.settings[key] for key in ("k", "levels", "c")}
        cell = TestedCell(
            protocol=protocol or "all", **settings, accuracy=record.accuracy,
            test_clips=record.test_clips, detection=record.detection,
        )  # fmt: skip
        movies = mistake_movies(store, assessment.mistakes, found.conventions)
        page = skeleton_page(record, [Detail(cell, assessment.confusion, movies)], {})
        write_sealed(folder / RESULTS, as_json(record))
        (folder / REPORT).write_bytes(page.encode())
        (folder / PREDICTIONS).write_bytes(csv_bytes(assessment.rows))
    return Result(replace(record, report=str(folder / REPORT), table=str(folder / PREDICTIONS)))


def _answers(
    model: Recogniser | Detector, convert: Prepare, wanted: np.ndarray, shard: Shard
) -> dict[int, Any]:
    """By each clip's index: its segments; or its probabilities, and if it is known and turned."""
    clips = PreparedClips(ShardedClips([shard]), convert)
    if isinstance(model, Detector):
        return detected(model, clips, wanted)
    ((indexes, own),) = clips.batches(wanted)
    scores, likeness, turned = model.judge(own)
    chances = probabilities(scores, model.gain)
    return {
        i: (chances[row], likeness[row] >= 0, row in turned)
        for row, i in enumerate(indexes.tolist())
    }


def _assessed(
    model: Recogniser | Detector, store: ClipStore, answers: dict[int, Any]
) -> tuple[Assessment, list[str]]:
    names, notes = list(store.entries), []
    labels = {span.label for index in answers for span in store.spans[index]}
    if untrained := sorted(labels - set(map(str, model.classes))):
        notes.append(
            f"the model has no class {', '.join(map(repr, untrained[:5]))}; those count as wrong"
        )
    if isinstance(model, Detector):
        return assess_recordings(names, store.spans, model.classes, answers), notes
    indexes = np.array(sorted(answers))
    chances, known, turned = map(np.array, zip(*(answers[index] for index in indexes), strict=True))
    found = assess_clips(
        names, [each.label for each in store.descriptions], model.classes, indexes, chances
    )
    for row, is_known in zip(found.rows, known.tolist(), strict=True):
        row["known"] = is_known
    if turned.any():
        notes.append(f"{turned.sum():,} clips were turned to the training clips' axes")
    if not known.all():
        notes.append(
            f"{(~known).sum():,} clips are like none of the classes, and count by their likeliest"
        )
    return found, notes


def _seen_in_training(
    model: Recogniser | Detector, store: ClipStore, wanted: np.ndarray
) -> list[str]:
    settings = model.record.get("settings", {})
    if settings.get("clips") != store.digest:
        return []
    trained = split_by(store, settings["protocol"]).train if settings["protocol"] else wanted
    seen = int((trained & wanted).sum())
    return (
        [f"the model was trained on {seen:,} of these, so the figure flatters it"] if seen else []
    )
