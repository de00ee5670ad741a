"""Both methods as a scikit-learn estimator. It needs no Ray."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from harray.errors import InputError
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import load_model, model_bytes
from harray.runtime.storage.outputs import claim_files
from harray.skeleton.clip import Clip
from harray.skeleton.formats.arrays import as_clips
from harray.skeleton.layout import KINECT1, KINECT2, Layout, layout_for
from harray.skeleton.learning.calibration import (
    FEWEST_GROUPS,
    probabilities,
)
from harray.skeleton.learning.examples import Split
from harray.skeleton.learning.settings import ClassKs, Settings
from harray.skeleton.learning.workspace import ClipList, Workspace
from harray.skeleton.models import KIND, Recogniser
from harray.skeleton.training import examples_of, train_recogniser

_MOST_NAMED = 20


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
        given, labels = as_clips(X), column_or_1d(y, warn=True)
        owners = None if groups is None else column_or_1d(groups)
        if len(labels) != len(given) or (owners is not None and len(owners) != len(given)):
            raise InputError(f"there are {len(given)} clips; give one label, and group, for each")
        clips, kept = _with_a_body(given)
        labels, owners = labels[kept], None if owners is None else owners[kept]
        if any(label is None or label != label for label in labels):
            raise InputError("a label is missing; label that clip or leave it out")
        try:
            names = np.unique(labels)
        except TypeError as error:
            raise InputError(f"the labels cannot be sorted ({error}); use one type") from error
        if len(names) < 2:
            empty = f" ({_name_empty(given)})" if len(clips) < len(given) else ""
            raise InputError(f"training needs clips of at least two classes{empty}")
        if len(clips) < len(given):
            warnings.warn(f"{_name_empty(given)}; left out of training", stacklevel=2)
        joints, everything = clips[0].joints.shape[1], np.ones(len(clips), bool)
        examples = examples_of(labels, owners, layout_for(self.layout, joints), joints)
        split = Split("all", everything, ~everything)
        if owners is not None and not examples.holds_out_groups(split):
            warnings.warn(
                f"with fewer than {FEWEST_GROUPS} groups, probabilities are calibrated on clips "
                "held out at random, and may be too sure of a new group",
                stacklevel=2,
            )
        if not isinstance(settings.k, int):  # given in the order of `classes_`
            ks = dict(zip(names.tolist(), settings.class_ks(len(names)), strict=True))
            settings = dataclasses.replace(settings, k=tuple(ks[name] for name in examples.labels))
        workspace, seed = Workspace(ClipList(clips)), _seed(self.random_state)
        recogniser, _ = train_recogniser(workspace, examples, split, settings, seed)
        self.classes_, self.recogniser_ = names, recogniser.with_sorted_classes()
        return self

    def _scores(self, X: Iterable[ArrayLike]) -> np.ndarray:
        check_is_fitted(self)
        given = as_clips(X, self.recogniser_.joints)
        clips, kept = _with_a_body(given)
        if given and not clips:
            raise InputError(_name_empty(given))
        if len(clips) < len(given):
            warnings.warn(f"{_name_empty(given)}; every class is as likely", stacklevel=3)
        scores = np.zeros((len(given), len(self.classes_)), np.float32)
        scores[kept] = self.recogniser_.scores(clips)
        return scores

    def decision_function(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """(clips, classes); for two classes (clips,), positive for the second."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Iterable[ArrayLike]) -> np.ndarray:
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Iterable[ArrayLike]) -> np.ndarray:
        return probabilities(self._scores(X), self.recogniser_.gain)

    def save(self, path: Where) -> None:
        """Write one file of arrays and JSON. Only another skeleton model is ever replaced."""
        check_is_fitted(self)
        labels = [v.item() if isinstance(v, np.generic) else v for v in self.recogniser_.classes]
        if not all(type(label) in (str, int, float, bool) for label in labels):
            raise InputError("only labels that are text, numbers or booleans can be saved")
        file, stored = Location.of(path), dataclasses.replace(self.recogniser_, classes=labels)
        with claim_files([file]):
            if file.exists():
                try:
                    load_model(file, KIND)
                except InputError:
                    raise InputError(f"{path} is no skeleton model; choose another name") from None
            file.write_bytes(model_bytes(KIND, stored.description(), stored.model.arrays()))

    @classmethod
    def load(cls, path: Where) -> KeyPoseClassifier:
        """A model from `save` or from `harray skeleton train`."""
        found = Recogniser.load(path).with_sorted_classes()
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


def _with_a_body(given: list[Clip | None]) -> tuple[list[Clip], list[int]]:
    """Those clips, and their places."""
    found = {index: clip for index, clip in enumerate(given) if clip is not None}
    return list(found.values()), list(found)


def _name_empty(given: list[Clip | None]) -> str:
    empty = [str(index) for index, clip in enumerate(given) if clip is None]
    more = f" and {len(empty) - _MOST_NAMED} more" if len(empty) > _MOST_NAMED else ""
    return f"clip {', '.join(empty[:_MOST_NAMED])}{more}: no frame holds a usable body"
