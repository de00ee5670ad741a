"""Reading recordings in any format, in bounded memory. The content tells the format."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from harray.errors import InputError
from harray.runtime.inputs.compression import decompress
from harray.runtime.inputs.sources import (
    SmallFiles,
    Source,
    find_sources,
    is_archive,
    naming,
    reason_for,
)
from harray.runtime.storage.locations import Location, Where, read_each
from harray.skeleton.clips.clip import MAX_FRAMES, NoBody
from harray.skeleton.formats.binary.numpy_files import (
    NPY,
    NPZ,
    npy_array,
    npy_frames,
    npy_keypoints,
    npz_keypoints,
)
from harray.skeleton.formats.binary.pyskl import PICKLE, read_annotations
from harray.skeleton.formats.ntu import CLIP_FILES, MAX_FILE_BYTES, usable_ntu
from harray.skeleton.formats.poses import Keypoints, Poses, poses_of
from harray.skeleton.formats.recordings import (
    MAX_FRAME_BYTES,
    MAX_POSE_BYTES,
    POSE_FILES,
    Recording,
    find_recordings,
    is_skeleton_file,
)
from harray.skeleton.formats.text.json_poses import json_keypoints, openpose_frames
from harray.skeleton.formats.text.pose_tables import table_keypoints
from harray.skeleton.formats.text.ultralytics import is_ultralytics_frame, ultralytics_frames
from harray.skeleton.layouts.choice import LayoutChoice, chosen_layout
from harray.skeleton.layouts.layout import Layout

_THREADS, _FILES_AHEAD, _BYTES_AHEAD, _QUICK_BYTES = 6, 12, 32 << 20, 64 << 10
_FRAMES_AT_A_TIME = 128
_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
_NTU = re.compile(rb"(\xef\xbb\xbf)?\s*\d+\s*\n\s*\d+\s*\n")
_HDF5 = b"\x89HDF"


def read_poses(path: Where, layout: LayoutChoice | None = None) -> Poses:
    """One recording: a file, or a folder or archive with a file for each frame.

    `layout` is needed where the file does not tell it. Joints of another layout are put in its
    order, if their names allow that.
    """
    wanted, location = None if layout is None else chosen_layout(layout), Location.of(path)
    if not is_archive(location.name) and not location.is_folder():
        is_ntu = bool(CLIP_FILES.suffix.search(location.name))
        limit = MAX_FILE_BYTES if is_ntu else MAX_POSE_BYTES
        content = location.read_bytes(limit)
        with naming(location):
            return parse_poses(decompress(content, limit), wanted, is_ntu)
    with find_sources(location, POSE_FILES) as found:
        recordings = find_recordings(found)
        found.require_any("file of poses", location, recordings)
        recordings = [each for each in recordings if each.numbers] or recordings
        with naming(location):
            if len(recordings) > 1:
                raise InputError(
                    f"it holds {len(recordings):,} recordings; name one, or use ingest"
                )
            return _read(recordings[0], _fetch(recordings[0]), wanted)


def parse_poses(content: bytes, wanted: Layout | None, is_ntu: bool = False) -> Poses:
    if is_ntu or _NTU.match(content):
        return usable_ntu(content, wanted)
    return _with_a_body(_keypoints(content, wanted), wanted)


def _keypoints(content: bytes, wanted: Layout | None) -> Keypoints:
    if content.startswith(NPY):
        return npy_keypoints(npy_array(content), wanted)
    if content.startswith(NPZ):
        return npz_keypoints(content, wanted, MAX_POSE_BYTES)
    if content.startswith(PICKLE):
        annotation, *others = read_annotations(content)
        if others:
            raise InputError(f"it holds {len(others) + 1:,} clips; use ingest, then load_clips")
        return annotation.keypoints()
    if content.startswith(_HDF5):
        raise InputError("harray does not read HDF5; have DeepLabCut save its CSV")
    if _JSON.match(content):
        return json_keypoints(content, wanted)
    if len(content) < MAX_FRAME_BYTES and is_ultralytics_frame(content, of_many=False):
        return ultralytics_frames([content], np.zeros(1, np.int64), wanted)
    return table_keypoints(content, wanted)


def parse_frames(contents: list[bytes], numbers: Sequence[int], wanted: Layout | None) -> Poses:
    """From a file for each frame."""
    if numbers[-1] - numbers[0] >= MAX_FRAMES:
        raise InputError(f"beyond the limit of {MAX_FRAMES:,} frames")
    frames, sample = np.array([number - numbers[0] for number in numbers]), max(contents, key=len)
    if not np.diff(frames).all():
        raise InputError(f"two of its files are frame {numbers[int(np.diff(frames).argmin())]}")
    if sample.startswith(NPY):
        return _with_a_body(npy_frames(contents, frames, wanted), wanted)
    if _JSON.match(sample):
        return _with_a_body(openpose_frames(contents, frames, wanted), wanted)
    # Ultralytics counts from one, and writes no file while nobody is in view.
    unseen = numbers[0] - 1 if 0 < numbers[0] < MAX_FRAMES else 0
    return _with_a_body(ultralytics_frames(contents, frames + unseen, wanted), wanted)


def _with_a_body(found: Keypoints, wanted: Layout | None) -> Poses:
    if not len((poses := poses_of(found, wanted)).rows.frames):
        raise NoBody("no frame holds a usable body")
    return poses


def read_recordings(
    recordings: Iterable[Recording], wanted: Layout | None
) -> Iterator[tuple[Recording, Poses | InputError]]:
    """In order. Large and remote files are fetched ahead, so that the parser never waits."""
    with ThreadPoolExecutor(_THREADS) as pool:
        ahead: deque[tuple[Recording, Future[list[bytes]] | None]] = deque()
        for recording in recordings:
            source = recording.source
            is_quick = source.file.is_local and (recording.numbers or source.size < _QUICK_BYTES)
            ahead.append((recording, None if is_quick else pool.submit(_fetch, recording)))
            while len(ahead) > _FILES_AHEAD or sum(r.source.size for r, _ in ahead) > _BYTES_AHEAD:
                yield _attempt(*ahead.popleft(), wanted)
        while ahead:
            yield _attempt(*ahead.popleft(), wanted)


def _attempt(
    recording: Recording, fetch: Future[list[bytes]] | None, wanted: Layout | None
) -> tuple[Recording, Poses | InputError]:
    try:
        return recording, _read(recording, fetch.result() if fetch else _fetch(recording), wanted)
    except InputError as error:
        return recording, error.with_traceback(None)  # which would keep the file in memory
    except PermissionError as error:
        return recording, InputError(reason_for(error))


def _limit(recording: Recording) -> int:
    return MAX_FILE_BYTES if is_skeleton_file(recording.source) else MAX_POSE_BYTES


def _fetch(recording: Recording) -> list[bytes]:
    if recording.annotation:
        return []
    if not recording.numbers:
        return [recording.source.stored_bytes(_limit(recording))]
    files, contents, room = recording.files, [], MAX_POSE_BYTES
    for content in (
        files.contents(MAX_FRAME_BYTES) if isinstance(files, SmallFiles) else _each(files)
    ):
        contents.append(content)
        if (room := room - len(content)) < 0:
            raise InputError(f"its files are beyond the limit of {MAX_POSE_BYTES >> 20} MiB")
    return contents


def _each(files: Sequence[Source]) -> Iterator[bytes]:
    for start in range(0, len(files), _FRAMES_AT_A_TIME):
        some = files[start : start + _FRAMES_AT_A_TIME]
        yield from read_each(some[0].file, lambda file: file.content(MAX_FRAME_BYTES), some)


def _read(recording: Recording, contents: list[bytes], wanted: Layout | None) -> Poses:
    if recording.annotation:
        return _with_a_body(recording.annotation.keypoints(), wanted)
    if recording.numbers:
        return parse_frames(contents, recording.numbers, wanted)
    content = decompress(contents[0], _limit(recording))
    return parse_poses(content, wanted, is_skeleton_file(recording.source))
