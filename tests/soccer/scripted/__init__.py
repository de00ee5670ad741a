"""Installs the scripted server and teams as a user would install the real ones."""

import shlex
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).parent
PYTHON = f"{shlex.quote(sys.executable)} -I -S"


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def copy_of(name, folder):
    """Each install has its own copy, so that a process's command line says whose it is."""
    folder.mkdir(parents=True, exist_ok=True)
    return f"{PYTHON} {shlex.quote(str(shutil.copy(HERE / name, folder)))}"


def install_server(prefix):
    command = copy_of("server.py", prefix)
    return write_script(prefix / "bin" / "rcssserver", f'exec {command} "$@"')


def install_team(folder, arguments='"$4" "$8"', script="start.sh"):
    """By default it takes helios-base's flags: -h HOST -p PORT -P COACH_PORT -t NAME."""
    write_script(folder / script, f"exec {copy_of('team.py', folder)} {arguments}")
    return folder


def before_start(team, commands):
    """Makes a team's start script run these shell commands first."""
    first, rest = (team / "start.sh").read_text().split("\n", 1)
    (team / "start.sh").write_text(f"{first}\n{commands}\n{rest}")
