"""Which joint is which, for the Kinects and for any other tracker."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from harray.errors import InputError


@dataclass(frozen=True)
class Layout:
    """Joints by their index in a frame, from zero.

    `parts` lists each body part's joints from the trunk outwards: neighbours in a list are
    joined by a bone, and a limb may begin with the trunk's joint that it hangs from. `pairs`
    holds the left and right joints that change places in a mirror.
    """

    left_shoulder: int
    right_shoulder: int
    spine_base: int
    spine: int
    parts: Mapping[str, Sequence[int]]
    pairs: Sequence[tuple[int, int]]

    def __post_init__(self) -> None:
        try:
            parts = {str(name): _indexes(joints) for name, joints in self.parts.items()}
            pairs = tuple((left, right) for left, right in map(_indexes, self.pairs))
            axes = _indexes(self.axes)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                "a layout takes joint indexes from zero: one for each shoulder and spine joint, "
                "a list for each named part, and two for each pair"
            ) from error
        if axes[0] == axes[1] or axes[2] == axes[3]:
            raise InputError("a layout needs two different shoulders and two spine joints")
        if not parts or not all(parts.values()):
            raise InputError("a layout needs body parts, each with at least one joint")
        if len({joint for pair in pairs for joint in pair}) < 2 * len(pairs):
            raise InputError("a joint stands twice in the layout's left-right pairs")
        names = ("left_shoulder", "right_shoulder", "spine_base", "spine", "parts", "pairs")
        for name, value in zip(names, (*axes, parts, pairs), strict=True):
            object.__setattr__(self, name, value)

    @property
    def axes(self) -> tuple[int, int, int, int]:
        return self.left_shoulder, self.right_shoulder, self.spine_base, self.spine

    @property
    def joints(self) -> int:
        """The fewest joints that a frame can have."""
        return 1 + max(max(group) for group in (self.axes, *self.parts.values(), *self.pairs))

    @property
    def bones(self) -> list[tuple[int, int]]:
        return [bone for joints in self.parts.values() for bone in pairwise(joints)]

    def mirror_order(self, joints: int) -> np.ndarray:
        order = np.arange(joints)
        for left, right in self.pairs:
            order[left], order[right] = right, left
        return order


def _indexes(values: Sequence[int]) -> tuple[int, ...]:
    indexes = tuple(map(operator.index, values))
    if any(index < 0 for index in indexes):
        raise ValueError(indexes)
    return indexes


KINECT2 = Layout(
    left_shoulder=4,
    right_shoulder=8,
    spine_base=0,
    spine=1,
    parts={
        "trunk": (0, 1, 20, 2, 3),
        "left arm": (20, 4, 5, 6, 7, 21, 22),
        "right arm": (20, 8, 9, 10, 11, 23, 24),
        "left leg": (0, 12, 13, 14, 15),
        "right leg": (0, 16, 17, 18, 19),
    },
    pairs=[*((j, j + 4) for j in (4, 5, 6, 7, 12, 13, 14, 15)), (21, 23), (22, 24)],
)
KINECT1 = Layout(
    left_shoulder=4,
    right_shoulder=8,
    spine_base=0,
    spine=2,  # this sensor's own spine joint lies just behind the hips, so it gives no axis
    parts={
        "trunk": (0, 1, 2, 3),
        "left arm": (2, 4, 5, 6, 7),
        "right arm": (2, 8, 9, 10, 11),
        "left leg": (0, 12, 13, 14, 15),
        "right leg": (0, 16, 17, 18, 19),
    },
    pairs=[(j, j + 4) for j in (4, 5, 6, 7, 12, 13, 14, 15)],
)
_NAMED = {"kinect2": KINECT2, "kinect1": KINECT1}


def named_layout(name: str) -> Layout:
    return _NAMED[name]


def layout_for(layout: str | Layout, joints: int) -> Layout:
    """The layout that the user chose, checked against the number of joints in the data."""
    if isinstance(layout, Layout):
        if joints < layout.joints:
            raise InputError(f"the layout names joint {layout.joints - 1}, but clips have {joints}")
        return layout
    if not isinstance(layout, str) or layout not in _NAMED:
        raise InputError(f"layout must be 'kinect2', 'kinect1' or a Layout, not {layout!r}")
    if joints != _NAMED[layout].joints:
        raise InputError(
            f"layout {layout!r} has {_NAMED[layout].joints} joints, but the clips have {joints}; "
            "use 'kinect2' for 25, 'kinect1' for 20, or a Layout of your own"
        )
    return _NAMED[layout]
