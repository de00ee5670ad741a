"""Reading a team's start scripts: the commands that may start it, and a first line that fails."""

import os
import re
import shutil
from pathlib import Path

from harray.errors import InputError

HELIOS_START = "./start.sh -h {host} -p {port} -P {coach_port} -t {name}"
COMPETITION_START = "./start {host} {folder} {number}"
LONGEST_SCRIPT = 1 << 20

_GETOPTS = re.compile(r"""getopts\s+["']?([\w:]+)""")
_CASE = re.compile(r"(?m)^\s*(?:--[\w-]+\s*\|\s*)?-(\w)\s*[|)]")
_FIRST_LINE = re.compile(rb"#![ \t]*(\S*)")


def start_templates(folder: Path) -> list[str]:
    """The likeliest first. A rehearsal tells which of them works."""
    scripts = [folder / name for name in ("start.sh", "start") if (folder / name).is_file()]
    if not scripts:
        raise InputError(
            f"{folder} has no start.sh; name the folder of the built team, or give a start command"
        )
    runnable = [script.name for script in scripts if os.access(script, os.X_OK)]
    if not runnable:
        raise InputError(f"{scripts[0]} is not executable; run chmod +x on it")
    entry = [COMPETITION_START] if "start" in runnable else []
    if "start.sh" not in runnable:
        return entry
    flags = _flags_taken(folder / "start.sh")
    if not flags & {"h", "H"}:
        return [HELIOS_START, *entry]
    # Some entries play under their own name only.
    return [*dict.fromkeys([_template(flags), *entry, _template(flags - {"t"}), HELIOS_START])]


def _flags_taken(script: Path) -> set[str]:
    with script.open(errors="replace") as file:
        text = file.read(LONGEST_SCRIPT)
    return set("".join(_GETOPTS.findall(text) or _CASE.findall(text)))


def _template(flags: set[str]) -> str:
    values = {"H" if "H" in flags else "h": "host", "p": "port", "P": "coach_port", "t": "name"}
    words = [f"-{flag} {{{value}}}" for flag, value in values.items() if flag in flags]
    return " ".join(["./start.sh", *words])


def mended(script: bytes) -> bytes:
    """With Unix line ends, and an interpreter that this machine has, if it has one of that name."""
    script = script.replace(b"\r\n", b"\n")
    first = _FIRST_LINE.match(script)
    if first and not os.path.isfile(first[1]):
        found = shutil.which(os.path.basename(first[1]) or b"sh")
        if found:
            return b"#!" + found + script[first.end(1) :]
    return script


def first_line_problem(script: Path) -> str | None:
    """The system says only that the script itself is missing, or is no program."""
    if not script.is_file():
        return None
    with script.open("rb") as file:
        head = file.readline(256)
    first = _FIRST_LINE.match(head)
    if first and not os.path.isfile(first[1]):
        return (
            f"the first line of {script.name} names {os.fsdecode(first[1])}, which is not on "
            "this machine; install it, or mend that line"
        )
    if not first and b"\0" not in head:
        return f"the first line of {script.name} names no interpreter; begin it with #!/bin/sh"
    return None
