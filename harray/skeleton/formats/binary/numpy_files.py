"""NumPy's .npy and .npz files: a clip each, or a frame each."""

import io
import math
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from harray.errors import InputError
from harray.skeleton.formats.arrays import array_keypoints, as_numbers
from harray.skeleton.formats.flat_rows import HANDS, HOLISTIC_WIDTHS, POSE, unflattened
from harray.skeleton.formats.poses import Keypoints
from harray.skeleton.layouts.layout import MAX_JOINTS, Layout

NPY, NPZ = b"\x93NUMPY", b"PK\3\4"

_JOINTS = ("keypoints", "keypoint", "joints", "poses", "pose", "landmarks", "skeleton", "data")
_SCORES = ("keypoint_scores", "keypoint_score", "scores", "confidence", "confidences", "visibility")
_MAX_HEADER = 10_000


@lru_cache(maxsize=1024)
def _header(head: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Files of one clip, and many clips, share a header, and parsing it is most of their cost."""
    stream = io.BytesIO(head)
    try:
        with warnings.catch_warnings(action="ignore"):
            is_short = np.lib.format.read_magic(stream) == (1, 0)
            read = np.lib.format.read_array_header_1_0
            return (read if is_short else np.lib.format.read_array_header_2_0)(stream)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise InputError("its header is damaged; save the array again") from error


def npy_array(content: bytes) -> np.ndarray:
    length = content[8 : 10 if content[6:7] == b"\1" else 12]
    start = 8 + len(length) + min(int.from_bytes(length, "little"), _MAX_HEADER)
    shape, by_columns, kind = _header(content[:start])
    if kind.kind not in "fiub":
        raise InputError("it holds objects or text; save one array of numbers")
    if min(shape, default=0) < 0 or len(content) - start != math.prod(shape) * kind.itemsize:
        raise InputError("it is cut short or damaged; save the array again")
    if len(shape) > 8 or max(shape, default=0) > len(content):
        raise InputError(f"its shape is {shape[:8]}, which holds no poses")
    return np.ndarray(shape, kind, content, start, order="F" if by_columns else "C")


def is_one_frame(content: bytes) -> bool:
    shape = npy_array(content).shape
    return len(shape) == 1 or (len(shape) == 2 and shape[0] <= MAX_JOINTS and shape[1] <= 4)


def npy_keypoints(array: np.ndarray, wanted: Layout | None) -> Keypoints:
    return unflattened(as_numbers(array), wanted) if array.ndim == 2 else array_keypoints(array)


def npy_frames(contents: Sequence[bytes], numbers: np.ndarray, wanted: Layout | None) -> Keypoints:
    first = npy_array(contents[0])
    head = contents[0][: len(contents[0]) - first.nbytes]
    if first.flags.c_contiguous and all(
        len(content) == len(contents[0]) and content.startswith(head) for content in contents
    ):
        start, end, shape = len(head), len(contents[0]), first.shape
        if len(shape) != 1 or shape[0] not in HOLISTIC_WIDTHS:
            parts = [content[start:] for content in contents]
        else:  # without the face, which is most of the file
            face, hands = start + POSE * first.itemsize, end - HANDS * first.itemsize
            parts, shape = [c[start:face] + c[hands:] for c in contents], (POSE + HANDS,)
        stacked = np.frombuffer(b"".join(parts), first.dtype).reshape(len(contents), *shape)
    else:
        arrays = [npy_array(content) for content in contents]
        if len(shapes := {array.shape for array in arrays}) > 1:
            raise InputError(f"its frames differ in shape: {' and '.join(map(str, shapes))}")
        stacked = np.stack(arrays)
    found = npy_keypoints(stacked, wanted)
    return found._replace(frames=numbers[found.frames], frame_count=int(numbers[-1]) + 1)


def npz_keypoints(content: bytes, wanted: Layout | None, limit: int) -> Keypoints:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
            if sum(each.file_size for each in members.values()) > limit:
                raise InputError(f"unpacks to more than the limit of {limit >> 20} MiB")
            scores = [name for name in _SCORES if name in members][:1]
            others = [name for name in members if name not in scores]
            joints = others if len(others) == 1 else [name for name in _JOINTS if name in members]
            if len(joints) != 1:
                raise InputError(f"it holds {', '.join(members)}; name one array 'keypoints'")
            array, *rest = (npy_array(archive.read(members[name])) for name in joints + scores)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise InputError("not a whole .npz file; save it again") from error
    if not rest:
        return npy_keypoints(array, wanted)
    return with_scores(array, rest[0])


def with_scores(array: np.ndarray, scores: np.ndarray) -> Keypoints:
    if scores.shape != array.shape[:-1] or array.ndim < 3:
        raise InputError(f"its scores are of {scores.shape}, and its joints of {array.shape}")
    joined = np.concatenate([as_numbers(array), as_numbers(scores)[..., None]], axis=-1)
    return array_keypoints(joined)._replace(third="confidence")
