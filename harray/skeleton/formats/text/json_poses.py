"""OpenPose's and MMPose's JSON. msgspec reads the structure, and a kernel the numbers."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.scanning import BYTE_ORDER_MARK
from harray.skeleton.clips.clip import MAX_FRAMES, NoBody
from harray.skeleton.formats.poses import Keypoints, sound_ids
from harray.skeleton.formats.text.numbers import scan_arrays
from harray.skeleton.layouts.choice import WrongLayout
from harray.skeleton.layouts.known import BODY25, COCO18, HAND21
from harray.skeleton.layouts.layout import Layout

_NONE = msgspec.Raw(b"[]")
_NOT_POSES = "neither OpenPose's JSON nor MMPose's"


class _Person(msgspec.Struct, gc=False):
    pose_keypoints_2d: msgspec.Raw = _NONE
    pose_keypoints: msgspec.Raw = _NONE  # before version 1.3
    hand_left_keypoints_2d: msgspec.Raw = _NONE
    hand_right_keypoints_2d: msgspec.Raw = _NONE
    person_id: list[float] | float = -1


class _Instance(msgspec.Struct, gc=False):
    keypoints: msgspec.Raw
    keypoint_scores: msgspec.Raw = _NONE
    track_id: float | None = None


class _Frame(msgspec.Struct, gc=False):
    """Of either program."""

    people: list[_Person] | None = None
    instances: list[_Instance] | None = None
    frame_id: float | None = None


class _About(msgspec.Struct):
    keypoint_id2name: dict[int, str] = {}


class _Document(_Frame):
    instance_info: list[_Frame] | None = None  # from MMPose's demos
    meta_info: _About = msgspec.field(default_factory=_About)


_DECODER = msgspec.json.Decoder(_Document | list[_Frame])


def _decoded(content: bytes) -> Any:
    try:
        return _DECODER.decode(content)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # Python writes NaN, which JSON lacks.
        mended = content.removeprefix(BYTE_ORDER_MARK).replace(b"NaN", b"null")
        if mended != content:
            return _decoded(mended)
        is_json = isinstance(error, msgspec.ValidationError)
        cause = _NOT_POSES if is_json else "not whole JSON in UTF-8"
        raise InputError(f"{cause} ({error})") from None


def is_openpose_frame(content: bytes) -> bool:
    return getattr(_decoded(content), "people", None) is not None


def json_keypoints(content: bytes, wanted: Layout | None) -> Keypoints:
    document, names = _decoded(content), {}
    frames = document
    if isinstance(document, _Document):
        frames, names = document.instance_info or [document], document.meta_info.keypoint_id2name
    given: list[Any] = [frame.frame_id for frame in frames]
    if None in given:
        given = list(range(len(frames)))
    if frames and max(given) - min(given) >= MAX_FRAMES:
        raise InputError(f"beyond the limit of {MAX_FRAMES:,} frames")
    first = min(given, default=0)
    numbers = np.array([number - first for number in given], np.int64)
    order = np.argsort(numbers, kind="stable")
    frames, numbers = [frames[index] for index in order], numbers[order]
    if frames and all(frame.instances is not None for frame in frames):
        return _mmpose(frames, numbers)._replace(names=tuple(names[j] for j in sorted(names)))
    return _openpose(frames, numbers, wanted)


def openpose_frames(
    contents: Sequence[bytes], numbers: np.ndarray, wanted: Layout | None
) -> Keypoints:
    frames = []
    for number, content in zip(numbers.tolist(), contents, strict=True):
        try:
            frames.append(_decoded(content))
        except InputError as error:
            raise InputError(f"frame {number}: {error}") from None
    return _openpose(frames, numbers, wanted)


def _openpose(frames: Sequence[Any], numbers: np.ndarray, wanted: Layout | None) -> Keypoints:
    if not frames or any(getattr(frame, "people", None) is None for frame in frames):
        raise InputError(_NOT_POSES)
    people = [person for frame in frames for person in frame.people]
    rows, count = np.repeat(numbers, [len(frame.people) for frame in frames]), int(numbers[-1]) + 1
    if wanted == HAND21:
        hands = [h for p in people for h in (p.hand_left_keypoints_2d, p.hand_right_keypoints_2d)]
        return Keypoints(rows.repeat(2), _joints(_table(hands), 3), count, third="confidence")
    values = _joints(
        _table(
            [
                p.pose_keypoints if p.pose_keypoints_2d is _NONE else p.pose_keypoints_2d
                for p in people
            ]
        ),
        3,
    )
    ids = [p.person_id[0] if type(p.person_id) is list and p.person_id else -1 for p in people]
    layout = {25: BODY25, 18: COCO18}.get(values.shape[1])
    sound = sound_ids(rows, np.array(ids)) if ids[0] >= 0 else None
    return Keypoints(rows, values, count, sound, (), layout, "confidence")


def _mmpose(frames: Sequence[_Frame], numbers: np.ndarray) -> Keypoints:
    people = [person for frame in frames for person in frame.instances or ()]
    rows = np.repeat(numbers, [len(frame.instances or ()) for frame in frames])
    coordinates = _table([person.keypoints for person in people])
    joints = max(bytes(people[0].keypoints).count(b"[") - 1, 1)
    values = _joints(coordinates, coordinates.shape[1] // joints)
    third = None
    if any(person.keypoint_scores is not _NONE for person in people):
        scores = _table([person.keypoint_scores for person in people])
        if scores.shape != values.shape[:2] or values.shape[2] > 3:
            raise InputError("its keypoints and their scores differ in number")
        values, third = np.concatenate([values, scores[..., None]], axis=2), "confidence"
    ids = np.array([person.track_id for person in people], np.float64)
    return Keypoints(rows, values, int(numbers[-1]) + 1, sound_ids(rows, ids), third=third)


def _table(arrays: Sequence[msgspec.Raw]) -> np.ndarray:
    """A row for each JSON array. An empty one is all NaN."""
    counts = np.zeros(len(arrays), np.int64)
    numbers = scan_arrays(np.frombuffer(b"".join(arrays), np.uint8), counts)
    if len(arrays) and counts[-1] < 0:
        raise InputError("its keypoints are not all numbers")
    if not len(numbers):
        raise NoBody("no frame holds a usable body")
    if len(numbers) == len(arrays) * (width := int(counts.max())):
        return numbers.reshape(-1, width)
    if ((counts != width) & (counts != 0)).any() or width > 4096:
        raise WrongLayout("its people have different numbers of keypoints")
    table = np.full((len(arrays), width), np.nan, np.float32)
    table[counts > 0] = numbers.reshape(-1, width)
    return table


def _joints(table: np.ndarray, channels: int) -> np.ndarray:
    if not 2 <= channels <= 4 or table.shape[1] % channels:
        raise InputError(f"a person has {table.shape[1]} numbers, which make no whole keypoints")
    return table.reshape(len(table), -1, channels)
