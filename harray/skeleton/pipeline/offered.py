"""What `ingest` is offered: the recordings among its sources, each with its name and labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from harray.errors import InputError
from harray.runtime.inputs.sources import Found, readable, reason_for
from harray.runtime.storage.locations import Location
from harray.skeleton.datasets.labelling import Labelled, by_folders, by_table
from harray.skeleton.datasets.labels import Description
from harray.skeleton.datasets.ntu_names import NAME_PATTERN
from harray.skeleton.formats.files import read_recordings
from harray.skeleton.formats.recordings import (
    POSE_FILES,
    Recording,
    find_recordings,
    is_skeleton_file,
)
from harray.skeleton.layouts.choice import WrongLayout
from harray.skeleton.layouts.layout import Layout

_ARRAYS = re.compile(r"(?i)\.(np[yz]|pkl|pickle)\b[^/]*$")


def offered_clips(
    found: Found,
    places: Sequence[Location],
    table: Mapping[str, Description] | None,
    known_labels: Collection[str | None],
    layout: Layout | None,
    other_inputs: Collection[str],
) -> dict[str, list[Labelled]]:
    """By name. Only NTU's clips can have several copies."""
    roots = [readable(str(place)) for place in places]
    if table is None:
        _keep_to_ntu(found, set(roots))
    recordings = [each for each in find_recordings(found) if each.source.path not in other_inputs]
    found.require_any("file of poses", places, recordings)
    if table is None:
        labelled, unlabelled = by_folders(recordings, roots, known_labels)
        remedy = "put it into a folder named after its class, or give --labels"
    else:
        labelled, unlabelled, absent = by_table(recordings, roots, table)
        if absent:
            more = f" (and {len(absent) - 1:,} more)" if absent[1:] else ""
            cause = f"; {found.skipped[0]}" if found.skipped else ""
            raise InputError(f"the labels name {absent[0]}{more}, which is not there{cause}")
        remedy = "add it to the labels, or take it away"
    _require_no_poses(unlabelled, found, layout, remedy)
    copies = defaultdict(list)
    for each in labelled:
        copies[each.name].append(each)
    return copies


def _keep_to_ntu(found: Found, named: Collection[str]) -> None:
    """Among NTU's own files, all others are passed over unless the user named them."""
    if not any(is_skeleton_file(s) and NAME_PATTERN.search(s.name) for s in found.sources):
        return
    kept = []
    for source in found.sources + [
        n.source(name, POSE_FILES) for n in found.numerous for name in n.names
    ]:
        is_own = is_skeleton_file(source)
        if is_own and not NAME_PATTERN.search(source.name):
            found.skip(source.name, "not named like S001C002P003R001A004")
        elif is_own or source.path in named:
            kept.append(source)
        elif _ARRAYS.search(source.path):
            found.skip(source.path, "it lies among NTU's own files; ingest it by itself")
    found.sources, found.numerous = kept, []


def _require_no_poses(
    unlabelled: Sequence[Recording], found: Found, layout: Layout | None, remedy: str
) -> None:
    """A file without a label is a mistake, unless it holds no poses."""
    for recording, poses in read_recordings(unlabelled, layout):
        if isinstance(poses, InputError) and not isinstance(poses, WrongLayout):
            found.skip(recording.source.path, reason_for(poses))
        else:
            raise InputError(f"{recording.source.path} has no label; {remedy}")
