"""Fitting either method in one process, from the steps that the pipeline hands to Ray."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harray.skeleton.best.encoder import Encoder, sample_of
from harray.skeleton.best.people import actors
from harray.skeleton.best.ridge import Batch, fit_ridge
from harray.skeleton.clip import Clip
from harray.skeleton.layout import Layout
from harray.skeleton.learning.calibration import HeldOut
from harray.skeleton.learning.settings import Settings
from harray.skeleton.models import BestModel, PaperModel
from harray.skeleton.paper.codebook import ClassPostures
from harray.skeleton.paper.nearest import KeyPoses, PostureBatch
from harray.skeleton.paper.posture import postures
from harray.skeleton.paper.pyramid import pyramid_width, pyramids
from harray.skeleton.paper.svm import as_matrix, fit_svm

_CLIPS_AT_A_TIME = 256


@dataclass(frozen=True)
class Training:
    clips: list[Clip]
    classes: np.ndarray  # (clips,), indexes into `labels`
    labels: Sequence[object]
    folds: np.ndarray
    layout: Layout
    settings: Settings
    seed: int


def fit_best(job: Training) -> tuple[BestModel, HeldOut]:
    sample = actors([job.clips[index] for index in sample_of(len(job.clips), job.seed)])
    assert isinstance(job.settings.k, int)
    encoder = Encoder.fit(sample, job.layout, job.settings.k, job.settings.levels, job.seed)

    def batches() -> Iterator[Batch]:
        for start in range(0, len(job.clips), _CLIPS_AT_A_TIME):
            rows = slice(start, start + _CLIPS_AT_A_TIME)
            yield Batch(encoder.encode(actors(job.clips[rows])), job.classes[rows], job.folds[rows])

    linear, held_out = fit_ridge(batches(), len(job.clips), len(job.labels), job.settings.c)
    return BestModel(encoder, linear), held_out


def fit_paper(job: Training) -> tuple[PaperModel, HeldOut]:
    features = [postures(clip, job.layout) for clip in job.clips]
    width = 6 * job.clips[0].joints.shape[1]
    # The class says how many people belong: two, if most of its clips show two.
    paired = np.array([clip.shape[1] == width for clip in features])
    single = 2 * np.bincount(job.classes, paired) <= np.bincount(job.classes)
    for index in np.flatnonzero(paired & single[job.classes]):
        features[index] = postures(job.clips[index], job.layout, people=1)
    model = _fit_paper_on(job, features, width, np.arange(len(features)), rehearsal=False)
    # Key poses fit their own clips too well, so calibration needs a codebook without its clips.
    held = np.flatnonzero(job.folds == 0)
    if not len(held):
        return model, HeldOut(np.empty((0, len(job.labels))), held)
    rehearsal = _fit_paper_on(job, features, width, np.flatnonzero(job.folds != 0), rehearsal=True)
    return model, HeldOut(rehearsal.scores([job.clips[i] for i in held]), job.classes[held])


def _fit_paper_on(
    job: Training, features: list[np.ndarray], width: int, rows: np.ndarray, rehearsal: bool
) -> PaperModel:
    centres = []
    for index, k in enumerate(job.settings.class_ks(len(job.labels))):
        own = [features[row] for row in rows[job.classes[rows] == index]]
        points = ClassPostures(own, width, index, repr(job.labels[index]))
        centres.append(points.key_poses(k, job.seed, rehearsal))
    key_poses, levels = KeyPoses(np.concatenate(centres)), job.settings.levels
    batch, vocabulary = PostureBatch([features[row] for row in rows]), len(key_poses.centres)
    histograms = pyramids(batch.words(key_poses), batch.lengths, vocabulary, levels)
    matrix = as_matrix(histograms, pyramid_width(vocabulary, levels))
    weights = fit_svm(matrix, job.classes[rows], job.settings.c, job.seed)
    return PaperModel(job.layout, key_poses, weights)
