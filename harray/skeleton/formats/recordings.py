"""Which files make up which recording. Some estimators write a file for each frame."""

import contextlib
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harray.errors import InputError
from harray.runtime.inputs.sources import (
    PACKED,
    FileKind,
    Found,
    SmallFiles,
    Source,
    readable,
    reason_for,
)
from harray.skeleton.formats.binary.numpy_files import NPY, is_one_frame
from harray.skeleton.formats.binary.pyskl import Annotation, read_annotations
from harray.skeleton.formats.ntu import CLIP_FILES
from harray.skeleton.formats.text.json_poses import is_openpose_frame
from harray.skeleton.formats.text.ultralytics import is_ultralytics_frame

MAX_POSE_BYTES, MAX_PICKLE_BYTES, MAX_FRAME_BYTES = 2 << 30, 16 << 30, 4 << 20
POSE_FILES = FileKind(
    re.compile(rf"(?i)\.(skeleton(\.npy)?|np[yz]|[ct]sv|txt|json|pkl|pickle){PACKED}"),
    MAX_POSE_BYTES,
    numerous=(".json", ".npy", ".txt"),
)

_NOT_POSES = re.compile(r"(?i)/(readme|licen[cs]e|classes|notes|_harray)\.\w+$")
_PICKLE_NAME = re.compile(rf"(?i)\.(pkl|pickle){PACKED}")
_PACKINGS = ("gz", "xz", "bz2")
_FILES_TO_TELL = 200
_GENERIC_PREFIXES = ("", "frame", "frames", "img", "image", "keypoints")


class Recording(NamedTuple):
    source: Source  # its file; or a stand-in with its path and name, and about its size
    numbers: Sequence[int] = ()  # of its frames, rising, if each has a file
    files: Sequence[Source] | SmallFiles = ()  # those files
    annotation: Annotation | None = None  # if it lies in a pickle

    def frame(self, place: int) -> Source:
        if isinstance(self.files, SmallFiles):
            return self.files.source(self.files.names[place], POSE_FILES)
        return self.files[place]


class _Series(NamedTuple):
    """Files of one folder that differ only in a number. Those without one have no suffix."""

    prefix: str
    suffix: str
    files: Recording  # as if they were one, with the first as its source

    @property
    def home(self) -> str:
        """Their folder, or the one above the `labels` that Ultralytics makes."""
        return self.files.source.path.rpartition("/")[0].removesuffix("/labels")


def is_skeleton_file(source: Source) -> bool:
    return bool(CLIP_FILES.suffix.search(source.path))


def find_recordings(found: Found) -> list[Recording]:
    """In the order of their paths. A pickle that cannot be read is noted as skipped."""
    recordings, in_frames = list[Recording](), []
    for series in _series_in(found):
        if _are_frames(series.files, series.suffix.lower()):
            in_frames.append(series)
            continue
        for source in map(series.files.frame, range(len(series.files.numbers))):
            try:
                recordings += _in_file(source)
            except (InputError, PermissionError) as error:
                found.skip(source.path, reason_for(error))
    videos = Counter(series.home for series in in_frames)
    # Where one folder holds several videos, the others are no single video's either.
    are_shared = max(videos.values(), default=0) > 1
    for series in in_frames:
        path, prefix, first = series.home, series.prefix.rstrip("_-. "), series.files.source
        is_named = prefix.lower() not in (*_GENERIC_PREFIXES, posixpath.basename(path).lower())
        if videos[path] > 1 or (is_named and are_shared):
            path = f"{path}/{prefix or series.suffix}"
        size = first.size * len(series.files.numbers)
        whole = Source(path, posixpath.basename(path), first.file, size, first.stamp)
        recordings.append(series.files._replace(source=whole))
    # A file may be named by itself and by its folder too.
    distinct = {(r.source.path, r.frame(0).path if r.numbers else ""): r for r in recordings}
    return sorted(distinct.values(), key=lambda each: each.source.path)


def _series_in(found: Found) -> Iterator[_Series]:
    in_folders: dict[str, dict[str, Source]] = defaultdict(dict)
    for source in found.sources:
        folder, _, name = source.path.rpartition("/")
        in_folders[folder][name] = source
    for sources in in_folders.values():
        for prefix, suffix, numbers, names in _by_number(sources):
            files = [sources[name] for name in names]
            yield _Series(prefix, suffix, Recording(files[0], numbers, files))
    for local in found.numerous:
        for prefix, suffix, numbers, names in _by_number(local.names):
            first, own = local.source(names[0], POSE_FILES), SmallFiles(local.folder, names)
            yield _Series(readable(prefix), suffix, Recording(first, numbers, own))


def _by_number(names: Iterable[str]) -> Iterator[tuple[str, str, Sequence[int], list[str]]]:
    numbered = defaultdict(list)
    for name in names:
        stem, _, suffix = name.rpartition(".")
        if suffix in _PACKINGS:
            stem, _, suffix = stem.rpartition(".")
        stem = stem.removesuffix("_keypoints")
        prefix = stem.rstrip("0123456789")
        number = stem[len(prefix) :]
        numbered[(prefix, suffix) if number else ("", "")].append((int(number or 0), name))
    for (prefix, suffix), own in numbered.items():
        numbers, in_order = zip(*sorted(own), strict=True)
        yield prefix, suffix, numbers, list(in_order)


def _are_frames(files: Recording, suffix: str) -> bool:
    """Told by the first file that can be read and has something in it."""
    if f".{suffix}" not in POSE_FILES.numerous:
        return False
    for place in range(min(len(files.numbers), _FILES_TO_TELL)):
        source = files.frame(place) if place else files.source
        if source.size > MAX_FRAME_BYTES:
            return False
        with contextlib.suppress(InputError, PermissionError):
            content = source.content(MAX_FRAME_BYTES)
            if suffix != "txt":
                return (
                    is_one_frame(content) if content.startswith(NPY) else is_openpose_frame(content)
                )
            if content.strip():
                return is_ultralytics_frame(content, len(files.numbers) > 1)
    return False


def _in_file(file: Source) -> list[Recording]:
    if _NOT_POSES.search(file.path):
        return []
    if not _PICKLE_NAME.search(file.path):
        return [Recording(file)]
    annotations = read_annotations(file.content(MAX_PICKLE_BYTES))
    if len(annotations) == 1 and annotations[0].name == "0":  # it has no name but its file's
        return [Recording(file, annotation=annotations[0])]
    size = file.size // len(annotations)
    return [
        Recording(
            file._replace(path=f"{file.path}/{each.name}", name=each.name, size=size),
            annotation=each,
        )
        for each in annotations
    ]
