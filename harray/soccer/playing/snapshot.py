"""A team frozen at one moment, with its libraries, from which each match makes a fresh copy.

A snapshot is a tar archive of the files under their absolute paths. A copy lies under a root of
its own in the same way, so whatever the team finds by a relative path is where it was.
"""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import tarfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harray.soccer.playing.programs import Team
from harray.soccer.playing.team_files import ELF, LONGEST_SCRIPT, TeamFiles

_DESCRIPTION = "snapshot.json"


@dataclass(frozen=True)
class Description:
    folder: str
    template: str
    has_coach: bool
    files: dict[str, str]  # a digest of each, by its path from the team's folder
    library_folders: list[str]
    originals: list[str]  # the folders and files that a copy stands in for
    spellings: dict[str, str]  # how a script may write a path of the team -> that path
    naming_scripts: list[str]  # the text files that do
    named_in_a_program: bool  # whether a compiled program holds the folder's path

    def pattern(self) -> re.Pattern[str]:
        return _pattern(self.spellings, self.originals)


class _Entry(NamedTuple):
    path: str  # absolute, but for its first slash
    kind: bytes
    mode: int
    modified: float
    content: slice
    link: str


class TeamCopy(NamedTuple):
    team: Team  # as it is started there
    libraries: list[Path]
    stand_ins: list[tuple[str, str, bool]]  # a copy, its original, and whether that must appear


@dataclass(frozen=True, eq=False)
class Snapshot:
    about: Description
    entries: list[_Entry]
    archive: np.ndarray  # of bytes; as an array, a node's workers share one copy of it

    @staticmethod
    def take(team: Team) -> Snapshot:
        found, sink = TeamFiles.of(team), io.BytesIO()
        originals = [str(path) for path in (found.folder, *found.beside, *found.libraries)]
        spellings = _spellings(team, found)
        pattern = _pattern(spellings, originals)
        digests, scripts, named = {}, [], False
        with tarfile.open(fileobj=sink, mode="w") as archive:
            for folder in found.folders:
                _add(archive, folder, type=tarfile.DIRTYPE, mode=0o755)
            for path, status in found.files.items():
                content = path.read_bytes()
                # Times are kept, since some start scripts run `make`.
                _add(archive, path, content, mode=status.st_mode & 0o777, mtime=status.st_mtime)
                digests[path] = hashlib.sha256(content).hexdigest()[:16]
                if content.startswith(ELF):
                    named |= os.fsencode(found.folder) in content
                elif _is_text(content) and pattern.search(os.fsdecode(content)):
                    scripts.append(str(path))
            for path, target in found.links.items():
                link = os.path.relpath(target, path.parent)
                _add(archive, path, type=tarfile.SYMTYPE, linkname=link)
                digests[path] = digests.get(target, link)
            about = Description(
                folder=str(found.folder),
                template=team.template(),
                has_coach=found.has_coach,
                files={_known_as(path, found): value for path, value in digests.items()},
                library_folders=[str(folder) for folder in found.library_folders],
                originals=originals,
                spellings=spellings,
                naming_scripts=scripts,
                named_in_a_program=named,
            )
            _add(archive, Path(_DESCRIPTION), json.dumps(asdict(about)).encode())
        return Snapshot.of(sink.getvalue())

    @staticmethod
    def of(content: bytes) -> Snapshot:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            *entries, last = (
                _Entry(
                    m.name, m.type, m.mode, m.mtime,
                    slice(m.offset_data, m.offset_data + m.size), m.linkname,
                )
                for m in archive
            )  # fmt: skip
        about = Description(**json.loads(content[last.content]))
        return Snapshot(about, entries, np.frombuffer(content, np.uint8))

    def copy(self, root: Path, name: str) -> TeamCopy:
        """Write the team out under `root`, with the paths in its scripts pointing there."""
        about, pattern, scripts = self.about, self.about.pattern(), set(self.about.naming_scripts)

        def moved(text: str) -> str:
            return pattern.sub(lambda found: f"{root}{about.spellings[found[0]]}", text)

        for entry in self.entries:
            path = root / entry.path
            if entry.kind == tarfile.DIRTYPE:
                path.mkdir(parents=True, exist_ok=True)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == tarfile.SYMTYPE:
                path.symlink_to(entry.link)
                continue
            content: bytes | memoryview = self.archive[entry.content].data
            if f"/{entry.path}" in scripts:
                content = os.fsencode(moved(os.fsdecode(bytes(content))))
            path.write_bytes(content)
            path.chmod(entry.mode | 0o600)
            os.utime(path, (entry.modified, entry.modified))
        return TeamCopy(
            Team(f"{root}{about.folder}", name, moved(about.template)),
            [Path(f"{root}{folder}") for folder in about.library_folders],
            [
                (f"{root}{path}", path, path == about.folder and about.named_in_a_program)
                for path in about.originals
            ],
        )


def _add(archive: tarfile.TarFile, path: Path, content: bytes = b"", **fields: object) -> None:
    member = tarfile.TarInfo(str(path).lstrip("/"))
    member.size = len(content)
    for name, value in fields.items():
        setattr(member, name, value)
    archive.addfile(member, io.BytesIO(content))


def _is_text(content: bytes) -> bool:
    return len(content) < LONGEST_SCRIPT and b"\0" not in content


def _known_as(path: Path, found: TeamFiles) -> str:
    """A name that stays when the team is moved."""
    if path in found.libraries and path.parent != found.folder.parent / "lib":
        return f"the library {path.name}"
    return os.path.relpath(path, found.folder)


def _spellings(team: Team, found: TeamFiles) -> dict[str, str]:
    paths = [found.folder, *found.beside, *found.libraries, *found.library_folders]
    spellings = {str(path): str(path) for path in paths} | {team.folder: str(found.folder)}
    home = os.path.expanduser("~").rstrip("/")
    for spelling, path in list(spellings.items()):
        if home and spelling.startswith(f"{home}/"):
            spellings |= {word + spelling[len(home) :]: path for word in ("~", "$HOME", "${HOME}")}
    return spellings


def _pattern(spellings: dict[str, str], originals: list[str]) -> re.Pattern[str]:
    """Of a folder of libraries only some files are copied, so paths below it stay as they are."""
    choices = [
        re.escape(spelling) + (r"(?![\w.+-])" if path in originals else r"(?!/?[\w.+-])")
        for spelling, path in sorted(spellings.items(), key=lambda item: -len(item[0]))
    ]
    return re.compile(rf"(?<![\w./}})])(?:{'|'.join(choices)})")
