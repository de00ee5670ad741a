"""`ingest`: adding to a data set the clips that it lacks, or has lost."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from harray.errors import Damaged, InputError
from harray.results.base import Skipped
from harray.results.records import Result
from harray.results.skeleton import StoredClips
from harray.runtime.cluster.workers import Workers, workers_for
from harray.runtime.inputs.sources import find_sources, reason_for
from harray.runtime.storage.folders import claim_folder
from harray.runtime.storage.locations import PLACES, Location, Where, locations
from harray.skeleton.clips.clip import checksum
from harray.skeleton.datasets.label_table import read_labels
from harray.skeleton.datasets.ntu_names import NAME_PATTERN, read_exclusions
from harray.skeleton.datasets.shards import check_and_upgrade, read_index, relabel
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.formats.files import read_recordings
from harray.skeleton.formats.recordings import POSE_FILES
from harray.skeleton.layouts.choice import LayoutChoice, WrongLayout, chosen_layout, describe
from harray.skeleton.layouts.layout import Layout
from harray.skeleton.pipeline.offered import offered_clips
from harray.skeleton.pipeline.parsing import Copies, Expected, parse_clips, require_spans_within

_BYTES_A_SECOND, _FRAMES_A_SECOND = 300e6, 100_000


def ingest(
    sources: Where | Iterable[Where],
    output: Where,
    *,
    labels: Where | None = None,
    layout: LayoutChoice | None = None,
    exclude: Where | None = None,
    address: str | None = None,
) -> Result[StoredClips]:
    """Add the clips in files, folders and archives to `output`. No stored joints are changed.

    Labels come from the table `labels`, or else from folder names, a pickle or NTU's names.
    """
    excluded = read_exclusions(exclude) if exclude is not None else set()
    table = None if labels is None else read_labels(Location.of(labels))
    wanted = None if layout is None else chosen_layout(layout)
    folder, places = Location.of(output), locations(sources)
    own_files = {str(Location.of(f)) for f in (labels, layout, exclude) if isinstance(f, PLACES)}
    with claim_folder(folder), find_sources(places, POSE_FILES, folder / ".unpacked") as found:
        copies = offered_clips(found, places, table, _stored_labels(folder), wanted, own_files)
        left_out = sum(copies.pop(name, None) is not None for name in excluded)
        if not copies:
            raise InputError(
                f"no clip is usable ({'all are excluded' if left_out else found.skipped[0]})"
            )
        ClipStore.create(folder)
        recordings = [each.recording for own in copies.values() for each in own]
        seconds = sum(
            r.source.size / _BYTES_A_SECOND + (len(r.numbers) or 20) / _FRAMES_A_SECOND
            for r in recordings
        )
        ends = {recordings[0].source.file, recordings[-1].source.file}
        with workers_for(seconds, address, folder, *ends) as workers:
            before = _whole_part(workers, folder)
            if unwanted := excluded & before.entries.keys():
                raise InputError(
                    f"{folder} holds {len(unwanted)} of the excluded clips; give -o a new folder"
                )
            expected = _expected(before, copies, wanted)
            offered = _under_stored_names(copies, before, expected)
            skipped = found.skipped + _add(workers, before, offered, expected)
            relabelled = _relabel(before, offered)
    store = ClipStore(folder)
    record = StoredClips(
        clips=len(store.entries),
        new=len(store.entries.keys() - before.entries.keys()),
        excluded=left_out,
        skipped=sorted(skipped, key=lambda entry: entry.name),
        synthetic=store.synthetic,
        relabelled=relabelled,
        layout=describe(store.layout),
        classes=store.class_counts(),
    )
    return Result(record)


def _stored_labels(folder: Location) -> set[str | None]:
    with contextlib.suppress(InputError):
        return {description.label for description in ClipStore.open(folder).descriptions}
    return set()


def _whole_part(workers: Workers, folder: Location) -> ClipStore:
    files = ClipStore(folder).files()
    whole = workers.map(check_and_upgrade, files, "Checking stored clips")
    return ClipStore(folder, frozenset(f for f, ok in zip(files, whole, strict=True) if not ok))


def _under_stored_names(copies: Copies, store: ClipStore, expected: Expected) -> Copies:
    """A file that was moved, or is now reached from another folder, is still the same clip."""
    gone: dict[tuple[object, ...], dict[int, str]] = defaultdict(dict)
    for name, entry in store.entries.items():
        if name not in copies and not NAME_PATTERN.fullmatch(name):
            gone[name.rpartition("/")[2], entry.source_size, entry.source_stamp][entry.checksum] = (
                name
            )
    alike = [
        (name, stored)
        for name, (first, *_) in copies.items()
        if name not in store.entries
        and (stored := gone.get((name.rpartition("/")[2], *first.recording.source[3:5])))
    ]
    renamed = dict(copies)
    read = read_recordings((copies[name][0].recording for name, _ in alike), expected.wanted)
    for (name, stored), (_, poses) in zip(alike, read, strict=True):
        if not isinstance(poses, InputError) and (old := stored.pop(checksum(poses.rows), None)):
            renamed[old] = [each._replace(name=old) for each in renamed.pop(name)]
    return renamed


def _expected(store: ClipStore, copies: Copies, wanted: Layout | None) -> Expected:
    """From the data set, or else from the first recording that can be read."""
    offered, failure = [each for own in copies.values() for each in own], ""
    if store.entries and {each.description.spans is None for each in offered} == {store.has_spans}:
        raise InputError(f"{store.folder} cannot hold both clips and spans; give -o a new folder")
    for recording, poses in read_recordings((each.recording for each in offered), wanted):
        if isinstance(poses, InputError) and not isinstance(poses, WrongLayout):
            failure = failure or f"{recording.source.name}: {reason_for(poses)}"
        elif store.entries:
            wanted = wanted or (store.layout if isinstance(poses, WrongLayout) else None)
            clip, example = store.first_clip(), f"the data set {store.folder}"
            return Expected(wanted, store.layout, clip.joints.shape[1], clip.is_flat, example)
        elif isinstance(poses, InputError):
            raise InputError(
                f"{recording.source.path}: {poses}".replace("name the layout", "give --layout")
            )
        else:
            joints, flat = poses.rows.joints.shape[1], poses.rows.is_flat
            return Expected(wanted, poses.layout, joints, flat, recording.source.path)
    raise InputError(f"no clip is usable ({failure})")


def _add(workers: Workers, store: ClipStore, copies: Copies, expected: Expected) -> list[Skipped]:
    new = {name: found for name, found in copies.items() if name not in store.entries}
    touched = {
        name: found
        for name, found in copies.items()
        if name in store.entries
        # The stamp of a recording in many files is only its first one's.
        and store.entries[name][2:] not in [r.source[3:5] for *_, r in found if not r.numbers]
    }
    compared = parse_clips(workers, touched, expected, None, "Comparing with stored clips")
    _require_unchanged(store, compared)
    stored = parse_clips(workers, new, expected, store.folder, "Parsing clips")
    rows = pa.concat_tables([compared, stored]).select(["name", "problem"]).drop_null().to_pylist()
    skipped = [Skipped(row["name"], row["problem"]) for row in rows]
    remade = set(stored["file"].to_pylist())
    damaged = frozenset(file for file in store.damaged if file.name not in remade)
    return skipped + [s for f in damaged for s in _set_aside(f, ClipStore(store.folder, damaged))]


def _relabel(store: ClipStore, copies: Copies) -> int:
    """Give stored clips their labels of today. Returns how many differed."""
    changed, is_changed = {}, np.zeros(len(store.entries), bool)
    for index, (name, stored) in enumerate(zip(store.entries, store.descriptions, strict=True)):
        given = copies[name][0].description if name in copies else stored
        # What is not given this time is kept.
        given = given._replace(group=given.group or stored.group, split=given.split or stored.split)
        if given != stored:
            require_spans_within(name, given, store.frame_counts[index])
            changed[name], is_changed[index] = given, True
    for shard in store.shards:
        if len(shard.rows(is_changed)):
            relabel(shard.file, changed)
    return len(changed)


def _require_unchanged(store: ClipStore, read: pa.Table) -> None:
    """Refuse if a stored clip's file now holds something else."""
    rows = read.select(["name", "checksum"]).drop_null()
    now = dict(zip(*rows.to_pydict().values(), strict=True))
    names = list(store.entries)
    differs = np.array([now.get(n, e.checksum) != e.checksum for n, e in store.entries.items()])
    # Reading mends a clip that 0.2.0 stored with zeros, which may then be equal after all.
    for batch in store.clips.batches(differs):
        for index, clip in zip(*batch, strict=True):
            if checksum(clip) != now[names[index]]:
                raise InputError(
                    f"{store.folder} holds another {names[index]}; give -o a new folder"
                )


def _set_aside(file: Location, rest: ClipStore) -> list[Skipped]:
    """Take a damaged shard out of the data set, and say what is missing without it."""
    kept = rest.folder / "_damaged" / file.name
    try:
        lost = [name for name in read_index(file) if name not in rest.entries]
    except Damaged:
        lost = [file.name]
    if lost:
        kept.publish(file.read_bytes())
    file.delete()
    return [Skipped(name, f"damaged, and now in {kept}; ingest its source again") for name in lost]
