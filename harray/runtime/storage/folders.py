"""Output folders: each says what it holds, so that nothing is mixed in or overwritten."""

import contextlib
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from harray.errors import Damaged, InputError
from harray.runtime.storage.claims import claim
from harray.runtime.storage.locations import DRAFT_SUFFIX, Location
from harray.runtime.storage.sealed import as_stored, read_sealed, write_sealed

# Parquet readers pass over names that start with an underscore.
MANIFEST = "_harray.json"
FORMAT = 1

_RESULTS = r"results\.json|report\.html|predictions\.csv"
_RUN_CONTENTS = rf"{_RESULTS}|model\.safetensors|trials|fitted|tune|earlier|_work"
# The names in each kind of folder that are its command's own. Users may keep others there.
_CONTENTS = {
    "matches": r"campaign\.json|frames|logs|failures|teams|versions\.json|earlier",
    "skeleton clips": r".*\.parquet",
    "synthetic clips": r".*\.skeleton",
    "a skeleton sweep": _RUN_CONTENTS,
    "a skeleton evaluation": _RESULTS,
    "a soccer sweep": _RUN_CONTENTS,
    "a match analysis": rf"{_RESULTS}|events|(matches|players)\.parquet|earlier",
    "a team's tuning": rf"{_RUN_CONTENTS}|candidates\.json|matches|confirmation|team|team\.tar\.gz",
    "an unfinished model": _RUN_CONTENTS,
}
_DEEPEST_CONTENT = 3
_ABANDONED_SECONDS = 3600  # a draft this old was left by a writer that was killed


def read_manifest(folder: Location, kind: str, made_by: str) -> dict[str, Any]:
    """The manifest of a folder that must hold `kind`, which the command `made_by` writes."""
    if not folder.exists():
        raise InputError(f"{folder} does not exist; check the path, or make it with `{made_by}`")
    if not folder.is_folder() or not (folder / MANIFEST).exists():
        raise InputError(f"{folder} is not a folder of {kind}; make one with `{made_by}`")
    manifest = read_sealed(folder / MANIFEST)
    if manifest is None or not isinstance(manifest.get("format"), int):
        raise Damaged(folder / MANIFEST, "it is not as it was written")
    if manifest.get("kind") != kind:
        raise InputError(f"{folder} holds {manifest.get('kind')}, not {kind}; name another folder")
    if manifest["format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer harray; upgrade harray to open it")
    return manifest


def require_unowned(output: Location) -> None:
    """Refuse an output that lies among the files of another command's folder."""
    inner = output.resolved()
    for _ in range(_DEEPEST_CONTENT):
        try:
            manifest = read_sealed(inner.parent / MANIFEST) or {}
        except OSError:  # the user's rights may end at the output
            return
        kind = str(manifest.get("kind"))
        if manifest and (
            inner.name == MANIFEST or re.fullmatch(_CONTENTS.get(kind, ""), inner.name)
        ):
            raise InputError(
                f"{output} belongs to {inner.parent}, which holds {kind}; choose another name"
            )
        inner = inner.parent


@contextlib.contextmanager
def claim_folder(folder: Location) -> Iterator[None]:
    """Keep every other command from writing into `folder` during the block."""
    if folder.exists() and not folder.is_folder():
        raise InputError(f"{folder} is a file; give -o a folder")
    require_unowned(folder)
    with claim(folder, folder):
        yield


def prepare_folder(
    folder: Location,
    kind: str,
    settings: dict[str, Any] | None = None,
    subfolders: Sequence[str] = (),
) -> None:
    """Make a claimed folder ready for output: a new one, or one that the same settings began."""
    folder.make_folder()
    settings = as_stored(settings or {})
    if not _is_begun(folder, kind, settings):
        write_sealed(folder / MANIFEST, {"kind": kind, "format": FORMAT, "settings": settings})
    for name in subfolders:
        (folder / name).make_folder()
    for place in (folder, *(folder / name for name in subfolders)):
        for draft in place.names(DRAFT_SUFFIX, hidden=True):
            found = (place / draft).info()
            if found and time.time() - found.modified_ns / 1e9 > _ABANDONED_SECONDS:
                (place / draft).delete()


def _is_begun(folder: Location, kind: str, settings: dict[str, Any]) -> bool:
    """False if the manifest is still to be written, or to be written again."""
    if not (folder / MANIFEST).exists():
        if folder.names():
            raise InputError(f"{folder} holds other files; give -o a new or empty folder")
        return False
    try:
        stored = read_manifest(folder, kind, "").get("settings", {})
    except Damaged:
        others = set(folder.names()) - {MANIFEST}
        if others and not any(re.fullmatch(_CONTENTS.get(kind, ".*"), name) for name in others):
            raise
        return False
    if changed := sorted(key for key in stored | settings if stored.get(key) != settings.get(key)):
        raise InputError(
            f"{folder} was made with other {' and '.join(changed)}; give -o a new folder"
        )
    return True
