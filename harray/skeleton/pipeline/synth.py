"""Writing synthetic clips, as a Ray Data stage."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from harray.errors import InputError
from harray.runtime.folders import claim_folder
from harray.runtime.nodes import require_shared
from harray.runtime.session import connect
from harray.runtime.shards import map_shards
from harray.runtime.storage import Location, Where
from harray.skeleton.ntu_writer import ntu_text
from harray.skeleton.protocols import ClipName
from harray.skeleton.sources import SUFFIX
from harray.skeleton.synthetic import FIRST_BODY_ID, clip_names, synthetic_joints

MAX_CLIPS = 5_000_000
_SHARD_CLIPS = 500


def synth(
    output: Where, clips: int, *, seed: int = 0, address: str | None = None
) -> dict[str, Any]:
    """Write `clips` synthetic files in NTU's format, less those that are there already."""
    if not 1 <= clips <= MAX_CLIPS:
        raise InputError(f"the number of clips must be from 1 to {MAX_CLIPS:,}")
    folder = Location.of(output)
    claim_folder(folder, "synthetic clips", {"seed": seed})
    written = set(folder.names(SUFFIX))
    missing = [name for name in clip_names(clips) if f"{name}{SUFFIX}" not in written]
    shards = [missing[at : at + _SHARD_CLIPS] for at in range(0, len(missing), _SHARD_CLIPS)]
    if shards:
        with connect(address):
            require_shared(folder)
            sizes = [len(shard) for shard in shards]
            map_shards(partial(_write, folder, seed), shards, "Writing synthetic clips", sizes)
    return {"clips": len(written) + len(missing), "folder": str(folder), "synthetic": True}


def _write(folder: Location, seed: int, names: Sequence[ClipName]) -> None:
    for name in names:
        text = ntu_text(synthetic_joints(name, seed), FIRST_BODY_ID)
        (folder / f"{name}{SUFFIX}").write_bytes(text, durable=False)
