"""Writing synthetic clips, as a Ray Data stage."""

from functools import partial

import pyarrow as pa
from isal import isal_zlib

from harray.errors import InputError
from harray.results.records import Result
from harray.results.skeleton import WrittenClips
from harray.runtime.cluster.nodes import require_cluster
from harray.runtime.cluster.session import connect
from harray.runtime.cluster.stages import run_stage
from harray.runtime.revisions import revision
from harray.runtime.storage.folders import claim_folder, prepare_folder
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.sealed import read_sealed, write_sealed
from harray.skeleton.datasets.ntu_names import ClipName
from harray.skeleton.datasets.synthetic import FIRST_BODY_ID, clip_names, synthetic_joints
from harray.skeleton.formats.ntu import SUFFIX
from harray.skeleton.formats.ntu_writer import ntu_text

KIND = "synthetic clips"
MAX_CLIPS = 5_000_000
_SHARD_CLIPS = 500
_CHECKSUMS = ".checksums"


def synth(
    output: Where, clips: int, *, seed: int = 0, address: str | None = None
) -> Result[WrittenClips]:
    """Write `clips` synthetic files in NTU's format, less those that are there and whole."""
    if not 1 <= clips <= MAX_CLIPS:
        raise InputError(f"the number of clips must be from 1 to {MAX_CLIPS:,}")
    folder, names = Location.of(output), pa.table({"name": [*map(str, clip_names(clips))]})
    shards = [names[at : at + _SHARD_CLIPS] for at in range(0, len(names), _SHARD_CLIPS)]
    with claim_folder(folder):
        prepare_folder(folder, KIND, {"seed": seed}, [_CHECKSUMS])
        with connect(address):
            require_cluster(folder, code=__name__)
            write = partial(_write, folder, seed, revision(__name__))
            run_stage(shards, [write], "Writing synthetic clips")
    return Result(WrittenClips(clips=len(folder.names(SUFFIX)), folder=str(folder)))


def _write(folder: Location, seed: int, code: str, shard: pa.Table) -> pa.Table:
    names = [ClipName.parse(name) for name in shard["name"].to_pylist()]
    ledger, maker = folder / _CHECKSUMS / str(names[0]), {"seed": seed, "revision": code}
    stored = read_sealed(ledger) or {}
    checksums = stored["files"] if stored.get("maker") == maker else {}
    for name in names:
        file = folder / f"{name}{SUFFIX}"
        listed = file.name in checksums and file.exists()
        if not listed or isal_zlib.crc32(file.read_once()) != checksums[file.name]:
            text = ntu_text(synthetic_joints(name, seed), FIRST_BODY_ID)
            file.write_bytes(text, durable=False)
            checksums[file.name] = isal_zlib.crc32(text)
    write_sealed(ledger, {"maker": maker, "files": checksums})
    return pa.table({"clips": [len(names)]})
