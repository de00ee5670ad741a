"""Training one model on Ray, and saving it with its report."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from harray.options import either
from harray.report.skeleton_page import Gallery, skeleton_page
from harray.runtime.cluster.stages import map_tasks
from harray.runtime.runs.model_output import ModelOutput, Trained
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.ntu_classes import class_name
from harray.skeleton.datasets.ntu_protocols import Split, split
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.formats.ntu import JOINTS
from harray.skeleton.gallery import best_gallery, paper_gallery
from harray.skeleton.layout import KINECT2
from harray.skeleton.learning.calibration import HeldOut, fit_gain
from harray.skeleton.learning.scoring import score
from harray.skeleton.learning.settings import ClassKs, Settings
from harray.skeleton.models import KIND, BestModel, PaperModel, Recogniser
from harray.skeleton.paper.nearest import KeyPoses
from harray.skeleton.pipeline.best import BestStages, hold_out_notes, training_folds
from harray.skeleton.pipeline.paper import REHEARSAL, PaperStages

Fit = tuple[PaperModel | BestModel, float, dict[str, Any], Gallery]


def train(
    data: Where,
    output: Where,
    *,
    method: str = "best",
    protocol: str | None = None,
    k: ClassKs | None = None,
    levels: int | None = None,
    c: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    address: str | None = None,
    k_per_class: Sequence[int] | None = None,
    C: float | None = None,
) -> dict[str, Any]:
    """Fit on a protocol's training side and score its test side.

    With no protocol, fit on every clip; the accuracy is then that of held-out subjects.
    """
    settings = Settings.of(method, either(k=k, k_per_class=k_per_class), levels, either(c=c, C=C))
    store = ClipStore.open(data)
    sides, chosen = split(protocol, list(store.entries)), settings.cell() | {"seed": seed}
    identity = {"method": method, "protocol": protocol, "clips": store.digest, **chosen}
    fit = _paper if method == "paper" else _best

    def trained(run: Run) -> Trained:
        with run.on_ray(address, store.shards[0].file):
            model, gain, scored, gallery = fit(store, sides, settings, run, seed)
        record = run.record(
            {
                "method": method,
                "accuracy": scored["accuracy"],
                "scored_on": f"{protocol} test clips" if protocol else "held-out training clips",
                "train_clips": len(sides.train),
                "test_clips": scored["test_clips"],
                "synthetic": store.synthetic,
                "notes": [*sides.notes, *hold_out_notes(sides)],
            }
        )
        row = {"protocol": protocol or "held out", **settings.cell(), **scored}
        classes = [class_name(action) for action in sides.actions]
        described = Recogniser(model, JOINTS, classes, gain, chosen, record).description()
        return Trained(described, model.arrays(), skeleton_page(record, [row], gallery))

    return ModelOutput(Location.of(output), KIND, identity, __name__).produce(trained, overwrite)


def _best(store: ClipStore, sides: Split, settings: Settings, run: Run, seed: int) -> Fit:
    fitted = BestStages(store.shards, [sides], run, seed).fit(sides.name, settings)
    return fitted.model, fitted.gain, fitted.scored, best_gallery(fitted.key_poses)


def _paper(store: ClipStore, sides: Split, settings: Settings, run: Run, seed: int) -> Fit:
    held = frozenset(name for name, fold in training_folds(sides, seed).items() if fold == 0)
    splits = [sides, Split(REHEARSAL, sides.train - held, held)]
    stages = PaperStages(store.shards, splits, run, seed)
    books = [stages.book(each.name, settings) for each in splits]
    stages.prepare(books)
    with run.timed("svm"):
        fit = partial(stages.fit, settings=settings)
        (weights, *tested), (_, scores, truth) = map_tasks(fit, [sides.name, REHEARSAL], "SVM")
    gain = fit_gain(HeldOut(scores, np.searchsorted(sides.actions, truth)))
    if sides.test:
        scores, truth = tested  # type: ignore[assignment]
    centres = stages.centres(books[:1])[books[0]]
    gallery = paper_gallery(centres, books[0].ks, sides.actions)
    model = PaperModel(KINECT2, KeyPoses(centres), weights)
    return model, gain, score(scores, sides.actions, truth), gallery
