"""The record that every reader ends in, and the way there from a file's keypoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from harray.errors import InputError
from harray.skeleton.clips.clip import MAX_FRAMES, Clip, mark_lost_joints, to_array, with_bodies
from harray.skeleton.clips.tracking import tracked
from harray.skeleton.formats.channels import coordinates, has_confidence
from harray.skeleton.layouts.anatomy import standard_name
from harray.skeleton.layouts.choice import (
    WrongLayout,
    describe,
    joint_order,
    layout_by_count,
    layout_by_names,
    require_joints,
)
from harray.skeleton.layouts.known import name_of
from harray.skeleton.layouts.layout import MAX_JOINTS, Layout


class Keypoints(NamedTuple):
    """As a file has them: a row for each body in each frame."""

    frames: np.ndarray  # (N,), never falling, from zero
    values: np.ndarray  # (N, joints, 2 to 4): x, y, perhaps z, perhaps a confidence
    frame_count: int
    ids: np.ndarray | None = None  # (N,): who each is, if the file says so
    names: tuple[str, ...] = ()  # of the joints, if the file gives them
    layout: Layout | None = None  # if the format tells it
    third: str | None = None  # what the third of three channels is, if the file says so
    ids_are_slots: bool = False  # in an array, people may or may not keep their places


class Joints(np.ndarray):
    """An array of joints that knows its layout, so that an estimator need not be told."""

    layout: Layout | None = None
    third: str | None = None

    def __array_finalize__(self, source: Any) -> None:
        if getattr(source, "shape", ())[-2:] == self.shape[-2:]:
            vars(self).update(getattr(source, "__dict__", {}))

    def __getitem__(self, key: Any) -> Any:
        picked = super().__getitem__(key)
        axes = key if isinstance(key, tuple) else (key,)
        if isinstance(picked, Joints) and (
            len(axes) > self.ndim - 2 or any(a is ... for a in axes)
        ):
            return np.asarray(picked)  # its joints or channels may be others now
        return picked

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else super().__array_wrap__(array, context, False)

    def __reduce__(self) -> Any:
        return with_layout, (np.asarray(self), self.layout, self.third)


def with_layout(array: np.ndarray, layout: Any, third: Any) -> Joints:
    joints = array.view(Joints)
    joints.layout, joints.third = layout, third
    return joints


def as_joints(clip: Clip, frames: int, layout: Layout) -> Joints:
    """It says that it has depths only where they would be mistaken, since users may write
    confidences over them."""
    third = "depth" if has_confidence(clip.joints, None, layout.third) else None
    return with_layout(to_array(clip, frames), layout, third)


@dataclass(frozen=True, eq=False)
class Poses:
    frame_count: int
    body_ids: tuple[int, ...]  # in the order of their first appearance
    rows: Clip
    layout: Layout
    confidence: np.ndarray | None = None  # (rows, joints)

    @property
    def joints(self) -> np.ndarray:
        """(frames, bodies, joints, 3) float32, a slot for each body id; NaN for an absent body or
        a hidden joint. For poses in 2D the third number is the confidence, or else zero."""
        if self.confidence is None or not self.rows.is_flat:
            return as_joints(self.rows, self.frame_count, self.layout)
        rows = self.rows._replace(joints=self.rows.joints.copy())
        rows.joints[..., 2] += self.confidence
        return with_layout(to_array(rows, self.frame_count), self.layout, "confidence")


def poses_of(found: Keypoints, wanted: Layout | None, flat: bool = False) -> Poses:
    """With the joints in the order of `wanted`, hidden ones as NaN, and each person tracked."""
    if found.frame_count > MAX_FRAMES or found.values.shape[1] > MAX_JOINTS:
        raise InputError(f"beyond the limit of {MAX_FRAMES:,} frames or {MAX_JOINTS} joints")
    layout, order = _layout_and_order(found, wanted)
    confident = has_confidence(found.values, found.third, "confidence" if flat else layout.third)
    values = found.values
    if confident and not (values[:1, :, -1] > 0).any() and not (values[..., -1] > 0).any():
        values, confident = values[..., :-1], False  # its writer left them all at zero
    if order is not None and order != list(range(values.shape[1])):
        values = np.where(np.array(order)[:, None] < 0, np.float32(np.nan), values[:, order])
    values, (ids, tracks) = np.require(values, np.float32, "C"), _numbered(found)
    clip = Clip(found.frames.astype(np.int32), tracks, coordinates(values, confident))
    confidence = values[..., -1] if confident else None
    if not (keep := mark_lost_joints(clip.tracks, clip.joints)).all():
        clip, confidence = clip.rows(keep), None if confidence is None else confidence[keep]
    if found.ids is None or found.ids_are_slots:
        clip = tracked(clip, in_any_order=found.ids is None)
        ids = range(clip.tracks.max(initial=-1) + 1)
    return Poses(found.frame_count, tuple(ids), clip, layout, confidence)


def in_layout(clip: Clip, own: Layout, wanted: Layout) -> Clip:
    if own == wanted:
        return clip
    found = Keypoints(clip.frames, clip.joints, 0, clip.tracks, (), own, "depth")
    return with_bodies(poses_of(found, wanted).rows)


def _numbered(found: Keypoints) -> tuple[Sequence[int], np.ndarray]:
    """The ids, and each row's track. Without ids, that is its place within its frame for now."""
    if found.ids is None:
        places = np.arange(len(found.frames)) - np.searchsorted(found.frames, found.frames)
        return (), places.astype(np.int32)
    if found.ids_are_slots:
        return (), found.ids.astype(np.int32)
    ids, first, tracks = np.unique(found.ids, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return ids[order].astype(int).tolist(), np.argsort(order)[tracks].astype(np.int32)


def sound_ids(frames: np.ndarray, ids: np.ndarray) -> np.ndarray | None:
    """None unless every row has one, and no two in a frame are equal."""
    if not ((ids >= 0) & (ids < 2**53) & (ids == np.floor(ids))).all():
        return None
    order = np.lexsort((ids, frames))
    repeated = (np.diff(ids[order]) == 0) & (np.diff(frames[order]) == 0)
    return None if repeated.any() else ids


def _layout_and_order(found: Keypoints, wanted: Layout | None) -> tuple[Layout, list[int] | None]:
    count, own = found.values.shape[1], found.layout
    if found.names:
        own = layout_by_names(found.names)
    layout = wanted or own or layout_by_count(count)
    if own is None or (own is layout and not found.names):
        require_joints(layout, count)
        return layout, None
    names = found.names or own.names
    if (order := joint_order(names, layout.names)) is not None:
        return layout, order
    # A user's own names for a tracker's joints, or the tracker's for the user's, go by place.
    shared = set(map(standard_name, names)) & set(map(standard_name, layout.names))
    fits = count == layout.joints or (not layout.names and count > layout.joints)
    if fits and (2 * len(shared) < count if found.names else not name_of(layout)):
        return layout, None
    raise WrongLayout(f"its joints are those of {describe(own)}, not of {describe(layout)}")
