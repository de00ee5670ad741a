"""Both methods as a scikit-learn estimator. It needs no Ray."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from harray.errors import InputError
from harray.runtime.model_file import load_model
from harray.runtime.storage import Location, Where
from harray.skeleton.calibration import assign_folds, fit_gain
from harray.skeleton.clip import Clip, from_array
from harray.skeleton.fitting import Training, fit_best, fit_paper
from harray.skeleton.layout import KINECT1, KINECT2, Layout, layout_for
from harray.skeleton.models import KIND, Recogniser
from harray.skeleton.settings import ClassKs, Settings


class KeyPoseClassifier(ClassifierMixin, BaseEstimator):
    """Recognises actions in clips of (frames, bodies, joints, 3) or (frames, joints, 3).

    Parameters
    ----------
    method : "best" or "paper"
    layout : "kinect2", "kinect1" or a `Layout`
    random_state : int, RandomState or None
    k : key poses in each codebook; for "paper", also a list with one K for each class
    levels : levels of the temporal pyramid
    C : the weight of errors against the size of the weights

    `k`, `levels` and `C` take the method's defaults when None.
    """

    def __init__(
        self,
        method: str = "best",
        layout: str | Layout = "kinect2",
        random_state: int | np.random.RandomState | None = 0,
        *,
        k: ClassKs | None = None,
        levels: int | None = None,
        C: float | None = None,
    ) -> None:
        self.method, self.layout, self.random_state = method, layout, random_state
        self.k, self.levels, self.C = k, levels, C

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.allow_nan = False, True
        return tags

    def fit(
        self, X: Iterable[ArrayLike], y: ArrayLike, groups: ArrayLike | None = None
    ) -> KeyPoseClassifier:
        """With `groups`, such as who performs each clip, probabilities suit unseen groups."""
        settings = Settings.of(self.method, self.k, self.levels, self.C)
        clips, labels = _clips(X), column_or_1d(y, warn=True)
        owners = None if groups is None else column_or_1d(groups)
        if len(labels) != len(clips) or (owners is not None and len(owners) != len(clips)):
            raise InputError(f"there are {len(clips)} clips; give one label, and group, for each")
        if any(label is None or label != label for label in labels):
            raise InputError("a label is missing; label that clip or leave it out")
        try:
            names, classes = np.unique(labels, return_inverse=True)
        except TypeError as error:
            raise InputError(f"the labels cannot be sorted ({error}); use one type") from error
        if len(names) < 2:
            raise InputError("training needs clips of at least two classes")
        joints, seed = clips[0].joints.shape[1], _seed(self.random_state)
        job = Training(
            clips,
            classes,
            names.tolist(),
            assign_folds(classes, owners, seed),
            layout_for(self.layout, joints),
            settings,
            seed,
        )
        model, held_out = fit_best(job) if self.method == "best" else fit_paper(job)
        self.classes_ = names
        self.recogniser_ = Recogniser(
            model, joints, names.tolist(), fit_gain(held_out), settings.cell() | {"seed": seed}
        )
        return self

    def _scores(self, X: Iterable[ArrayLike]) -> np.ndarray:
        check_is_fitted(self)
        return self.recogniser_.scores(_clips(X, self.recogniser_.joints))

    def decision_function(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """(clips, classes); for two classes (clips,), positive for the second."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Iterable[ArrayLike]) -> np.ndarray:
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Iterable[ArrayLike]) -> np.ndarray:
        check_is_fitted(self)
        return self.recogniser_.probabilities(_clips(X, self.recogniser_.joints))

    def save(self, path: Where) -> None:
        """Write one file of arrays and JSON. Only another skeleton model is ever replaced."""
        check_is_fitted(self)
        if Location.of(path).exists():
            try:
                load_model(path, KIND)
            except InputError:
                raise InputError(f"{path} is no skeleton model; choose another name") from None
        labels = [v.item() if isinstance(v, np.generic) else v for v in self.recogniser_.classes]
        if not all(type(label) in (str, int, float, bool) for label in labels):
            raise InputError("only labels that are text, numbers or booleans can be saved")
        dataclasses.replace(self.recogniser_, classes=labels).save(path)

    @classmethod
    def load(cls, path: Where) -> KeyPoseClassifier:
        """A model from `save` or from `harray skeleton train`."""
        found = Recogniser.load(path)
        layout, chosen = found.model.layout, found.settings
        named = "kinect2" if layout == KINECT2 else "kinect1" if layout == KINECT1 else layout
        loaded = cls(
            found.model.method, named, chosen["seed"],
            k=chosen["k"], levels=chosen["levels"], C=chosen["c"],
        )  # fmt: skip
        loaded.classes_, loaded.recogniser_ = np.array(found.classes), found
        return loaded


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def _clips(recordings: Iterable[ArrayLike], joints: int | None = None) -> list[Clip]:
    if isinstance(recordings, np.ndarray) and recordings.ndim == 3:
        raise InputError("give a list of clips; put a single clip in brackets")
    clips = []
    for index, recording in enumerate(recordings):
        try:
            clips.append(from_array(recording))
        except InputError as error:
            raise InputError(f"clip {index}: {error}") from None
        found = clips[-1].joints.shape[1]
        joints = joints or found
        if found != joints:
            raise InputError(f"clip {index} has {found} joints, not {joints}")
    return clips
