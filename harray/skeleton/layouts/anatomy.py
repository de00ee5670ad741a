"""A layout from the names of its joints."""

import re
from collections.abc import Sequence
from functools import lru_cache

from harray.errors import InputError
from harray.skeleton.layouts.layout import MAX_JOINTS, Layout, Place

SIDES = ("left", "right")
FINGERS = ("thumb", "index", "middle", "ring", "pinky")

_ARM = ("shoulder", "elbow", "wrist", "hand", "index")
_LEG = ("hip", "knee", "ankle", "foot", "big_toe", "foot_index")
_OTHERS_A_PART, _MOST_OTHER_PARTS = 4, 5


@lru_cache(maxsize=4096)
def standard_name(name: str) -> str:
    """left_shoulder for LShoulder, "Shoulder left" or l_shoulder."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\b[LR])(?=[A-Z][a-z])", " ", name)
    words = [{"l": "left", "r": "right"}.get(w, w) for w in re.findall(r"[^\W_]+", spaced.lower())]
    return "_".join(sorted(words, key=lambda word: word not in SIDES))


def from_names(names: Sequence[str], third: str | None = None) -> Layout:
    """A person's limbs where the names tell them. Other joints form parts in their own order."""
    index = {standard_name(name): joint for joint, name in enumerate(names)}
    if not 2 <= len(index) == len(names) <= MAX_JOINTS:
        raise InputError(f"a layout needs from 2 to {MAX_JOINTS} joints, each of another name")
    shoulders, hips = (_both(index, name) for name in ("shoulder", "hip"))
    parts: dict[str, Sequence[Place]] = {}
    axes: tuple[Place | None, ...] = (None,) * 4
    if shoulders and hips:
        neck, pelvis = index.get("neck", shoulders), index.get("mid_hip", hips)
        axes = (*shoulders, pelvis, neck)
        parts["trunk"] = [pelvis, neck, *(index[n] for n in ("head", "nose") if n in index)]
        for limb, root, chain in (("arm", neck, _ARM), ("leg", pelvis, _LEG)):
            for side in SIDES:
                joints = (index.get(f"{side}_{name}") for name in chain)
                parts[f"{side} {limb}"] = [root, *(j for j in joints if j is not None)]
    else:
        size = max(_OTHERS_A_PART, -(-len(names) // _MOST_OTHER_PARTS))
        for start in range(0, len(names), size):
            joints_in_part = range(start, min(start + size, len(names)))
            parts[f"from {names[start]}"] = [*([start - 1] if start else []), *joints_in_part]
    lefts = (name.removeprefix("left") for name in index if name.startswith("left"))
    pairs = [(index[f"left{n}"], index[f"right{n}"]) for n in lefts if f"right{n}" in index]
    return Layout(axes[0], axes[1], axes[2], axes[3], parts, pairs, names, third)


def _both(index: dict[str, int], name: str) -> tuple[int, ...]:
    found = tuple(index[f"{side}_{name}"] for side in SIDES if f"{side}_{name}" in index)
    return found if len(found) == 2 else ()
