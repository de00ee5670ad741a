"""What the columns of a table of poses are, from their headings."""

import re
from functools import lru_cache
from typing import NamedTuple

from harray.errors import InputError
from harray.skeleton.layouts.anatomy import standard_name

_CHANNELS = {"x": 0, "y": 1, "z": 2} | dict.fromkeys(
    ("c", "v", "s", "conf", "confidence", "score", "likelihood", "visibility", "vis", "visible"), 3
)
_FRAME = re.compile(r"frames?(_(id|idx|index|no|nr|num|number))?")
_TIME = re.compile(r"t|seconds|ms|time(_?stamp)?(_(s|sec|seconds|ms|us))?")
_PERSON = re.compile(r"(person|track|body|individual|instance)(_(id|idx|index))?|id")
_CLIP = re.compile(r"(clip|video|file|sequence|sample|recording)(_?(id|name))?")
_NUMBERED = re.compile(r"((joint|j|kp|kpt|keypoint|landmark|lm|point|p|pose)_)?(\d{1,9})")
_NOT_JOINTS = ("bbox", "box", "person", "detection", "image")
_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]\s*$")


class Columns(NamedTuple):
    joints: list[list[list[int]]]  # for each body and joint, the column of each channel
    names: tuple[str, ...] = ()  # none where the joints are numbered
    third: str | None = None
    frame: int | None = None
    time: int | None = None
    person: int | None = None
    clip: int | None = None


@lru_cache(maxsize=64)
def named_columns(headings: tuple[str, ...]) -> Columns:
    """From headings like x0, y0 or nose_x, nose_y. Without such, `joints` is empty."""
    plain = [standard_name(re.sub(r"\d+", r" \g<0> ", _UNIT.sub("", h[:200]))) for h in headings]
    channels: dict[str, dict[int, int]] = {}
    for column, heading in enumerate(plain):
        words = heading.split("_")
        after_side = int(words[0] in ("left", "right") and len(words) > 1)
        place = next((at for at in (-1, after_side) if words[at] in _CHANNELS), None)
        if place is None or len(words) < 2:
            continue
        channel = _CHANNELS[words.pop(place)]
        if words[0] not in _NOT_JOINTS:
            _add(channels.setdefault("_".join(words), {}), channel, column, headings[column])
    channels = {name: own for name, own in channels.items() if 0 in own or 1 in own}
    numbers = [_NUMBERED.fullmatch(name) for name in channels]
    names = list(channels)
    if all(numbers):
        names.sort(key=lambda name: int(name.rpartition("_")[2]))
    others = (
        next((column for column, heading in enumerate(plain) if kind.fullmatch(heading)), None)
        for kind in (_FRAME, _TIME, _PERSON, _CLIP)
    )
    joints, third = _alike({name: channels[name] for name in names})
    return Columns([joints] if joints else [], () if all(numbers) else (*names,), third, *others)


def deeplabcut_columns(rows: dict[str, list[str]]) -> Columns:
    """From its heading rows, by their first cells. Points that belong to no animal are left out."""
    parts = rows["bodyparts"]
    animals: dict[str, dict[str, dict[int, int]]] = {}
    owners = rows.get("individuals", [""] * len(parts))
    for column, (owner, part, axis) in enumerate(zip(owners, parts, rows["coords"], strict=False)):
        if axis.lower() in _CHANNELS and part and owner != "single":
            own = animals.setdefault(owner, {}).setdefault(part, {})
            _add(own, _CHANNELS[axis.lower()], column, f"{part} {axis}")
    if len({frozenset(own) for own in animals.values()}) != 1:
        raise InputError("its animals have no body parts, or not the same ones")
    names = tuple(next(iter(animals.values())))
    bodies = [_alike({name: own[name] for name in names}) for own in animals.values()]
    if len({len(joints[0]) for joints, _ in bodies}) > 1:
        raise InputError("its animals do not have the same coordinates")
    frame = [cell.lower() for cell in rows["coords"]].index("coords")
    return Columns([joints for joints, _ in bodies], names, bodies[0][1], frame=frame)


def _add(own: dict[int, int], channel: int, column: int, heading: str) -> None:
    if own.setdefault(channel, column) != column:
        raise InputError(f"two columns give {heading!r}; keep one")


def _alike(joints: dict[str, dict[int, int]]) -> tuple[list[list[int]], str | None]:
    """Each joint's columns, and what a third is. A confidence that only others have is -1."""
    has_depth = any(2 in own for own in joints.values())
    for name, own in joints.items():
        if missing := [axis for axis in range(2 + has_depth) if axis not in own]:
            raise InputError(f"it has no column for the {'xyz'[missing[0]]} of joint {name}")
    kept = [*range(2 + has_depth), *([3] if any(3 in own for own in joints.values()) else [])]
    columns = [[own.get(channel, -1) for channel in kept] for own in joints.values()]
    return columns, None if has_depth else "confidence"
