"""The text files of Ultralytics' `save_txt`: one for each frame, with a line for each person.

A line has the class, the box, the keypoints, perhaps the box's confidence and perhaps a track id.
"""

import re
from collections.abc import Sequence

import numpy as np

from harray.errors import InputError
from harray.runtime.compiled.scanning import BYTE_ORDER_MARK, SPACE
from harray.skeleton.clips.clip import NoBody
from harray.skeleton.formats.poses import Keypoints, sound_ids
from harray.skeleton.formats.text.numbers import count_lines, scan_table
from harray.skeleton.layouts.choice import WrongLayout
from harray.skeleton.layouts.known import COCO17, HAND21
from harray.skeleton.layouts.layout import MAX_JOINTS, Layout

_BEFORE, _MOST_AFTER = 5, 2
_CLASS_AND_BOX = re.compile(
    rb"(\xef\xbb\xbf)?\s*\d{1,3}([ \t]+(1|1\.0*|0|0\.\d+|[\d.]+e-\d+)){4}[ \t]"
)
_MOST_PEOPLE_TO_TELL = 4


def is_ultralytics_frame(content: bytes, of_many: bool) -> bool:
    """A table of a few frames, with their numbers in its first column, would look the same."""
    if not _CLASS_AND_BOX.match(content):
        return False
    classes = [line.split()[0] for line in content.splitlines() if line.strip()]
    if len(classes) <= _MOST_PEOPLE_TO_TELL:
        return True
    return of_many and 2 * len(set(classes)) < len(classes)


def ultralytics_frames(
    contents: Sequence[bytes], numbers: np.ndarray, wanted: Layout | None
) -> Keypoints:
    contents = [content.removeprefix(BYTE_ORDER_MARK).replace(b"\r", b"\n") for content in contents]
    text = b"\n".join(contents)
    first = next((content for content in contents if content.strip()), None)
    if first is None:
        raise NoBody("no frame holds a usable body")
    joints, channels = _shape(len(first.strip().partition(b"\n")[0].split()), wanted)
    end = _BEFORE + joints * channels
    room = min(count_lines(np.frombuffer(text, np.uint8)), len(text) // (2 * end)) + 2
    cells, words = np.empty((room, end + _MOST_AFTER)), np.full(end + _MOST_AFTER, -1)
    starts, widths = scan_table(np.frombuffer(text, np.uint8), 0, SPACE, cells, words).T
    ends = np.cumsum([len(content) + 1 for content in contents])
    bad = [*starts[(widths < end) | (widths > end + _MOST_AFTER)], *words[words >= 0]]
    if bad:
        frame = numbers[np.searchsorted(ends, min(bad), "right")]
        raise InputError(f"frame {frame}: expected a class, a box and {joints} keypoints a line")
    cells, frames = cells[: len(starts)], numbers[np.searchsorted(ends, starts, "right")]
    values = cells[:, _BEFORE:end].reshape(len(cells), joints, channels)
    # A confidence is no whole number, or else is the same for two people.
    ids = sound_ids(frames, cells[:, widths[0] - 1]) if widths.min() == widths.max() > end else None
    with np.errstate(over="ignore"):
        keypoints = values.astype(np.float32)
    return Keypoints(frames, keypoints, int(numbers[-1]) + 1, ids, third="confidence")


def _shape(width: int, wanted: Layout | None) -> tuple[int, int]:
    counts = [layout.joints for layout in (wanted, COCO17, HAND21) if layout]
    for joints in counts:
        for channels in (3, 2):
            if 0 <= width - _BEFORE - joints * channels <= _MOST_AFTER:
                return joints, channels
    joints = min((width - _BEFORE) // 3, MAX_JOINTS)
    raise WrongLayout(f"its lines hold about {joints} keypoints; describe their layout in a file")
