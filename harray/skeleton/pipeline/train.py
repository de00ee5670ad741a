"""Training one model on Ray, and saving it with its report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from harray.options import either
from harray.report.skeleton_page import Detail, skeleton_page
from harray.results.records import Result, as_json, from_json
from harray.results.skeleton import SkeletonTraining, TestedCell
from harray.runtime.runs.model_output import ModelOutput, Trained
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.gallery import gallery
from harray.skeleton.learning.scoring import confusion
from harray.skeleton.learning.settings import ClassKs, Settings
from harray.skeleton.models import KIND
from harray.skeleton.pipeline.inputs import hold_out_notes, stored_examples, stored_split
from harray.skeleton.pipeline.workspace import RayWorkspace
from harray.skeleton.training import train_recogniser


def train(
    data: Where,
    output: Where,
    *,
    method: str = "best",
    protocol: str | None = None,
    k: ClassKs | None = None,
    levels: int | None = None,
    c: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    address: str | None = None,
    k_per_class: Sequence[int] | None = None,
    C: float | None = None,
) -> Result[SkeletonTraining]:
    """Fit on a protocol's training side and score its test side.

    With no protocol, fit on every clip; the accuracy is then that of held-out subjects.
    """
    settings = Settings.of(method, either(k=k, k_per_class=k_per_class), levels, either(c=c, C=C))
    store = ClipStore.open(data)
    examples = stored_examples(store)
    split = stored_split(store, examples, protocol)

    def trained(run: Run) -> Trained:
        with run.on_ray(address, store.shards[0].file):
            workspace = RayWorkspace(store, run)
            recogniser, fit = train_recogniser(workspace, examples, split, settings, seed)
        found = confusion(examples, split, fit.scored)
        record = SkeletonTraining(
            accuracy=found.accuracy,
            scored_on=f"{protocol} test clips" if protocol else "held-out training clips",
            train_clips=int(split.train.sum()),
            test_clips=found.clips,
            synthetic=store.synthetic,
            notes=[*split.notes, *hold_out_notes(examples, split)],
            **run.provenance(),
        )
        scored = {"accuracy": found.accuracy, "test_clips": found.clips}
        cell = TestedCell(protocol=protocol or "held out", **settings.cell(), **scored)  # type: ignore[arg-type]
        figures = gallery(fit.key_poses, examples, split, settings)
        description = replace(recogniser, record=as_json(record)).description()
        page = skeleton_page(record, [Detail(cell, found)], figures)
        return Trained(description, fit.model.arrays(), page)

    inputs = {"method": method, "protocol": protocol, "clips": store.digest}
    identity = inputs | settings.cell() | {"seed": seed}
    target = ModelOutput(Location.of(output), KIND, identity, __name__)
    return Result(from_json(target.produce(trained, overwrite)))
