"""Finding the user's rcssserver and teams, and saying what they lack."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from harray.errors import InputError

SERVER_VARIABLE = "HARRAY_RCSSSERVER"
SERVER_HOME = "https://github.com/rcsoccersim/rcssserver"
TEAM_HOME = "https://github.com/helios-base/helios-base"
LIBRCSC_HOME = "https://github.com/helios-base/librcsc"

MAX_NAME_LENGTH = 15
HELIOS_START = "./start.sh -h {host} -p {port} -P {coach_port} -t {name}"
COMPETITION_START = "./start {host} {folder} {number}"

_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_NAME_LENGTH}}}")
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_PLACEHOLDERS = ("host", "port", "coach_port", "name", "folder", "number")
_BUILD_FOLDERS = {"bin", "build", "src"}
# What teams write beside themselves while they play, or a compiler leaves there.
_NOT_PART_OF_A_TEAM = re.compile(
    r"(^\.|^core\b|^__pycache__$|^logs?$|\.(log|out|err|csv|rc[gl]|ocl|o|gz)$)"
)
_MAX_TEAM_FILES = 100_000


@dataclass(frozen=True)
class Team:
    """A team's folder, the name that it plays under, and a template of its start command."""

    folder: str
    name: str = ""
    start: str | None = None

    def __post_init__(self) -> None:
        folder = os.path.abspath(os.path.expanduser(self.folder))
        if os.path.basename(folder) == "start.sh":
            folder = os.path.dirname(folder)
        object.__setattr__(self, "folder", folder)
        object.__setattr__(self, "name", self.name or _name_from(Path(folder)))
        if not _NAME.fullmatch(self.name) or self.name == "null":
            raise InputError(
                f"{self.name!r} cannot name a team; use up to {MAX_NAME_LENGTH} letters, "
                "digits, - and _"
            )
        if self.start is not None:
            _check_template(self.start)

    @staticmethod
    def of(team: Team | str | os.PathLike[str], start: str | None = None) -> Team:
        """A team from `FOLDER` or `NAME=FOLDER`."""
        if isinstance(team, Team):
            return team
        text = os.fspath(team)
        name, separator, folder = text.partition("=")
        if separator and "/" not in name and not os.path.exists(text):
            return Team(folder, name, start)
        return Team(text, start=start)

    def template(self) -> str:
        folder = Path(self.folder)
        if not folder.is_dir():
            raise InputError(f"the team folder {folder} does not exist; check the path")
        if self.start is not None:
            return self.start
        for script, template in (("start.sh", HELIOS_START), ("start", COMPETITION_START)):
            if (folder / script).is_file():
                if not os.access(folder / script, os.X_OK):
                    raise InputError(f"{folder / script} is not executable; run chmod +x on it")
                return template
        raise InputError(
            f"{folder} has no start.sh; name the folder of the built team, or give a start command"
        )

    def commands(self, **values: object) -> list[list[str]]:
        """The start command, or one for each of the eleven players and the coach.

        The template is split before it is filled in, so a value stays one argument.
        """
        template = self.template()
        values |= {"name": self.name, "folder": self.folder}

        def filled(number: int) -> list[str]:
            known = values | {"number": number}
            return [_PLACEHOLDER.sub(lambda m: str(known[m[1]]), w) for w in shlex.split(template)]

        return [filled(number) for number in range(1, 13 if "{number}" in template else 2)]

    def libraries(self) -> list[Path]:
        folder = Path(self.folder)
        return [path for path in (folder / "lib", folder.parent / "lib") if path.is_dir()]

    def fingerprint(self) -> dict[str, str]:
        """A digest of each of the team's files, to notice a rebuild or an edit."""
        digests: dict[str, str] = {}
        for folder, subfolders, files in os.walk(self.folder):
            subfolders[:] = [name for name in subfolders if not _NOT_PART_OF_A_TEAM.search(name)]
            if "_harray.json" in files:  # a campaign kept inside the team's folder
                subfolders.clear()
                continue
            for path in (Path(folder, n) for n in files if not _NOT_PART_OF_A_TEAM.search(n)):
                if path.is_file() and os.access(path, os.R_OK):
                    digests[str(path.relative_to(self.folder))] = _digest(path)
            if len(digests) > _MAX_TEAM_FILES:
                raise InputError(
                    f"{self.folder} holds over {_MAX_TEAM_FILES:,} files; name the team's folder"
                )
        return digests

    def require_programs(self, fingerprint: dict[str, str]) -> None:
        """Refuse if an executable is not the one that `fingerprint` saw."""
        for name, expected in fingerprint.items():
            path = Path(self.folder, name)
            if path.is_file() and os.access(path, os.X_OK) and _digest(path) != expected:
                raise InputError(f"{path} is not the program that the campaign began with")


def _digest(path: Path) -> str:
    status = path.stat()
    return _digest_of_version(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=_MAX_TEAM_FILES)
def _digest_of_version(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _name_from(folder: Path) -> str:
    parts = [part for part in folder.parts[1:] if part not in _BUILD_FOLDERS] or ["team"]
    return re.sub(r"[^A-Za-z0-9_-]", "_", parts[-1])[:MAX_NAME_LENGTH]


def _check_template(template: str) -> None:
    try:
        words = shlex.split(template)
    except ValueError as error:
        raise InputError(f"cannot read the start command {template!r}: {error}") from error
    unknown = sorted(set(_PLACEHOLDER.findall(template)) - set(_PLACEHOLDERS))
    if unknown or not words:
        known = ", ".join(f"{{{name}}}" for name in _PLACEHOLDERS)
        raise InputError(f"cannot use the start command {template!r}; it may hold {known}")


def server_choice(server: str | os.PathLike[str] | None) -> str | None:
    """What the user chose, in a form that holds in any working directory."""
    text = os.fspath(server) if server else os.environ.get(SERVER_VARIABLE)
    if text and (os.sep in text or os.path.exists(text)):
        return os.path.abspath(os.path.expanduser(text))
    return text


def find_server(server: str | None) -> Path:
    """The executable, from its path, its install prefix, `HARRAY_RCSSSERVER` or PATH."""
    wanted = server_choice(server) or "rcssserver"
    for candidate in (wanted, f"{wanted}/bin/rcssserver", f"{wanted}/rcssserver"):
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise InputError(
        f"{wanted} was not found or is not executable; install rcssserver from {SERVER_HOME} "
        f"and give its path with --server or {SERVER_VARIABLE}"
    )


def server_libraries(server: Path) -> list[Path]:
    prefix = server.resolve().parent.parent
    return [path for path in (prefix / "lib", prefix / "lib64") if any(path.glob("librcss*"))]


def missing_library(output: str) -> str | None:
    """What to tell the user, if `output` holds the loader's complaint."""
    found = re.search(r"loading shared libraries: ([^\s:]+)|Library not loaded: (\S+)", output)
    if not found:
        return None
    library = os.path.basename(found[1] or found[2])
    homes = {"librcss": SERVER_HOME, "librcsc": LIBRCSC_HOME}
    source = f" from {homes[library[:7]]}" if library[:7] in homes else ""
    return (
        f"the shared library {library} is missing; install it{source}, or add its folder to "
        "LD_LIBRARY_PATH"
    )
