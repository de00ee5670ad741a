"""What the training clips have in common, and the steps that bring any clip into line with it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from harray.errors import InputError
from harray.runtime.storage.model_file import Arrays, prefixed, under
from harray.skeleton.best.people import actors
from harray.skeleton.clips.clip import Clip
from harray.skeleton.layouts.body import Body
from harray.skeleton.preparation.axes import Axes, Turn, postures
from harray.skeleton.preparation.bystanders import main_actor, manner, without
from harray.skeleton.preparation.idle import without_idle_ends
from harray.skeleton.preparation.unseen import Completion

_OUTLINE_STEPS = 12
_SOME_OF_A_CLASS = 0.3


class Habits(NamedTuple):
    flat: bool = False  # a clip's depth is dropped
    deep: bool = False  # a clip without depth is refused
    selective: bool = False  # bystanders and idle frames are left out
    alone: bool = False  # no class has two actors
    walking: bool = False  # a lone actor may walk across the scene
    passing: bool = False  # in some class, one of two actors does


@dataclass(frozen=True)
class Conventions:
    body: Body
    completion: Completion
    habits: Habits
    axes: Axes | None = None

    @staticmethod
    def plain(body: Body) -> Conventions:
        """They only fill in hidden joints."""
        return Conventions(body, Completion.plain(body.given, body.tracked_joints), Habits())

    @staticmethod
    def fit(body: Body, clips: Sequence[Clip], classes: np.ndarray) -> Conventions:
        flat = clips[0].is_flat
        found = Conventions(body, Completion.fit(clips, body.given), Habits(flat, not flat, True))
        manners = [manner(found.completion.completed(clip)) for clip in clips]
        classes = np.unique(classes, return_inverse=True)[1]

        def shares(flags: Sequence[bool]) -> np.ndarray:
            return np.bincount(classes, flags) / np.bincount(classes)

        walking = shares([bool(m.walks[m.rows > 0].all()) for m in manners]).max()
        # Bystanders are alike in all classes.
        passing = np.ptp(shares([bool(m.passers_by().any()) for m in manners]))
        habits = found.habits._replace(walking=walking > 0.1, passing=passing > 0.5)
        found = replace(found, habits=habits)
        cast = actors([found._completed(found._people(clip)) for clip in clips], _OUTLINE_STEPS)
        alone = shares((cast.together.mean(axis=1) > 0.5).tolist()).max() < _SOME_OF_A_CLASS
        axes = Axes.fit(postures(cast.joints[:, 0]), classes, body.layout)
        return replace(found, habits=habits._replace(alone=alone), axes=axes)

    def __call__(self, clips: Sequence[Clip]) -> list[Clip]:
        return self.prepared(clips)[0]

    def prepared(self, clips: Sequence[Clip]) -> tuple[list[Clip], dict[int, str]]:
        """With all the joints of `body`; and by their places, why some were turned."""
        people = [self._people(clip) for clip in clips]
        whole = [self._completed(clip) for clip in people]
        turns = self.turns(whole)
        for index, (matrix, _) in turns.items():
            turned = people[index]._replace(joints=people[index].joints @ matrix)
            whole[index] = self._completed(turned)
        return whole, {index: turn.note for index, turn in turns.items()}

    def turns(self, whole: list[Clip], wary: bool = False) -> dict[int, Turn]:
        if not self.axes or not whole:
            return {}
        return self.axes.turns(postures(outlines(whole)), self.body.layout, wary)

    def in_dimensions(self, clip: Clip) -> Clip:
        if self.habits.deep and len(clip.frames) and clip.is_flat:
            raise InputError(
                "the poses are in 2D, and the model's in 3D; train on poses like these"
            )
        if self.habits.flat and not clip.is_flat:
            return clip._replace(joints=clip.joints * np.array([1, 1, 0], np.float32))
        return clip

    def without_bystanders(self, clip: Clip) -> Clip:
        if not clip.tracks.any():
            return clip
        found = manner(clip)
        passing = found.passers_by(self.habits.walking) & (not self.habits.passing)
        clip = without(clip, found.stands | passing)
        return main_actor(clip) if self.habits.alone else clip

    def _people(self, clip: Clip) -> Clip:
        clip = self.completion.completed(self.in_dimensions(clip))
        return without_idle_ends(self.without_bystanders(clip)) if self.habits.selective else clip

    def _completed(self, clip: Clip) -> Clip:
        return Clip(clip.frames, clip.tracks, self.body.completed(clip.joints))

    def arrays(self) -> Arrays:
        arrays = prefixed("completion", asdict(self.completion)) | {"habits": np.array(self.habits)}
        return prefixed(
            "conventions", arrays | prefixed("axes", asdict(self.axes) if self.axes else {})
        )

    @staticmethod
    def from_arrays(arrays: Arrays, body: Body) -> Conventions:
        """Plain ones for a model of format 1 or 2."""
        if not (own := under("conventions", arrays)):
            return Conventions.plain(body)
        axes, habits = under("axes", own), Habits(*own["habits"].tolist())
        completion = Completion(**under("completion", own))
        return Conventions(body, completion, habits, Axes(**axes) if axes else None)


def outlines(clips: list[Clip]) -> np.ndarray:
    """(clips, steps, joints, 3): the main actor, smoothed to a few steps."""
    return actors(clips, _OUTLINE_STEPS).joints[:, 0]
