"""Where a team's files say that it lives: on its makers' machine, or before it was copied."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

_ABSOLUTE = re.compile(r"(?<![\w./})~$-])(?:/[\w.+-]+){2,64}")
_MOST_PATHS = 2000


def named_in_text(folder: Path, texts: Iterable[str]) -> list[str]:
    """Missing folders that are named as `folder` is or are said to hold one of its files, and
    folders that it is a copy of."""
    paths = dict.fromkeys(path for text in texts for path in _ABSOLUTE.findall(text))
    roots = (next(_roots(folder, PurePath(path)), None) for path in [*paths][:_MOST_PATHS])
    return sorted({root for root in roots if root})


def _roots(folder: Path, path: PurePath) -> Iterator[str]:
    for root in [*path.parents[-3::-1], path]:
        if os.path.exists(root):
            if _is_copied_from(folder, Path(root)):
                yield str(root)
        elif root.name == folder.name or os.path.isfile(folder / path.relative_to(root)):
            yield str(root)


def _is_copied_from(folder: Path, other: Path) -> bool:
    """Whether `other` is a team too, and `folder` has each of its programs."""
    if not any(os.path.isfile(other / name) for name in ("start.sh", "start")):
        return False
    if not os.access(other, os.R_OK) or folder.is_relative_to(other.resolve()):
        return False
    programs = (path for path in other.iterdir() if path.is_file() and os.access(path, os.X_OK))
    return all((folder / path.name).exists() for path in programs)


def named_in_program(folder: Path, names: set[str], program: bytes) -> set[str]:
    """The same for a compiled program, in which only paths through one of `names` are sought."""
    found = set()
    for name in names:
        for end in re.finditer(re.escape(os.fsencode(f"/{name}")) + rb"[/\0]", program):
            before = program[max(0, end.start() - 256) : end.start()].rpartition(b"\0")[2]
            if re.fullmatch(rb"(/[\w.+-]+)+", before):
                found.add(f"{os.fsdecode(before)}/{name}")
    return {p for p in found if not os.path.exists(p) or _is_copied_from(folder, Path(p))}
