"""A data set's clips for an estimator, or for a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from harray.errors import InputError
from harray.runtime.inputs.sources import naming
from harray.runtime.storage.locations import Where
from harray.skeleton.clips.clip import Clip, Span
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.formats.poses import as_joints, in_layout
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.learning.workspace import Prepare
from harray.skeleton.preparation.conventions import Conventions


@dataclass(frozen=True, eq=False)
class Clips:
    clips: list[np.ndarray]  # each (frames, bodies, joints, 3), with NaN for what is not seen
    labels: np.ndarray
    groups: np.ndarray | None  # None if the data set has none
    names: np.ndarray
    splits: np.ndarray | None
    spans: list[list[Span]]  # of each recording; a trimmed clip has one, from end to end
    layout: Layout


def load_clips(data: Where) -> Clips:
    """In the order of their names. It needs no Ray."""
    store = ClipStore.open(data)
    clips = store.clips.in_order(np.ones(len(store.entries), bool))
    layout, pairs = store.layout, zip(clips, store.frame_counts, strict=True)
    columns = {key: store.described[key].to_pylist() for key in ("label", "group", "split")}
    texts = {key: np.array([value or "" for value in own]) for key, own in columns.items()}
    return Clips(
        clips=[as_joints(clip, frames, layout) for clip, frames in pairs],
        labels=texts["label"],
        groups=np.array(store.groups) if any(columns["group"]) else None,
        names=np.array(list(store.entries)),
        splits=texts["split"] if any(columns["split"]) else None,
        spans=store.spans,
        layout=layout,
    )


def converter(store: ClipStore, conventions: Conventions) -> Prepare:
    """Gives a data set's clips a model's joints. It refuses at once where that cannot be done."""
    layout, joints = conventions.body.given, conventions.body.tracked_joints
    convert: Prepare = partial(_converted, store.layout, layout)
    with naming(store.folder):
        (clip,) = convert([store.first_clip()])
        if conventions.in_dimensions(clip).joints.shape[1] != joints:
            raise InputError(
                f"its clips have {clip.joints.shape[1]} joints, and the model {joints}"
            )
    return convert


def _converted(own: Layout, wanted: Layout, clips: Sequence[Clip]) -> list[Clip]:
    return [in_layout(clip, own, wanted) for clip in clips]
