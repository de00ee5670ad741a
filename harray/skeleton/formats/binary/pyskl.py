"""The pickles of PYSKL and MMAction2, each a whole data set with labels and splits."""

import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from harray.errors import InputError
from harray.skeleton.formats.arrays import array_keypoints, as_numbers
from harray.skeleton.formats.binary.numpy_files import with_scores
from harray.skeleton.formats.binary.pickles import load_data, unpickled
from harray.skeleton.formats.poses import Keypoints
from harray.skeleton.layouts.known import KINECT2

PICKLE = tuple(b"\x80" + bytes([protocol]) for protocol in range(2, 6))

_NOT_PYSKL = "not PYSKL's kind of pickle, whose 'annotations' each have a 'keypoint' array"
_SIDE = re.compile(r"(?i)(.*?)(train|test|val)(?:ing|id|idation)?(.*)")


class Annotation(NamedTuple):
    name: str
    label: str | None
    split: str | None
    keypoint: Any  # (bodies, frames, joints, 2 or 3)
    score: Any  # (bodies, frames, joints), or None

    def keypoints(self) -> Keypoints:
        joints, score = (_array(value) for value in (self.keypoint, self.score))
        if joints is None or joints.ndim != 4:
            raise InputError("its keypoint is not of (bodies, frames, joints, channels)")
        if score is not None and score.ndim == 3:
            return with_scores(joints.swapaxes(0, 1), score.swapaxes(0, 1))
        found = array_keypoints(joints.swapaxes(0, 1))
        is_ntu = joints.shape[2:] == (KINECT2.joints, 3)
        return found._replace(layout=KINECT2, third="depth") if is_ntu else found


def _array(value: Any) -> np.ndarray | None:
    found = unpickled(value)
    if found is not None and not isinstance(found, np.ndarray):
        raise InputError("its keypoints are no NumPy array")
    return None if found is None else as_numbers(found)


def read_annotations(content: bytes) -> list[Annotation]:
    document = load_data(content)
    if isinstance(document, dict) and "keypoint" in document:  # one clip
        document = [document]
    splits = document.get("split") if isinstance(document, dict) else None
    entries = document.get("annotations") if isinstance(document, dict) else document
    if not isinstance(entries, list | tuple) or not entries:
        raise InputError(_NOT_PYSKL)
    sides, annotations = _sides(splits), []
    for number, entry in enumerate(entries):
        if not isinstance(entry, dict) or "keypoint" not in entry:
            raise InputError(_NOT_PYSKL)
        name = _text(entry.get("frame_dir", entry.get("filename"))) or str(number)
        joints = entry["keypoint"], entry.get("keypoint_score")
        annotations.append(Annotation(name, _text(entry.get("label")), sides.get(name), *joints))
    ((name, times),) = Counter(each.name for each in annotations).most_common(1)
    if times > 1:
        raise InputError(f"it holds {times} clips named {name!r}; give each its own frame_dir")
    return annotations


def _text(value: Any) -> str | None:
    plain = unpickled(value)
    if isinstance(plain, str):
        return plain.encode(errors="backslashreplace").decode()
    return str(plain) if isinstance(plain, int | np.integer) and abs(int(plain)) < 2**63 else None


def _sides(splits: Any) -> dict[str | None, str]:
    """Each clip's side in the first of the file's splits, such as xsub_train and xsub_val."""
    families: dict[tuple[str, str], dict[str, Any]] = {}
    for key, names in splits.items() if isinstance(splits, dict) else ():
        if isinstance(key, str) and isinstance(names, list | tuple | set):
            found = _SIDE.fullmatch(key[:100])
            if found:
                families.setdefault((found[1], found[3]), {})[found[2].lower()] = names
    lists = next((each for each in families.values() if "train" in each and len(each) > 1), {})
    if "test" not in lists and "val" in lists:
        lists["test"] = lists.pop("val")
    return {_text(n): side for side in ("val", "train", "test") for n in lists.get(side, ())}
