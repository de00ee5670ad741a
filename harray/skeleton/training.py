"""From labels to a trained recogniser, for the estimator and for `train` alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.skeleton.best.encoder import sample_of
from harray.skeleton.best.training import train_best, validate_best
from harray.skeleton.datasets import ntu_classes
from harray.skeleton.layouts.body import Body
from harray.skeleton.layouts.known import KINECT2
from harray.skeleton.learning.examples import Examples, Split
from harray.skeleton.learning.scoring import Fit
from harray.skeleton.learning.settings import Settings
from harray.skeleton.learning.workspace import ClipSource, Workspace
from harray.skeleton.models import Familiarity, Recogniser
from harray.skeleton.paper.training import train_paper, validate_paper
from harray.skeleton.preparation.conventions import Conventions
from harray.skeleton.preparation.oddness import measures, usual_limits

ClassWeight = Mapping[Any, float] | str | None

_VALIDATE = {"paper": validate_paper, "best": validate_best}
_TRAIN: dict[str, Any] = {"paper": train_paper, "best": train_best}
_TAKEN_FOR_UNKNOWN = 0.04  # of the held-out training clips
_FEWEST_FOR_A_QUANTILE = 50
# New people score lower than held-out clips of known ones: down to this share of the way from the
# usual second score to the usual first.
_NEW_PEOPLE_REACH = {"paper": 0.25, "best": 0.37}


def examples_of(labels: np.ndarray, groups: np.ndarray | None, body: Body) -> Examples:
    """From each clip's label and group. Classes are sorted, but NTU's keep their own order."""
    names, classes = np.unique(labels, return_inverse=True)
    ordered: Sequence[Any] = names.tolist()
    people = {}
    if actions := ntu_classes.actions_of(ordered):
        order = np.argsort(actions)
        ordered, classes = names[order].tolist(), np.argsort(order)[classes]
        people = dict(enumerate(map(ntu_classes.people_in, sorted(actions))))
    owners = np.zeros_like(classes) if groups is None else np.unique(groups, return_inverse=True)[1]
    return Examples(ordered, classes, owners, body, people)


def clip_weights(labels: np.ndarray, class_weight: ClassWeight) -> np.ndarray:
    from sklearn.utils.class_weight import compute_class_weight

    if not (class_weight == "balanced" or isinstance(class_weight, Mapping)):
        raise InputError(f"class_weight is 'balanced' or a weight by class, not {class_weight!r}")
    names, classes = np.unique(labels, return_inverse=True)
    chosen = class_weight if isinstance(class_weight, str) else dict(class_weight)
    try:
        return compute_class_weight(chosen, classes=names, y=labels)[classes]
    except (TypeError, ValueError) as error:
        raise InputError(f"class_weight does not fit the labels ({error})") from error


def is_the_papers_own_task(examples: Examples, method: str) -> bool:
    """The paper's method on NTU, where nothing is added to the paper's own preprocessing."""
    return method == "paper" and bool(examples.people) and examples.body.given == KINECT2


def learn_conventions(
    workspace: Workspace, examples: Examples, split: Split, method: str
) -> tuple[Conventions, np.ndarray]:
    """From a sample of the training clips; and the limits of oddness that the sample sets."""
    fit = partial(_fit_conventions, workspace.clips, examples, method)
    return workspace.run(fit, [split], "Conventions")[0]


def _fit_conventions(
    source: ClipSource, examples: Examples, method: str, split: Split
) -> tuple[Conventions, np.ndarray]:
    wanted = np.zeros_like(split.train)
    wanted[np.flatnonzero(split.train)[sample_of(int(split.train.sum()), 0)]] = True
    sample = source.in_order(wanted)
    conventions = Conventions.fit(examples.body, sample, examples.classes[wanted])
    if is_the_papers_own_task(examples, method):
        conventions = replace(conventions, habits=conventions.habits._replace(selective=False))
    assert conventions.axes
    return conventions, usual_limits(measures(conventions(sample), conventions.axes))


def train_recogniser(
    workspace: Workspace, examples: Examples, split: Split, settings: Settings, seed: int
) -> tuple[Recogniser, Fit[Any]]:
    conventions, limits = learn_conventions(workspace, examples, split, settings.method)
    is_plain = is_the_papers_own_task(examples, settings.method)
    prepared = workspace.prepared(Conventions.plain(examples.body) if is_plain else conventions)
    fit = _TRAIN[settings.method](prepared, examples, split, settings, seed)
    classes = [examples.labels[index] for index in examples.trained(split)]
    threshold = _threshold(fit.held_out.scores, settings.method, examples.holds_out_groups(split))
    familiarity = Familiarity(np.array([threshold]), limits)
    chosen = settings.cell() | {"seed": seed}
    return Recogniser(fit.model, conventions, familiarity, classes, fit.gain, chosen), fit


def _threshold(held_out: np.ndarray, method: str, of_new_people: bool) -> float:
    if not len(held_out):
        return float(np.finfo(np.float16).min)
    runner_up, top = np.sort(held_out, axis=1)[:, -2:].T
    threshold = np.quantile(top, _TAKEN_FOR_UNKNOWN)
    if not of_new_people or len(top) < _FEWEST_FOR_A_QUANTILE:
        low, high = np.median(runner_up), np.median(top)
        threshold = min(threshold, low + _NEW_PEOPLE_REACH[method] * (high - low))
    return float(threshold)


def validate(
    clips: ClipSource, examples: Examples, split: Split, settings: Sequence[Settings], seed: int
) -> list[float]:
    """The accuracy of each on held-out training clips, all in this process."""
    workspace, method = Workspace(clips), settings[0].method
    conventions, _ = learn_conventions(workspace, examples, split, method)
    return _VALIDATE[method](workspace.prepared(conventions), examples, split, settings, seed)
