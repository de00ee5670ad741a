"""Both methods as a scikit-learn estimator. It needs no Ray."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from harray.errors import InputError
from harray.methods import checked_method
from harray.runtime.storage.locations import Where
from harray.skeleton.estimators import common_body, save_model, seed_of, sorted_classes
from harray.skeleton.formats.arrays import as_poses
from harray.skeleton.formats.poses import Poses
from harray.skeleton.layouts.choice import LayoutChoice, chosen_layout
from harray.skeleton.layouts.known import name_of
from harray.skeleton.learning.calibration import FEWEST_GROUPS, probabilities
from harray.skeleton.learning.examples import Split
from harray.skeleton.learning.settings import ClassKs, Settings
from harray.skeleton.learning.workspace import ClipList, Workspace
from harray.skeleton.models import Judgement, Recogniser
from harray.skeleton.training import ClassWeight, clip_weights, examples_of, train_recogniser

_MOST_NAMED = 20
_NOBODY = -1e3  # the likeness of a clip without a body


class KeyPoseClassifier(ClassifierMixin, BaseEstimator):
    """Recognises actions in clips of (frames, bodies, joints, channels), or without the bodies.

    Parameters
    ----------
    method : "best" or "paper"
    layout : a layout's name, its file or a `Layout`; by default the clips tell it
    random_state : int, RandomState or None
    k : key poses in each codebook; for "paper", also a list with one K for each class
    levels : levels of the temporal pyramid
    C : the weight of errors against the size of the weights
    class_weight : "balanced", or a weight by class

    `k`, `levels` and `C` take the method's defaults when None.
    """

    def __init__(
        self,
        method: str = "best",
        layout: LayoutChoice | None = None,
        random_state: int | np.random.RandomState | None = 0,
        *,
        k: ClassKs | None = None,
        levels: int | None = None,
        C: float | None = None,
        class_weight: ClassWeight = None,
    ) -> None:
        self.method, self.layout, self.random_state = method, layout, random_state
        self.k, self.levels, self.C, self.class_weight = k, levels, C, class_weight

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.allow_nan = False, True
        return tags

    def fit(
        self,
        X: Iterable[ArrayLike],
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> KeyPoseClassifier:
        """With `groups`, such as who performs each clip, probabilities suit unseen groups."""
        settings = Settings.of(checked_method(self.method), self.k, self.levels, self.C)
        given = as_poses(X, None if self.layout is None else chosen_layout(self.layout))
        labels, owners = (
            column_or_1d(y, warn=True),
            None if groups is None else column_or_1d(groups),
        )
        if len(labels) != len(given) or (owners is not None and len(owners) != len(given)):
            raise InputError(f"there are {len(given)} clips; give one label, and group, for each")
        sorted_classes(labels)
        weights, has_body = self._weights(labels, sample_weight), _has_body(given)
        kept = np.flatnonzero(has_body & (weights > 0))
        if len(names := np.unique(labels[kept])) < 2:
            empty = "" if has_body.all() else f" ({_name_empty(has_body)})"
            raise InputError(f"training needs clips of at least two classes{empty}")
        if not has_body.all():
            warnings.warn(f"{_name_empty(has_body)}; left out of training", stacklevel=2)
        body = common_body(given, "clip")
        examples = examples_of(labels[kept], None if owners is None else owners[kept], body)
        if (weights[kept] != 1).any():
            examples = replace(examples, weights=weights[kept])
        split = Split.everything(len(kept))
        if owners is not None and not examples.holds_out_groups(split):
            warnings.warn(
                f"with fewer than {FEWEST_GROUPS} groups, probabilities are calibrated on clips "
                "held out at random, and may be too sure of a new group",
                stacklevel=2,
            )
        if not isinstance(settings.k, int):  # given in the order of `classes_`
            ks = dict(zip(names.tolist(), settings.class_ks(len(names)), strict=True))
            settings = replace(settings, k=tuple(ks[name] for name in examples.labels))
        workspace = Workspace(ClipList([given[index].rows for index in kept]))
        found, _ = train_recogniser(
            workspace, examples, split, settings, seed_of(self.random_state)
        )
        self.classes_, self.recogniser_ = names, found.with_sorted_classes()
        return self

    def _weights(self, labels: np.ndarray, sample_weight: Any) -> np.ndarray:
        own = np.asarray(1 if sample_weight is None else sample_weight, np.float64)
        if own.shape not in ((), labels.shape):
            raise InputError(f"there are {len(labels)} clips; give one sample_weight for each")
        weights = own * np.ones(len(labels))
        if self.class_weight is not None:
            weights *= clip_weights(labels, self.class_weight)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("a weight is negative or no number; give zero or more")
        return weights

    def _judge(self, X: Iterable[ArrayLike], likeness: bool = False) -> Judgement:
        check_is_fitted(self)
        flat, joints = self.recogniser_.conventions.habits.flat, self.recogniser_.joints
        given = as_poses(X, self.recogniser_.layout, flat=flat)
        if given and given[0].rows.joints.shape[1] != joints:
            raise InputError(f"clip 0 has {given[0].rows.joints.shape[1]} joints, not {joints}")
        kept = np.flatnonzero(has_body := _has_body(given))
        if not likeness and not has_body.all():
            if not len(kept):
                raise InputError(_name_empty(has_body))
            warnings.warn(f"{_name_empty(has_body)}; every class is as likely", stacklevel=3)
        found = self.recogniser_.judge([given[index].rows for index in kept], likeness)
        if found.turned:
            first, why = next(iter(found.turned.items()))
            said = f"clip {_listed(kept[list(found.turned)])}: turned to the training clips' axes"
            warnings.warn(f"{said} (clip {kept[first]}: {why})", stacklevel=3)
        scores = np.zeros((len(given), len(self.classes_)), np.float32)
        all_likeness = np.full(len(given), _NOBODY)
        scores[kept], all_likeness[kept] = found.scores, found.likeness
        return Judgement(scores, all_likeness, {})

    def decision_function(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """(clips, classes); for two classes (clips,), positive for the second."""
        scores = self._judge(X).scores
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """The likeliest class, also of a clip that is like none; see `is_known`."""
        winners = self._judge(X).scores.argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Iterable[ArrayLike]) -> np.ndarray:
        return probabilities(self._judge(X).scores, self.recogniser_.gain)

    def score_samples(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """How like the trained classes each clip is. Below zero, it is none of them."""
        return self._judge(X, likeness=True).likeness

    def is_known(self, X: Iterable[ArrayLike]) -> np.ndarray:
        return self._judge(X, likeness=True).likeness >= 0

    def save(self, path: Where) -> None:
        """Write one file of arrays and JSON. Only another skeleton model is ever replaced."""
        check_is_fitted(self)
        save_model(path, self.recogniser_.description(), self.recogniser_.arrays())

    @classmethod
    def load(cls, path: Where) -> KeyPoseClassifier:
        """A model from `save` or from `harray skeleton train`."""
        found = Recogniser.load(path).with_sorted_classes()
        chosen = found.settings
        loaded = cls(
            found.model.method, name_of(found.layout) or found.layout, chosen["seed"],
            k=chosen["k"], levels=chosen["levels"], C=chosen["c"],
        )  # fmt: skip
        loaded.classes_, loaded.recogniser_ = np.array(found.classes), found
        return loaded


def _has_body(given: Sequence[Poses]) -> np.ndarray:
    return np.array([len(poses.rows.frames) > 0 for poses in given], bool)


def _listed(indexes: np.ndarray) -> str:
    more = f" and {len(indexes) - _MOST_NAMED} more" if len(indexes) > _MOST_NAMED else ""
    return ", ".join(map(str, indexes[:_MOST_NAMED])) + more


def _name_empty(has_body: np.ndarray) -> str:
    return f"clip {_listed(np.flatnonzero(~has_body))}: no frame holds a usable body"
