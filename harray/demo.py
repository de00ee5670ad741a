"""Both pipelines, small: skeletons on synthetic clips, soccer on the bundled real matches."""

from __future__ import annotations

from harray import skeleton, soccer
from harray.results.general import Demo
from harray.results.records import Result
from harray.runtime.cluster.session import connect
from harray.runtime.storage.folders import claim_folder, prepare_folder
from harray.runtime.storage.locations import Location, Where
from harray.soccer.logs.store import MatchStore
from harray.soccer.rating.models import SAMPLE_MATCHES

_CLIPS = 720


def demo(output: Where, *, seed: int = 0, address: str | None = None) -> Result[Demo]:
    folder = Location.of(output)
    with claim_folder(folder), connect(address):
        prepare_folder(folder, "a demo", {"seed": seed})
        data, matches = folder / "data", _copy_sample(folder / "matches")
        skeleton.synth(folder / "clips", _CLIPS, seed=seed)
        skeleton.ingest(folder / "clips", data)
        table = skeleton.sweep(data, folder / "table1", k=[4, 8], levels=[2, 3], seed=seed)
        model = skeleton.train(
            data, folder / "actions.model", protocol="xsub", seed=seed, overwrite=True
        )
        fosse = soccer.sweep(
            matches.folder, folder / "fosse", seeds=1, epochs=15, units=64, seed=seed
        )
        first = matches.frames(matches.files()[0])
        rating = soccer.rate(first, html=folder / "replay.html", overwrite=True)
    record = Demo(
        folder=str(folder),
        skeleton_sweep=table.record,
        skeleton_model=model.record,
        soccer_sweep=fosse.record,
        soccer_rating=rating.record,
    )
    return Result(record)


def _copy_sample(target: Location) -> MatchStore:
    """Into the output, where every node of a cluster can read it."""
    with claim_folder(target):
        sample, copy = MatchStore.open(SAMPLE_MATCHES), MatchStore.create(target)
        for file in sample.files():
            copy.frames(file).write_bytes(sample.frames(file).read_bytes())
    return copy
