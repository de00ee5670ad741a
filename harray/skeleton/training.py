"""From labels to a trained recogniser, for the estimator and for `train` alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from harray.skeleton.best.training import train_best, validate_best
from harray.skeleton.datasets import ntu_classes
from harray.skeleton.layout import Layout
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.learning.scoring import Fit
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import Workspace
from harray.skeleton.models import Recogniser
from harray.skeleton.paper.training import train_paper, validate_paper

VALIDATE = {"paper": validate_paper, "best": validate_best}
_TRAIN: dict[str, Any] = {"paper": train_paper, "best": train_best}


def examples_of(
    labels: np.ndarray, groups: np.ndarray | None, layout: Layout, joints: int
) -> Examples:
    """From each clip's label and group. Classes are sorted, but NTU's keep their own order."""
    names, classes = np.unique(labels, return_inverse=True)
    ordered: Sequence[Any] = names.tolist()
    people = {}
    if actions := ntu_classes.actions_of(ordered):
        order = np.argsort(actions)
        ordered, classes = names[order].tolist(), np.argsort(order)[classes]
        people = dict(enumerate(map(ntu_classes.people_in, sorted(actions))))
    owners = np.zeros_like(classes) if groups is None else np.unique(groups, return_inverse=True)[1]
    return Examples(ordered, classes, owners, layout, joints, people)


def train_recogniser(
    workspace: Workspace, examples: Examples, split: Split, settings: Settings, seed: int
) -> tuple[Recogniser, Fit[Any]]:
    fit = _TRAIN[settings.method](workspace, examples, split, settings, seed)
    classes = [examples.labels[index] for index in examples.trained(split)]
    chosen = settings.cell() | {"seed": seed}
    return Recogniser(fit.model, examples.joints, classes, fit.gain, chosen), fit
