"""A team frozen at one moment, with its libraries, from which each match makes a fresh copy.

A snapshot is a tar archive of the files under their absolute paths. A copy lies under a root of
its own in the same way, so whatever the team finds by a relative path is where it was.
"""

import hashlib
import io
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harray.runtime.storage.locations import digest
from harray.soccer.playing import former_folders
from harray.soccer.playing.programs import Team
from harray.soccer.playing.start_scripts import LONGEST_SCRIPT, mended
from harray.soccer.playing.team_files import ELF, TeamFiles

_DESCRIPTION = "snapshot.json"


@dataclass(frozen=True)
class Description:
    folder: str
    templates: list[str]  # the start commands to try
    has_coach: bool
    files: dict[str, str]  # a digest of each, by its path from the team's folder
    libraries: list[str]  # those from outside its folder
    library_folders: list[str]
    originals: list[str]  # the folders and files that a copy stands in for
    spellings: dict[str, str]  # how a script may write a path of the team -> that path
    naming_scripts: list[str]  # the text files that do
    named_in_programs: list[str]  # the paths by which compiled programs know the folder

    def pattern(self) -> re.Pattern[str]:
        return _pattern(self.spellings, self.originals)

    @property
    def digest(self) -> str:
        """Of what decides how the team plays, wherever its folder is."""
        return digest([self.files, self.templates])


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
    edits: Mapping[str, bytes] = field(default_factory=dict)  # by path from the team's folder

    @staticmethod
    def take(team: Team) -> Snapshot:
        found, sink = TeamFiles.of(team), io.BytesIO()
        originals = [str(path) for path in (found.folder, *found.beside, *found.libraries)]
        former = former_folders.named_in_text(found.folder, _scripts_and_settings(found))
        spellings = _spellings(team, found, former)
        names = {found.folder.name, *map(os.path.basename, former)}
        pattern = _pattern(spellings, originals)
        digests, scripts, named = {}, [], set()
        with tarfile.open(fileobj=sink, mode="w") as archive:
            for folder in found.folders:
                _add(archive, folder, type=tarfile.DIRTYPE, mode=0o755)
            for path, status in found.files.items():
                content = path.read_bytes()
                # Times are kept, since some start scripts run `make`.
                _add(archive, path, content, mode=status.st_mode & 0o777, mtime=status.st_mtime)
                digests[path] = hashlib.sha256(content).hexdigest()[:16]
                if content.startswith(ELF):
                    named |= former_folders.named_in_program(found.folder, names, content)
                    if os.fsencode(found.folder) in content:
                        named.add(str(found.folder))
                elif _is_text(content) and pattern.search(os.fsdecode(content)):
                    scripts.append(str(path))
            for path, target in found.links.items():
                link = os.path.relpath(target, path.parent)
                _add(archive, path, type=tarfile.SYMTYPE, linkname=link)
                digests[path] = digests.get(target, link)
            about = Description(
                folder=str(found.folder),
                templates=team.templates(),
                has_coach=found.has_coach,
                files={_known_as(path, found): value for path, value in digests.items()},
                libraries=[str(path) for path in found.libraries],
                library_folders=[str(folder) for folder in found.library_folders],
                originals=originals,
                spellings=spellings,
                naming_scripts=scripts,
                named_in_programs=sorted(named),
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

    def read(self, name: str) -> bytes | None:
        """A file of the team, by its path from the team's folder."""
        entry = self._file(name)
        return entry and self.archive[entry.content].tobytes()

    def _file(self, name: str) -> _Entry | None:
        path = os.path.normpath(os.path.join(self.about.folder, name))
        entry = next((entry for entry in self.entries if f"/{entry.path}" == path), None)
        if entry and entry.kind == tarfile.SYMTYPE:
            return self._file(os.path.join(os.path.dirname(path), entry.link))
        return entry if entry and entry.kind == tarfile.REGTYPE else None

    def edited(self, edits: Mapping[str, bytes]) -> Snapshot:
        """With other content in some of its files. It shares the archive."""
        files = self.about.files | {name: digest(content) for name, content in edits.items()}
        return replace(self, about=replace(self.about, files=files), edits=edits)

    def packed(self) -> bytes:
        """What `of` reads."""
        if not self.edits:
            return self.archive.tobytes()
        sink = io.BytesIO()
        with tarfile.open(fileobj=sink, mode="w") as archive:
            for entry, content in self._contents():
                fields = {"type": entry.kind, "mode": entry.mode, "linkname": entry.link}
                _add(archive, Path(entry.path), bytes(content), mtime=entry.modified, **fields)
            _add(archive, Path(_DESCRIPTION), json.dumps(asdict(self.about)).encode())
        return sink.getvalue()

    def _contents(self) -> Iterable[tuple[_Entry, bytes | memoryview]]:
        edits = {file.path: new for name, new in self.edits.items() if (file := self._file(name))}
        for entry in self.entries:
            yield entry, edits.get(entry.path, self.archive[entry.content].data)

    def write(
        self, place: Callable[[str], Path | None], draft: Callable[[Path], Path] = Path
    ) -> None:
        """Write each file for its `place`, and point the paths in scripts there. What has no place
        is left where it is. `draft` says where a file lies until it is moved to its place."""
        scripts = set(self.about.naming_scripts)
        for entry, content in self._contents():
            if (final := place(f"/{entry.path}")) is None:
                continue
            path = draft(final)
            if entry.kind == tarfile.DIRTYPE:
                path.mkdir(parents=True, exist_ok=True)
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == tarfile.SYMTYPE:
                path.symlink_to(entry.link)
                continue
            if f"/{entry.path}" in scripts:
                content = os.fsencode(self._moved(os.fsdecode(bytes(content)), place))
            if content[:2] == b"#!" and _is_text(bytes(content)):
                content = mended(bytes(content))
            path.write_bytes(content)
            path.chmod(entry.mode | 0o600)
            os.utime(path, (entry.modified, entry.modified))

    def _moved(self, text: str, place: Callable[[str], Path | None]) -> str:
        spellings = self.about.spellings
        return self.about.pattern().sub(lambda m: str(place(spellings[m[0]]) or m[0]), text)

    def copy(self, root: Path, name: str, template: str) -> TeamCopy:
        """Write the team out under `root`, for one match."""

        def place(path: str) -> Path:
            return Path(f"{root}{path}")

        self.write(place)
        about = self.about
        stand_ins = {path: (f"{root}{path}", path, False) for path in about.originals}
        stand_ins |= {p: (f"{root}{about.folder}", p, True) for p in about.named_in_programs}
        return TeamCopy(
            Team(f"{root}{about.folder}", name, self._moved(template, place)),
            [place(folder) for folder in about.library_folders],
            [*stand_ins.values()],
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


def _scripts_and_settings(found: TeamFiles) -> Iterable[str]:
    for path, status in found.files.items():
        is_used = status.st_mode & 0o111 or path.suffix in (".sh", ".conf", ".json")
        if is_used and status.st_size < LONGEST_SCRIPT and _is_text(content := path.read_bytes()):
            yield re.sub(r"(?m)^\s*#.*", "", os.fsdecode(content))


def _spellings(team: Team, found: TeamFiles, former: list[str]) -> dict[str, str]:
    paths = [found.folder, *found.beside, *found.libraries, *found.library_folders]
    spellings = {str(path): str(path) for path in paths} | {team.folder: str(found.folder)}
    spellings = dict.fromkeys(former, str(found.folder)) | spellings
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
