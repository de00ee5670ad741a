"""Files that the user names as outputs. None replaces an input, another output, or a file that
another command made."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harray.errors import InputError
from harray.runtime.storage.claims import claim
from harray.runtime.storage.folders import require_unowned
from harray.runtime.storage.locations import Location

GENERATOR = '<meta name="generator" content="harray">'
REPORT, REPLAY, TIMELINE, TABLE = "a report", "a replay", "a timeline", "a table"
HEADER = "a C header"

_END_BYTES = 1 << 20
_SUBJECT = re.compile(rb'<meta name="subject" content="(\w+)">')
_REPORT_TITLE = re.compile(
    rb"<title>(Skeleton actions|Situation evaluation|League|Comparison|Tuning|Analysis): "
)
_MODEL_KIND = re.compile(rb'\\"kind\\": \\"(\w+)\\", \\"format\\"')
_HEADER = re.compile(rb"/\* Written by harray \S+ from the model (\w+)")
_GAME_LOG = re.compile(rb"ULG[2-6\2\3]")


def model_kind(pipeline: str) -> str:
    return f"a {pipeline} model"


@dataclass(frozen=True)
class Made:
    """What a file is, and for a page or a header, a digest of what it shows."""

    kind: str
    subject: str | None = None


def recognise(file: Location) -> Made | None:
    """None for a file that no command made, as far as its content tells."""
    with file.open() as opened:
        head = opened.read(_END_BYTES)
        tail = opened.read_at(_END_BYTES, max(0, opened.size() - _END_BYTES)) if head else b""
    if GENERATOR.encode() in head[:1024]:
        subject = _SUBJECT.search(head[:1024])
        kind = REPORT if _REPORT_TITLE.search(head[:1024]) else REPLAY
        kind = TIMELINE if b"<title>Detected actions</" in head[:1024] else kind
        return Made(kind, subject[1].decode() if subject else None)
    if head[8:9] == b"{" and (found := _MODEL_KIND.search(head)):
        return Made(model_kind(found[1].decode()))
    if found := _HEADER.match(head):
        return Made(HEADER, found[1].decode())
    if head.startswith(b"PAR1") and b'"goals": [' in tail:
        return Made("a stored match")
    if _GAME_LOG.match(head) or file.name.lower().endswith((".rcg", ".rcg.gz")):
        return Made("a game log")
    return None


def require_replaceable(file: Location, made: Made, overwrite: bool) -> None:
    """A page may replace one of the same subject. Anything else needs `overwrite`, which still
    spares a file of another kind."""
    if not file.exists():
        return
    found = recognise(file)
    if found and found.kind != made.kind:
        raise InputError(f"{file} is {found.kind}, not {made.kind}; choose another name")
    if not overwrite and not (made.subject and found == made):
        raise InputError(f"{file} already exists; choose another name, or pass --overwrite")


def require_table(
    file: Location, overwrite: bool, suffixes: tuple[str, ...] = (".csv", ".parquet")
) -> None:
    if not file.name.lower().endswith(suffixes):
        raise InputError(f"{file} must end in {' or '.join(suffixes)}")
    require_replaceable(file, Made(TABLE), overwrite)


def require_csv(file: Location, overwrite: bool) -> None:
    require_table(file, overwrite, (".csv",))


@contextlib.contextmanager
def claim_files(outputs: Sequence[Location], inputs: Sequence[Location] = ()) -> Iterator[None]:
    """Keep every other command from writing `outputs` during the block."""
    for index, file in enumerate(outputs):
        if file.is_folder():
            raise InputError(f"{file} is a folder; name a file")
        require_no_input(file, inputs)
        if any(is_same(file, other) for other in outputs[:index]):
            raise InputError(f"{file} is named for two outputs; give each its own file")
        require_unowned(file)
    with contextlib.ExitStack() as claims:
        for file in outputs:
            claims.enter_context(claim(file, file.parent))
        yield


def require_no_input(output: Location, inputs: Sequence[Location]) -> None:
    if any(is_same(output, other) for other in inputs):
        raise InputError(f"{output} is an input of this command; name another output")


def is_same(first: Location, second: Location) -> bool:
    if first.is_local and second.is_local and first.exists() and second.exists():
        return os.path.samefile(first.path, second.path)
    return str(first.resolved()) == str(second.resolved())
