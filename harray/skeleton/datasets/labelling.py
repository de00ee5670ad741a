"""Giving each recording that `ingest` found its name in the data set, and its description."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from harray.errors import InputError
from harray.skeleton.datasets.labels import SIDES, Description
from harray.skeleton.datasets.ntu_names import NAME_PATTERN, ntu_description
from harray.skeleton.formats.recordings import POSE_FILES, Recording, is_skeleton_file

_VIDEO = re.compile(r"(?i)\.(mp4|avi|mov|mkv|webm|m4v|mpe?g|wmv)$")
_DEEPLABCUT = re.compile(r"DLC_\w.*")  # it appends the network's name to the video's


class Labelled(NamedTuple):
    name: str
    description: Description
    recording: Recording


def ntu_name(recording: Recording) -> str | None:
    named = NAME_PATTERN.search(recording.source.name)
    return named[0].upper() if named else None


def _parts(recordings: Sequence[Recording], roots: Sequence[str]) -> list[list[str]]:
    """Each one's folders below its source, and then its name. Of several sources, the source's own
    name comes first."""
    folders = set(roots)

    def below(recording: Recording, keep_root: bool) -> list[str]:
        path, name = recording.source.path, recording.source.name
        *parts, _ = path.removesuffix(name).split("/") if recording.annotation else path.split("/")
        ends = (end for end in range(1, len(parts) + 1) if "/".join(parts[:end]) in folders)
        return [*parts[next(ends, len(parts)) - keep_root :], name]

    return [below(each, len(roots) > 1 and not each.annotation) for each in recordings]


def _names(recordings: Sequence[Recording], parts: Sequence[Sequence[str]]) -> list[str]:
    names = ["/".join(own) for own in parts]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else recording.source.path
        for name, recording in zip(names, recordings, strict=True)
    ]


def by_folders(
    recordings: Sequence[Recording], roots: Sequence[str], known_labels: Collection[str | None]
) -> tuple[list[Labelled], list[Recording]]:
    """Those with a label, and those without. A folder named train or test gives the split."""
    parts = _parts(recordings, roots)
    plain = [[part for part in own[:-1] if part.lower() not in SIDES] for own in parts]
    nested = [own for own in plain if len(own) > 1]
    if len(roots) > 1:  # a source that holds class folders is no class itself
        holders = {own[0] for own in nested}
        plain = [own[1:] if own and own[0] in holders else own for own in plain]
    while (deep := [own for own in plain if len(own) > 1]) and len({own[0] for own in deep}) == 1:
        if any(len(own) == 1 and own[0] != deep[0][0] for own in plain):
            break
        plain = [own[1:] for own in plain]  # an archive's one top folder
    labelled, unlabelled = [], []
    for recording, name, own, folders in zip(
        recordings, _names(recordings, parts), parts, plain, strict=True
    ):
        side = next((SIDES[part.lower()] for part in own[:-1] if part.lower() in SIDES), None)
        parent = posixpath.basename(posixpath.dirname(recording.source.path))
        annotation, ntu = recording.annotation, ntu_name(recording)
        if ntu and (is_skeleton_file(recording.source) or len(folders) != 1 or annotation):
            split = annotation.split if annotation else None
            labelled.append(Labelled(ntu, ntu_description(ntu)._replace(split=split), recording))
        elif annotation and annotation.label is not None:
            description = Description(annotation.label, None, annotation.split or side)
            labelled.append(Labelled(name, description, recording))
        elif len(folders) == 1:
            label = unicodedata.normalize("NFC", folders[0])
            labelled.append(Labelled(name, Description(label, None, side), recording))
        elif not folders and parent in known_labels:
            labelled.append(Labelled(f"{parent}/{name}", Description(parent), recording))
        else:
            unlabelled.append(recording)
    return labelled, unlabelled


def by_table(
    recordings: Sequence[Recording], roots: Sequence[str], table: Mapping[str, Description]
) -> tuple[list[Labelled], list[Recording], list[str]]:
    """Those with a label, those without, and the table's files that are not among them."""
    names = _names(recordings, _parts(recordings, roots))
    places: dict[tuple[int, str], list[int]] = defaultdict(list)
    for place, recording in enumerate(recordings):
        for alias in set(_aliases(recording)):
            places[alias].append(place)
    described: dict[int, Description] = {}
    absent = []
    for file, description in table.items():
        found = next((places[key] for key in _spellings(file) if key in places), [])
        if len(found) > 1:
            first, second = (recordings[place].source.path for place in found[:2])
            raise InputError(f"{file} in the labels may be {first} or {second}; give its folder")
        if not found:
            absent.append(file)
        elif described.setdefault(found[0], description) != description:
            path = recordings[found[0]].source.path
            raise InputError(f"the labels name {path} in two ways, and differently; keep one")
    labelled = []
    for place, description in sorted(described.items()):
        name, recording = names[place], recordings[place]
        if ntu := ntu_name(recording):
            name = ntu if recording.source.name.upper() == ntu else name
            description = description._replace(
                group=description.group or ntu_description(ntu).group
            )
        if recording.annotation and not description.split:
            description = description._replace(split=recording.annotation.split)
        labelled.append(Labelled(name, description, recording))
    return labelled, [r for place, r in enumerate(recordings) if place not in described], absent


def _aliases(recording: Recording) -> Iterator[tuple[int, str]]:
    """What a table may call it: exactly (0), or as a spreadsheet or Windows has changed it (1)."""
    *folders, file = unicodedata.normalize("NFC", recording.source.path).split("/")
    name = unicodedata.normalize("NFC", recording.source.name).rpartition("/")[2]
    loose = {name, _DEEPLABCUT.sub("", name), name.removeprefix("results_"), _VIDEO.sub("", name)}
    if recording.numbers:  # the video's name stands before each frame's number
        loose.add(re.sub(r"[_\-. ]*\d+(_keypoints)?$", "", recording.frame(0).name))
    for start in range(len(folders) + 1):
        above = "".join(f"{folder}/" for folder in folders[start:])
        yield from ((0, above + last) for last in (file, name))
        yield from ((1, _loosely(above + last)) for last in loose)


def _spellings(file: str) -> Iterator[tuple[int, str]]:
    """The closest first. A table made elsewhere may have folders that are not here."""
    parts = posixpath.normpath(file).split("/")
    is_elsewhere = parts[0] in ("", "..", "~") or parts[0].endswith(":")
    for start in range(len(parts) if is_elsewhere else 1):
        path = "/".join(parts[start:])
        bare = _VIDEO.sub("", POSE_FILES.suffix.sub("", path.removesuffix("/labels")))
        yield from ((0, path), (0, bare), (1, _loosely(bare)))


def _loosely(path: str) -> str:
    """A spreadsheet turns 0012 into 12."""
    folder, slash, name = path.casefold().rpartition("/")
    return folder + slash + (name.lstrip("0") or "0" if name.isdigit() else name)
