"""`live`: a frame for each line of text, and the events as they come."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from harray.errors import InputError
from harray.runtime.storage.locations import Where
from harray.skeleton.detection.model import Detector
from harray.skeleton.detection.stream import Event, Stream

MAX_LINE_BYTES = 4 << 20

_JOINTS_KEYS = ("keypoints", "joints")


@dataclass
class LiveCounts:
    frames: int = 0
    malformed: int = 0


def live(
    model: Where,
    lines: Iterable[str | bytes],
    counts: LiveCounts | None = None,
    complain: Callable[[str], None] = lambda message: None,
) -> Iterator[Event]:
    """A line that is no frame is counted, and taken for a frame that was dropped."""
    detector, counts = Detector.load(model), counts or LiveCounts()
    _warm_up(detector)
    stream, is_turned = Stream(detector), False
    for line in lines:
        counts.frames += 1
        try:
            yield from stream.update(*_frame(line))
        except InputError as error:
            counts.malformed += 1
            complain(f"line {counts.frames} was skipped: {error}")
            yield from stream.update(None)
        if stream.turned and not is_turned:
            is_turned = True
            complain(f"the stream's axes: {stream.turned}")
    yield from stream.close()


def lines_of(source: IO[bytes]) -> Iterator[bytes]:
    """One that is too long is cut, and so is malformed."""
    while line := source.readline(MAX_LINE_BYTES):
        rest = line
        while len(rest) == MAX_LINE_BYTES and not rest.endswith(b"\n"):
            line, rest = b"[", source.readline(MAX_LINE_BYTES)
        yield line


def _warm_up(detector: Detector) -> None:
    """Load the compiled code before the first frame waits for it."""
    stream, conventions = Stream(detector), detector.conventions
    shape = conventions.body.tracked_joints, 2 if conventions.habits.flat else 3
    pose = np.random.default_rng(0).normal(size=shape)
    stream.update(pose)
    stream.update(np.where(np.arange(len(pose))[:, None] > 0, pose, np.nan))
    stream.close()


def _frame(line: str | bytes) -> tuple[Any, float | None]:
    try:
        text = (line.decode() if isinstance(line, bytes) else line).lstrip("\ufeff").strip()
        if text[:1] not in ("[", "{") and text != "null":
            cells = (
                text.replace(";", ",").split(",") if "," in text or ";" in text else text.split()
            )
            return [float(cell.strip() or "nan") for cell in cells], None
        given = json.loads(text)
        if not isinstance(given, dict):
            return given, None
        return _people(given), given.get("time")
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError("it is neither a frame in JSON nor a row of numbers") from error


def _people(given: dict[str, Any]) -> Any:
    if "people" in given:  # OpenPose
        return [np.reshape(person["pose_keypoints_2d"], (-1, 3)) for person in given["people"]]
    if "instances" in given:  # MMPose
        return [np.column_stack([p["keypoints"], p["keypoint_scores"]]) for p in given["instances"]]
    return given[next((key for key in _JOINTS_KEYS if key in given), "keypoints")]
