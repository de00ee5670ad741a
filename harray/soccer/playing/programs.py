"""Finding the user's rcssserver and teams, and saying what they lack."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harray.errors import InputError
from harray.soccer.logs.growing import SCRATCH_PREFIX
from harray.soccer.playing.start_scripts import start_templates

SERVER_VARIABLE = "HARRAY_RCSSSERVER"
SERVER_HOME = "https://github.com/rcsoccersim/rcssserver"
TEAM_HOME = "https://github.com/helios-base/helios-base"
LIBRCSC_HOME = "https://github.com/helios-base/librcsc"

MAX_NAME_LENGTH = 15

_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_NAME_LENGTH}}}")
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_PLACEHOLDERS = ("host", "port", "coach_port", "name", "folder", "number")
_BUILD_FOLDERS = {"bin", "build", "src"}


@dataclass(frozen=True)
class Team:
    """A team's folder, the name that it plays under, and a template of its start command."""

    folder: str
    name: str = ""
    start: str | None = None

    def __post_init__(self) -> None:
        folder = os.path.abspath(os.path.expanduser(self.folder))
        if os.path.basename(folder) in ("start.sh", "start") and not os.path.isdir(folder):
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

    def templates(self) -> list[str]:
        """The start commands to try."""
        folder = Path(self.folder)
        if not folder.is_dir():
            raise InputError(f"the team folder {folder} does not exist; check the path")
        return start_templates(folder) if self.start is None else [self.start]

    def commands(self, **values: object) -> list[list[str]]:
        """The start command, or one for each of the eleven players and the coach.

        The template is split before it is filled in, so a value stays one argument.
        """
        template = self.templates()[0]
        values |= {"name": self.name, "folder": self.folder}

        def filled(number: int) -> list[str]:
            known = values | {"number": number}
            return [_PLACEHOLDER.sub(lambda m: str(known[m[1]]), w) for w in shlex.split(template)]

        return [filled(number) for number in range(1, 13 if "{number}" in template else 2)]

    def libraries(self) -> list[Path]:
        folder = Path(self.folder)
        return [path for path in (folder / "lib", folder.parent / "lib") if path.is_dir()]


TeamLike = Team | str | os.PathLike[str]


def teams_of(teams: TeamLike | Sequence[TeamLike]) -> list[Team]:
    several = [teams] if isinstance(teams, Team | str | os.PathLike) else teams
    return [Team.of(team) for team in several]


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


def missing_path(complaint: str) -> str:
    """What to add, if a shell's complaint is about a place that is not the team's own."""
    found = re.search(r"(?: |^)(/[^\s:]+): (not found|No such file)", complaint)
    if not found or SCRATCH_PREFIX in found[1]:
        return ""
    return "; that path may be from another machine, and the team's folder has no such file"
