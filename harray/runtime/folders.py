"""Output folders: each says what it holds, so that nothing is mixed in or overwritten."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from harray.errors import InputError
from harray.runtime.storage import Location

# Parquet readers pass over names that start with an underscore.
MANIFEST = "_harray.json"
FORMAT = 1


def read_manifest(folder: Location, kind: str, made_by: str) -> dict[str, Any]:
    """The manifest of a folder that must hold `kind`, which the command `made_by` writes."""
    if not folder.exists():
        raise InputError(f"{folder} does not exist; check the path, or make it with `{made_by}`")
    if not folder.is_folder() or not (folder / MANIFEST).exists():
        raise InputError(f"{folder} is not a folder of {kind}; make one with `{made_by}`")
    manifest = (folder / MANIFEST).read_json()
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise InputError(f"{folder / MANIFEST} is damaged; restore it")
    if manifest.get("kind") != kind:
        raise InputError(f"{folder} holds {manifest.get('kind')}, not {kind}; name another folder")
    if manifest["format"] > FORMAT:
        raise InputError(f"{folder} was written by a newer harray; upgrade harray to open it")
    return manifest


def claim_folder(
    folder: Location,
    kind: str,
    settings: dict[str, Any] | None = None,
    subfolders: Iterable[str] = (),
) -> None:
    """Make `folder` ready for output: a new one, or one that the same settings began."""
    settings = json.loads(json.dumps(settings or {}))
    if folder.exists() and not folder.is_folder():
        raise InputError(f"{folder} is a file; give -o a folder")
    if (folder / MANIFEST).exists():
        stored = read_manifest(folder, kind, "").get("settings", {})
        changed = sorted(key for key in stored | settings if stored.get(key) != settings.get(key))
        if changed:
            raise InputError(
                f"{folder} was made with other {' and '.join(changed)}; give -o a new folder"
            )
    elif folder.names():
        raise InputError(f"{folder} holds other files; give -o a new or empty folder")
    else:
        folder.make_folder()
        (folder / MANIFEST).write_json({"kind": kind, "format": FORMAT, "settings": settings})
    for name in subfolders:
        (folder / name).make_folder()
