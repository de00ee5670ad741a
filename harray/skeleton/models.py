"""A trained model of either method, as users use and store it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from harray.errors import InputError
from harray.methods import DETECTOR
from harray.runtime.compiled.threads import one_thread
from harray.runtime.storage.locations import Where
from harray.runtime.storage.model_file import Arrays, load_model, prefixed, under
from harray.skeleton.best.model import BestModel, Linear
from harray.skeleton.clips.clip import Clip
from harray.skeleton.layouts.body import Body
from harray.skeleton.layouts.known import KNOWN, name_of
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.paper.model import PaperModel
from harray.skeleton.preparation.conventions import Conventions
from harray.skeleton.preparation.oddness import measures, oddness

KIND = "skeleton"

_CLIPS_AT_A_TIME = 256
_DESCRIBED = ("classes", "gain", "settings", "record")


class Familiarity(NamedTuple):
    threshold: np.ndarray  # (1,): the least top score of a clip that counts as known
    limits: np.ndarray  # of the measures of oddness


class Judgement(NamedTuple):
    scores: np.ndarray  # (clips, classes)
    likeness: np.ndarray  # (clips,): to the trained classes; negative for a clip of none of them
    turned: dict[int, str]  # why, by the clip's place


@dataclass(frozen=True)
class Recogniser:
    """A model with what it takes to use it: its classes, its calibration and its history."""

    model: PaperModel | BestModel
    conventions: Conventions
    familiarity: Familiarity | None  # a model of format 1 or 2 takes every clip for known
    classes: list[Any]
    gain: float
    settings: dict[str, Any]  # k, levels, c and seed
    record: dict[str, Any] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return self.conventions.body.given

    @property
    def joints(self) -> int:
        return self.conventions.body.tracked_joints

    @one_thread()
    def judge(self, clips: Sequence[Clip], likeness: bool = True) -> Judgement:
        """Without `likeness`, which takes a little time, every clip's is zero."""
        found = Judgement(
            np.zeros((len(clips), len(self.classes)), np.float32), np.zeros(len(clips)), {}
        )
        for start in range(0, len(clips), _CLIPS_AT_A_TIME):
            rows = slice(start, start + _CLIPS_AT_A_TIME)
            prepared, turned = self.conventions.prepared(clips[rows])
            found.scores[rows] = self.model.scores(prepared)
            found.turned.update({start + index: note for index, note in turned.items()})
            if likeness:
                found.likeness[rows] = self._likeness(prepared, found.scores[rows])
        return found

    def _likeness(self, prepared: list[Clip], scores: np.ndarray) -> np.ndarray:
        if not self.familiarity or not self.conventions.axes:
            return np.exp(scores.max(axis=1))
        likeness = scores.max(axis=1) - self.familiarity.threshold[0]
        odd = oddness(measures(prepared, self.conventions.axes), self.familiarity.limits)
        return np.where(odd > 0, np.minimum(likeness, 0) - odd, likeness)

    def description(self) -> dict[str, Any]:
        """What its file holds beside the arrays."""
        described = {name: getattr(self, name) for name in _DESCRIBED}
        model = {"method": self.model.method, "features": self.model.features()}
        return described | model | body_description(self.conventions.body)

    def arrays(self) -> Arrays:
        familiarity = prefixed(
            "familiarity", self.familiarity._asdict() if self.familiarity else {}
        )
        return self.model.arrays() | self.conventions.arrays() | familiarity

    def with_sorted_classes(self) -> Recogniser:
        """Training orders NTU's classes by number, and scikit-learn expects them by name."""
        order = sorted(range(len(self.classes)), key=self.classes.__getitem__)
        arrays = self.model.arrays()
        arrays |= {name: arrays[name][..., order] for name in Linear._fields if name in arrays}
        k = self.settings["k"]
        return replace(
            self,
            model=self.model.from_arrays(arrays, self.model.layout),
            classes=[self.classes[index] for index in order],
            settings=self.settings | {"k": k if isinstance(k, int) else [k[i] for i in order]},
        )

    @staticmethod
    def load(where: Where) -> Recogniser:
        described, arrays = load_model(where, KIND)
        if described["method"] == DETECTOR:
            raise InputError(f"{where} finds actions in recordings; use detect or ActionDetector")
        return Recogniser.of(described, arrays)

    @staticmethod
    def of(described: dict[str, Any], arrays: Arrays) -> Recogniser:
        body, familiarity = described_body(described), under("familiarity", arrays)
        build = PaperModel.from_arrays if described["method"] == "paper" else BestModel.from_arrays
        return Recogniser(
            build(arrays, body.layout),
            Conventions.from_arrays(arrays, body),
            Familiarity(**familiarity) if familiarity else None,
            **{name: described[name] for name in _DESCRIBED},
        )


def body_description(body: Body) -> dict[str, Any]:
    return {"layout": asdict(body.given), "joints": body.tracked_joints}


def described_body(described: dict[str, Any]) -> Body:
    layout = Layout(**described["layout"])
    return Body(KNOWN.get(name_of(layout) or "", layout), described["joints"])
