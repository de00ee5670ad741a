"""Which files make up a team: its folder, what its start script reaches for, and its libraries."""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harray.errors import InputError
from harray.runtime.storage.folders import MANIFEST
from harray.soccer.playing.programs import Team
from harray.soccer.playing.sandbox import library_environment
from harray.soccer.playing.start_scripts import LONGEST_SCRIPT

MAX_TEAM_FILES, MAX_TEAM_BYTES = 100_000, 2 << 30
ELF = b"\x7fELF"

# Version control, and what editors, crashes and earlier matches leave behind.
NO_PART_OF_A_TEAM = re.compile(
    r"(^|/)(\.git|\.hg|\.svn|__pycache__)(/|$)|(^|/)(\.DS_Store|nohup\.out|core\.\d+)$"
    r"|(~|\.sw[op]|\.claim|\.log|\.ocl|\.rc[gl](\.gz)?)$"
)
_LIBRARY = re.compile(r"\.so(\.[\d.]+)?$|\.dylib$")
# Every Linux has these, and they must suit the node's own loader.
_SYSTEM_LIBRARY = re.compile(
    r"ld-linux|lib(c|m|mvec|dl|rt|pthread|util|resolv|nsl|crypt|z|gcc_s|stdc\+\+)\.so"
)
_SYSTEM_FOLDERS = ("/lib", "/usr/lib", "/usr/local/lib")  # beside a team in /, /usr or /usr/local
_PATH = re.compile(r"[\w.+-]*/[\w./+-]*")
_UPWARDS = re.compile(r"(?<![\w.])\.\./[\w./+-]+")
_RESOLVED = re.compile(r"=> (.+) \(0x")
_STARTS_A_COACH = re.compile(r"(?im)^\s*coach\w*=.*coach|-coach on\b")
_LEAVES_THE_COACH_OUT = re.compile(r"""(?m)\A.* (-C|--without-coach)\b|^usecoach=["']?false""")


@dataclass
class TeamFiles:
    """By absolute path. Links that lead out of the team are followed."""

    folder: Path
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    links: dict[Path, Path] = field(default_factory=dict)
    beside: list[Path] = field(default_factory=list)  # what the start script names by ../
    libraries: list[Path] = field(default_factory=list)  # those from elsewhere
    library_folders: list[Path] = field(default_factory=list)
    has_coach: bool = False
    _bytes: int = 0

    @staticmethod
    def of(team: Team) -> TeamFiles:
        template, found = "\n".join(team.templates()), TeamFiles(Path(team.folder).resolve())
        found._add(found.folder, ())
        scripts = found._start_scripts(template)
        for name in dict.fromkeys(_UPWARDS.findall(scripts)):
            path = Path(os.path.normpath(found.folder / name))
            if path.exists() and not (found.folder.is_relative_to(path) or found._holds(path)):
                found.beside.append(path)
                found._add(path, ())
        found._add_libraries(team, scripts)
        found.has_coach = not _LEAVES_THE_COACH_OUT.search(scripts) and (
            bool(_STARTS_A_COACH.search(scripts)) or any(map(found._is_coach, found.files))
        )
        return found

    def _holds(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in (self.folder, *self.beside))

    def _add(self, path: Path, within: tuple[Path, ...]) -> None:
        try:
            status = path.stat()
        except OSError:  # a link to nothing
            return
        real = path.resolve() if not within or path.is_symlink() else within[-1] / path.name
        if real != path and (real.is_relative_to(self.folder) or real in within):
            self.links[path] = real
        elif not os.access(path, os.R_OK):
            return
        elif stat.S_ISDIR(status.st_mode):
            self._add_folder(path, (*within, real))
        elif stat.S_ISREG(status.st_mode) and not (path.name == "core" and _head(path) == ELF):
            self.files[path] = status
            self._bytes += status.st_size
        if len(self.files) + len(self.folders) > MAX_TEAM_FILES or self._bytes > MAX_TEAM_BYTES:
            raise InputError(
                f"{self.folder} holds over {MAX_TEAM_FILES:,} files or {MAX_TEAM_BYTES >> 30} GiB; "
                "name a folder that holds only the built team"
            )

    def _add_folder(self, folder: Path, within: tuple[Path, ...]) -> None:
        names = sorted(os.listdir(folder))
        if MANIFEST not in names:  # else it is a campaign, kept inside the team's folder
            self.folders.append(folder)
            for name in names:
                if not NO_PART_OF_A_TEAM.search(name):
                    self._add(folder / name, within)

    def _start_scripts(self, template: str) -> str:
        """The start command, then the scripts and settings that it leads to, without comments."""
        text, unread = template, {path for path in self.files if path.parent == self.folder}
        while named := sorted(path for path in unread if path.name in text):
            unread -= set(named)
            for path in named:
                is_script = _head(path).startswith(b"#!") or path.suffix in (".sh", ".conf")
                if is_script and self.files[path].st_size < LONGEST_SCRIPT:
                    text += "\n" + re.sub(r"(?m)^\s*#.*", "", os.fsdecode(path.read_bytes()))
        return text

    def _is_coach(self, path: Path) -> bool:
        near = self.folder in (path.parent, path.parent.parent)
        if not (near and "coach" in path.name.lower() and os.access(path, os.X_OK)):
            return False
        return _head(path).startswith((ELF, b"#!"))

    def _add_libraries(self, team: Team, scripts: str) -> None:
        self.library_folders = [
            self.folder / "lib" if folder.parent == Path(team.folder) else folder.resolve()
            for folder in team.libraries()
        ]
        beside = [f for f in self.library_folders if str(f) not in _SYSTEM_FOLDERS]
        found = [file for folder in beside for file in _libraries_in(folder)]
        named = (Path(os.path.normpath(self.folder / name)) for name in _PATH.findall(scripts))
        search = [folder for folder in dict.fromkeys(named) if any(_libraries_in(folder))]
        found += self._linked_libraries([*search, *self.library_folders])
        for library in dict.fromkeys(found):
            if not self._holds(library) and not _SYSTEM_LIBRARY.match(library.name):
                self.libraries.append(library)
                self._add(library, ())
        folders = [*self.library_folders, *(library.parent for library in self.libraries)]
        self.library_folders = list(dict.fromkeys(folders))

    def _linked_libraries(self, search: list[Path]) -> list[Path]:
        """Where the loader finds what the team's programs need."""
        programs = [
            str(path)
            for path in self.files
            if (os.access(path, os.X_OK) or _LIBRARY.search(path.name)) and _head(path) == ELF
        ]
        if not programs or not shutil.which("ldd"):
            return []
        listing = subprocess.run(
            ["xargs", "-0", "ldd"],
            input=os.fsencode("\0".join(programs)),
            cwd=self.folder,
            env=os.environ | library_environment(search),
            capture_output=True,
        )
        paths = _RESOLVED.findall(os.fsdecode(listing.stdout))
        return [Path(os.path.normpath(self.folder / path)) for path in paths]


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(ELF))


def _libraries_in(folder: Path) -> Iterator[Path]:
    if os.path.isdir(folder) and os.access(folder, os.R_OK):
        yield from (path for path in sorted(folder.iterdir()) if _LIBRARY.search(path.name))
