"""Which files make up which recording. Some estimators write a file for each frame."""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harray.errors import InputError
from harray.runtime.inputs.sources import PACKED, FileKind, Found, Source, reason_for
from harray.runtime.storage.locations import digest
from harray.skeleton.formats.json_poses import is_openpose_frame
from harray.skeleton.formats.ntu import CLIP_FILES
from harray.skeleton.formats.numpy_files import NPY, is_one_frame
from harray.skeleton.formats.pyskl import Annotation, read_annotations
from harray.skeleton.formats.ultralytics import is_ultralytics_frame

MAX_POSE_BYTES, MAX_PICKLE_BYTES, MAX_FRAME_BYTES = 2 << 30, 16 << 30, 4 << 20
POSE_FILES = FileKind(
    re.compile(rf"(?i)\.(skeleton(\.npy)?|np[yz]|[ct]sv|txt|json|pkl|pickle){PACKED}"),
    MAX_POSE_BYTES,
    re.compile(r"(?i)/(readme|licen[cs]e|classes|notes|_harray)\.\w+$"),
)

_PICKLE_NAME = re.compile(rf"(?i)\.(pkl|pickle){PACKED}")
_FRAME_NAME = re.compile(rf"(?i)(?<!\d)(\d{{1,15}})(_keypoints)?\.(json|npy|txt){PACKED}")
_GENERIC_PREFIXES = ("", "frame", "frames", "img", "image", "keypoints")


class Recording(NamedTuple):
    source: Source  # its file; or a stand-in with its path, name, size and stamp
    frames: Sequence[tuple[int, Source]] = ()  # by number, if each has a file
    annotation: Annotation | None = None  # if it lies in a pickle


def is_skeleton_file(source: Source) -> bool:
    return bool(CLIP_FILES.suffix.search(source.path))


def find_recordings(found: Found) -> list[Recording]:
    """In the order of their paths. A pickle that cannot be read is noted as skipped."""
    recordings, numbered = list[Recording](), defaultdict(list)
    for source in found.sources:
        folder, _, file = source.path.rpartition("/")
        if named := _FRAME_NAME.search(file):
            key = folder, file[: named.start()].rstrip("_-. "), named[3].lower()
            numbered[key].append((int(named[1]), source))
        elif _PICKLE_NAME.search(file):
            try:
                recordings += _pickled(source)
            except (InputError, PermissionError) as error:
                found.skip(source.path, reason_for(error))
        else:
            recordings.append(Recording(source))
    in_frames = {key: frames for key, frames in numbered.items() if _are_frames(frames, key[2])}
    for key in numbered.keys() - in_frames.keys():
        recordings += (Recording(source) for _, source in numbered[key])
    videos = Counter(_own_folder(folder) for folder, _, _ in in_frames)
    for (folder, prefix, _), frames in in_frames.items():
        path = _own_folder(folder)
        # Where one folder holds several videos, the others are no single video's either.
        is_named = prefix.lower() not in (*_GENERIC_PREFIXES, posixpath.basename(path).lower())
        if videos[path] > 1 or (is_named and max(videos.values()) > 1):
            path = f"{path}/{prefix or 'frames'}"
        recordings.append(_of_frames(path, sorted(frames, key=lambda frame: frame[0])))
    return sorted(recordings, key=lambda recording: recording.source.path)


def _own_folder(folder: str) -> str:
    return folder.removesuffix("/labels")  # where Ultralytics writes


def _are_frames(files: Sequence[tuple[int, Source]], suffix: str) -> bool:
    """Told by the largest, since one with nobody in it may be empty. Else by the next."""
    for source in sorted((source for _, source in files), key=lambda source: -source.size)[:3]:
        if source.size > MAX_FRAME_BYTES:
            return False
        with contextlib.suppress(InputError, PermissionError):
            content = source.content(MAX_FRAME_BYTES)
            if suffix == "txt":
                return is_ultralytics_frame(content, len(files) > 1)
            return is_one_frame(content) if content.startswith(NPY) else is_openpose_frame(content)
    return False


def _of_frames(path: str, frames: Sequence[tuple[int, Source]]) -> Recording:
    size = sum(source.size for _, source in frames)
    stamp = int(digest([[number, source.stamp] for number, source in frames])[:15], 16)
    return Recording(Source(path, posixpath.basename(path), frames[0][1].file, size, stamp), frames)


def _pickled(file: Source) -> Iterable[Recording]:
    annotations = read_annotations(file.content(MAX_PICKLE_BYTES))
    if len(annotations) == 1 and annotations[0].name == "0":  # it has no name but its file's
        return [Recording(file, annotation=annotations[0])]
    size = file.size // len(annotations)
    return [
        Recording(
            file._replace(path=f"{file.path}/{each.name}", name=each.name, size=size), (), each
        )
        for each in annotations
    ]
