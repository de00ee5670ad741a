"""NTU RGB+D's .skeleton format, read by a compiled kernel."""

import re
from dataclasses import replace

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.kernels import kernel
from harray.runtime.compiled.scanning import (
    BYTE_ORDER_MARK,
    NEWLINE,
    SPACE,
    TAB,
    byte_at,
    count_marks,
    first_mark,
    marks,
    require_line_feeds,
    scan_count,
    scan_number,
    skip_blanks,
    word_at,
)
from harray.runtime.inputs.sources import PACKED, FileKind, naming, read_single
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.clips.clip import Clip
from harray.skeleton.clips.hidden import usable
from harray.skeleton.formats.poses import Poses, in_layout
from harray.skeleton.layouts.known import KINECT2
from harray.skeleton.layouts.layout import Layout

JOINTS = 25
MAX_FILE_BYTES = 256 << 20  # the largest real file is under 2 MB
MAX_FRAMES = 100_000
MAX_BODY_IDS = 256
MAX_FRAMES_TIMES_IDS = 1_000_000
SUFFIX = ".skeleton"
CLIP_FILES = FileKind(re.compile(rf"(?i)\.skeleton{PACKED}"), MAX_FILE_BYTES)

_ZERO = ord("0")
_SHORTEST_BODY = JOINTS * len("0 " * 12)
_FIELDS_AFTER_ID = _FIELDS_AFTER_XYZ = 9
_WHOLE, _FRAME_COUNT, _BODY_COUNT, _BODY, _JOINT_COUNT, _JOINT, _END, _TOO_LARGE = range(8)
_EXPECTED = {
    _FRAME_COUNT: "the number of frames, in ASCII or UTF-8 text",
    _BODY_COUNT: "the number of bodies",
    _BODY: "a body's id and nine more numbers",
    _JOINT_COUNT: f"the number of joints, {JOINTS}",
    _JOINT: "a joint's twelve numbers",
    _END: "the end of the file, after the last frame",
}


def read_ntu(path: Where) -> Poses:
    text = read_single(path, CLIP_FILES, ".skeleton file")
    with naming(Location.of(path)):
        return parse_ntu(text)


def usable_ntu(text: bytes, wanted: Layout | None) -> Poses:
    whole = parse_ntu(text)
    layout = wanted or KINECT2
    return replace(whole, rows=in_layout(usable(whole.rows), KINECT2, layout), layout=layout)


def parse_ntu(text: bytes) -> Poses:
    require_line_feeds(text)
    # Sized by the text, so that no count inside it decides how much memory is taken.
    room = len(text) // _SHORTEST_BODY + 1
    frames, tracks = np.empty(room, np.int32), np.empty(room, np.int32)
    joints = np.empty((room, JOINTS, 3), np.float32)
    ids = np.empty(MAX_BODY_IDS, np.uint64)
    start = len(BYTE_ORDER_MARK) * text.startswith(BYTE_ORDER_MARK)
    verdict, at, frame_count, rows, known = _scan(
        np.frombuffer(text, np.uint8), start, frames, tracks, joints, ids
    )
    if verdict != _WHOLE:
        raise InputError(_complaint(text, verdict, at))
    clip = Clip(frames[:rows].copy(), tracks[:rows].copy(), joints[:rows].copy())
    return Poses(frame_count, tuple(ids[:known].tolist()), clip, KINECT2)


def _complaint(text: bytes, verdict: int, at: int) -> str:
    line = text.count(b"\n", 0, at) + 1
    if verdict == _TOO_LARGE:
        return (
            f"line {line}: beyond the limit of {MAX_FRAMES:,} frames, {MAX_BODY_IDS} body ids, "
            f"or {MAX_FRAMES_TIMES_IDS:,} for their product"
        )
    if not text.strip():
        return "the file is empty"
    cut = verdict not in (_FRAME_COUNT, _END) and text.find(b"\n", at) < 0
    return f"line {line}: {'the file is cut short; ' * cut}expected {_EXPECTED[verdict]}"


@kernel(inline="always")
def _next_record(text: np.ndarray, at: int, end: int) -> int:
    while at < end and byte_at(text, at) <= SPACE and byte_at(text, at) != 0:
        at += 1
    return at


@kernel(_nrt=False)
def _count_line(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The number that stands alone on a line, or -1."""
    value, at = scan_count(text, at, end)
    at = skip_blanks(text, at, end)
    return (value if at == end or byte_at(text, at) == NEWLINE else -1), at


@kernel(_nrt=False)
def _pass_fields(text: np.ndarray, at: int, end: int, fields: int) -> int:
    """The end of a line that has `fields` more fields, which are not needed; else -1."""
    start, gaps = at, 0
    while at + 8 <= end:
        word = word_at(text, at)
        newlines, spaces = marks(word, NEWLINE), marks(word, SPACE)
        if newlines:
            if gaps + count_marks(spaces & (newlines ^ (newlines - np.uint64(1)))) == fields:
                return at + first_mark(newlines)
            break
        gaps += count_marks(spaces)
        at += 8
    at, found = start, 0  # the last line, or one with tabs or extra spaces
    while at < end and byte_at(text, at) != NEWLINE:
        after_gap = byte_at(text, at - 1) == SPACE or byte_at(text, at - 1) == TAB
        found += after_gap and byte_at(text, at) > SPACE
        at += 1
    return at if found == fields else -1


@kernel(_nrt=False)
def _body_line(text: np.ndarray, at: int, end: int) -> tuple[np.uint64, int]:
    """The body's id, whole: neighbouring ids are equal as float64."""
    start, body = at, np.uint64(0)
    while at < end and _ZERO <= byte_at(text, at) <= _ZERO + 9:
        body = body * np.uint64(10) + np.uint64(byte_at(text, at) - _ZERO)
        at += 1
    if not 0 < at - start <= 20 or skip_blanks(text, at, end) == at:
        return body, -1
    return body, _pass_fields(text, at, end, _FIELDS_AFTER_ID)


@kernel(_nrt=False)
def _joint_lines(text: np.ndarray, at: int, end: int, body: np.ndarray) -> tuple[bool, int]:
    for joint in range(JOINTS):
        line = at = _next_record(text, at, end)
        for axis in range(3):
            value, at = scan_number(text, skip_blanks(text, at, end), end)
            if at < 0 or at == end or byte_at(text, at) > SPACE:
                return False, line
            body[joint, axis] = value
        at = _pass_fields(text, at, end, _FIELDS_AFTER_XYZ)
        if at < 0:
            return False, line
    return True, at


@kernel()
def _scan(
    text: np.ndarray,
    at: int,
    frames: np.ndarray,
    tracks: np.ndarray,
    joints: np.ndarray,
    ids: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """Returns a verdict, where it was reached, and the numbers of frames, rows and ids."""
    end, rows, known = len(text), 0, 0
    last_frame = np.full(len(ids), -1)
    line = _next_record(text, at, end)
    frame_count, at = _count_line(text, line, end)
    if not 0 <= frame_count <= MAX_FRAMES:
        return _FRAME_COUNT if frame_count < 0 else _TOO_LARGE, line, 0, 0, 0
    for frame in range(frame_count):
        line = _next_record(text, at, end)
        bodies, at = _count_line(text, line, end)
        if not 0 <= bodies <= len(ids):
            return _BODY_COUNT if bodies < 0 else _TOO_LARGE, line, 0, 0, 0
        for _ in range(bodies):
            line = _next_record(text, at, end)
            body, at = _body_line(text, line, end)
            if at < 0:
                return _BODY, line, 0, 0, 0
            track = 0  # converters may give all bodies one id: two in a frame are still two
            while track < known and (ids[track] != body or last_frame[track] == frame):
                track += 1
            known = max(known, track + 1)
            if (
                known > len(ids)
                or known * frame_count > MAX_FRAMES_TIMES_IDS
                or rows == len(frames)
            ):
                return _TOO_LARGE, line, 0, 0, 0
            ids[track], last_frame[track] = body, frame
            line = _next_record(text, at, end)
            count, at = _count_line(text, line, end)
            if count != JOINTS:
                return _JOINT_COUNT, line, 0, 0, 0
            whole, at = _joint_lines(text, at, end, joints[rows])
            if not whole:
                return _JOINT, at, 0, 0, 0
            frames[rows], tracks[rows] = frame, track
            rows += 1
    at = _next_record(text, at, end)
    return _WHOLE if at == end else _END, at, frame_count, rows, known
