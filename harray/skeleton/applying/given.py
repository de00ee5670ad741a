"""The recordings that `predict` and `detect` are given, in the joints of their model."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harray.errors import InputError
from harray.results.base import Skipped
from harray.runtime.inputs.sources import Source, distinct_names, find_sources, reason_for
from harray.runtime.progress import Progress
from harray.runtime.storage.folders import MANIFEST
from harray.runtime.storage.locations import Location, Where, locations
from harray.runtime.storage.sealed import read_sealed
from harray.skeleton.clips.clip import Clip, checksum
from harray.skeleton.datasets.ntu_names import NAME_PATTERN
from harray.skeleton.formats.files import read_recordings
from harray.skeleton.formats.poses import Poses, in_layout
from harray.skeleton.formats.recordings import (
    POSE_FILES,
    Recording,
    find_recordings,
    is_skeleton_file,
)
from harray.skeleton.layouts.choice import LayoutChoice, WrongLayout, chosen_layout
from harray.skeleton.preparation.conventions import Conventions

_QUICK = 128  # clips, for which no progress is shown


class Given(NamedTuple):
    name: str
    path: str
    clip: Clip
    frames: int


class Offer:
    def __init__(
        self,
        sources: Where | Iterable[Where],
        conventions: Conventions,
        layout: LayoutChoice | None,
        outputs: Sequence[Location],
    ) -> None:
        """`layout` is that of the files, where they do not tell it and it is not the model's."""
        self.places, self.skipped = locations(sources), list[Skipped]()
        self._conventions, self._outputs = conventions, set(map(str, outputs))
        self._layout = conventions.body.given if layout is None else chosen_layout(layout)

    def clips(self, title: str) -> Iterator[Given]:
        """What cannot be used is added to `skipped`, and is an error if nothing can."""
        data_sets = [place for place in self.places if _is_data_set(place)]
        others, count = [place for place in self.places if place not in data_sets], 0
        for parts in (
            *map(self._stored, data_sets),
            self._in_files(others, title) if others else (),
        ):
            for count, given in enumerate(parts, count + 1):  # noqa: B007, B020
                yield given
        if not count:
            raise InputError(
                f"no clip is usable ({self.skipped[0] if self.skipped else 'none is given'})"
            )

    def _stored(self, folder: Location) -> Iterator[Given]:
        from harray.skeleton.datasets.loading import converter  # Parquet is slow to import
        from harray.skeleton.datasets.store import ClipStore

        store = ClipStore.open(folder)
        convert, names = converter(store, self._conventions), list(store.entries)
        for indexes, clips in store.clips.batches(np.ones(len(names), bool)):
            for index, clip in zip(indexes, convert(clips), strict=True):
                yield Given(
                    names[index], f"{folder}/{names[index]}", clip, store.frame_counts[index]
                )

    def _in_files(self, places: Sequence[Location], title: str) -> Iterator[Given]:
        with find_sources(places, POSE_FILES) as found:
            self._require_no_poses([s for s in found.sources if s.path in self._outputs])
            found.sources = [source for source in found.sources if source.path not in self._outputs]
            recordings = self._without_copies(find_recordings(found))
            found.require_any("file of poses", places, recordings)
            self.skipped += found.skipped
            names = distinct_names([recording.source for recording in recordings])
            among_ntu = any(is_skeleton_file(recording.source) for recording in recordings)
            with Progress(title, len(names), quiet=len(names) <= _QUICK) as progress:
                read = read_recordings(recordings, self._layout)
                for name, ((source, *_), poses) in zip(names, read, strict=True):
                    progress.advance()
                    try:
                        yield self._given(name, source.path, poses)
                    except InputError as error:
                        if (
                            isinstance(error, WrongLayout)
                            or is_skeleton_file(source)
                            or not among_ntu
                        ):
                            self.skipped.append(Skipped(name, reason_for(error)))

    def _require_no_poses(self, outputs: Sequence[Source]) -> None:
        """An output may lie in a folder of inputs, but not be one."""
        for (source, *_), poses in read_recordings(map(Recording, outputs), self._layout):
            if isinstance(poses, Poses | WrongLayout):
                raise InputError(f"{source.path} is an input of this command; name another output")

    def _given(self, name: str, path: str, poses: Poses | InputError) -> Given:
        if isinstance(poses, InputError):
            raise poses
        body = self._conventions.body
        clip = in_layout(poses.rows, poses.layout, body.given)
        if clip.joints.shape[1] != body.tracked_joints:
            raise WrongLayout(
                f"it has {clip.joints.shape[1]} joints, and the model {body.tracked_joints}"
            )
        return Given(name, path, self._conventions.in_dimensions(clip), poses.frame_count)

    def _without_copies(self, recordings: list[Recording]) -> list[Recording]:
        """One NTU name with one content is one clip. Other names may mean anything."""
        uses = Counter(recording.source.name for recording in recordings)
        namesakes = [
            r
            for r in recordings
            if uses[r.source.name] > 1 and NAME_PATTERN.fullmatch(r.source.name)
        ]
        firsts, copies = dict[object, str](), set()
        for (source, *_), poses in read_recordings(namesakes, self._layout):
            content = str(poses) if isinstance(poses, InputError) else checksum(poses.rows)
            if firsts.setdefault((source.name, content), source.path) != source.path:
                copies.add(source.path)
        return [recording for recording in recordings if recording.source.path not in copies]


def _is_data_set(place: Location) -> bool:
    return (
        place.is_folder() and (read_sealed(place / MANIFEST) or {}).get("kind") == "skeleton clips"
    )
