"""A skeleton's joints, parts and axes."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from harray.errors import InputError

Place = int | tuple[int, ...]  # a joint, or the middle of several

MAX_JOINTS = 256
AXES = ("left_shoulder", "right_shoulder", "spine_base", "spine")


@dataclass(frozen=True)
class Layout:
    """Joints by their index in a frame, from zero. A tuple stands for the middle of its joints.

    `parts` lists each body part's joints from the trunk outwards: neighbours in a list are
    joined by a bone, and a limb may begin with the trunk's joint that it hangs from. `pairs`
    holds the left and right joints that change places in a mirror.

    Without shoulders, the pairs tell left from right. Without a spine, the body's length runs
    from the later half of the joints to the earlier half. `third` says what the third of three
    channels is, "depth" or "confidence"; by default the values tell.
    """

    left_shoulder: Place | None = None
    right_shoulder: Place | None = None
    spine_base: Place | None = None
    spine: Place | None = None
    parts: Mapping[str, Sequence[Place]] = field(default_factory=dict)
    pairs: Sequence[tuple[int, int]] = ()
    names: Sequence[str] = ()
    third: str | None = None

    def __post_init__(self) -> None:
        try:
            checked: dict[str, Any] = {
                **{a: None if (p := getattr(self, a)) is None else _place(p) for a in AXES},
                "parts": {str(n): tuple(map(_place, places)) for n, places in self.parts.items()},
                "pairs": tuple((_index(left), _index(right)) for left, right in self.pairs),
                "names": tuple(map(str, self.names)),
            }
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"a layout takes joint indexes from 0 to {MAX_JOINTS - 1}: one for each shoulder "
                "and spine joint, a list for each named part, and two for each pair"
            ) from error
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for ends in ((self.left_shoulder, self.right_shoulder), (self.spine_base, self.spine)):
            if ends != (None, None) and (None in ends or ends[0] == ends[1]):
                raise InputError("a layout needs two different shoulders and two spine joints")
        if not self.parts or not all(self.parts.values()):
            raise InputError("a layout needs body parts, each with at least one joint")
        if len({joint for pair in self.pairs for joint in pair}) < 2 * len(self.pairs):
            raise InputError("a joint stands twice in the layout's left-right pairs")
        if self.joints < 2 or 0 < len(self.names) < self.joints:
            raise InputError("a layout needs two joints at least, and a name for each or for none")
        if self.third not in (None, "depth", "confidence"):
            raise InputError(f"the third channel is 'depth' or 'confidence', not {self.third!r}")

    @property
    def axes(self) -> tuple[Any, ...]:
        return self.left_shoulder, self.right_shoulder, self.spine_base, self.spine

    @cached_property
    def joints(self) -> int:
        """The fewest joints that a frame can have."""
        groups = (self.axes, *self.parts.values(), *self.pairs)
        last = max(int(np.max(place)) for group in groups for place in group if place is not None)
        return max(last + 1, len(self.names))

    @property
    def bones(self) -> list[tuple[Any, Any]]:
        return [bone for places in self.parts.values() for bone in pairwise(places)]

    def mirror_order(self, joints: int) -> np.ndarray:
        order = np.arange(joints)
        for left, right in self.pairs:
            order[left], order[right] = right, left
        return order


def _index(value: Any) -> int:
    if not 0 <= operator.index(value) < MAX_JOINTS:
        raise ValueError(value)
    return operator.index(value)


def _place(value: Any) -> Place:
    if not isinstance(value, tuple | list):
        return _index(value)
    first, *others = sorted(set(map(_index, value)))
    return (first, *others) if others else first
