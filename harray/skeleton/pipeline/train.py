"""Training one model, and saving it with its report and its table of test clips."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from harray.options import either, seeds_from
from harray.report.skeleton_page import skeleton_page
from harray.results.records import Result, as_json, from_json
from harray.results.skeleton import SkeletonTraining
from harray.runtime.inputs.spreadsheets import csv_bytes
from harray.runtime.runs.model_output import ModelOutput, Trained
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.layouts.choice import LayoutChoice
from harray.skeleton.learning.settings import ClassKs, Settings
from harray.skeleton.models import KIND
from harray.skeleton.pipeline.fitting import detail, fit_and_test, tested_cell
from harray.skeleton.pipeline.raw_files import data_set
from harray.skeleton.pipeline.task import Task
from harray.skeleton.pipeline.workspace import RayWorkspace, RunWorkspace
from harray.skeleton.training import ClassWeight


def train(
    data: Where | Iterable[Where],
    output: Where,
    *,
    method: str | None = None,
    protocol: str | None = None,
    k: ClassKs | None = None,
    levels: int | None = None,
    c: float | None = None,
    seed: int = 0,
    seeds: int = 1,
    class_weight: ClassWeight = None,
    updates: int | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    labels: Where | None = None,
    layout: LayoutChoice | None = None,
    exclude: Where | None = None,
    address: str | None = None,
    k_per_class: Sequence[int] | None = None,
    C: float | None = None,
) -> Result[SkeletonTraining]:
    """Fit on a protocol's training side and score its test side.

    `data` is a data set, or files as `ingest` takes them with `labels`, `layout` and `exclude`.
    With no protocol, fit on every clip; the accuracy is then that of held-out ones. The method is
    "best" by default, and "detector" for recordings with spans. The first seed's model is saved.
    """
    with data_set(data, output, address, labels=labels, layout=layout, exclude=exclude) as source:
        task, options = Task.of(source, method, "best").with_options(class_weight, updates, fps)
        axes = either(k=k, k_per_class=k_per_class), levels, either(c=c, C=C)
        settings, split, store = Settings.of(task.method, *axes), task.split(protocol), task.store
        all_seeds = seeds_from(seed, seeds)

        def trained(run: Run) -> Trained:
            with run.on_workers(seeds * task.seconds, address, store.shards[0].file) as workers:
                workspace = (RayWorkspace if workers.on_ray else RunWorkspace)(store, run)
                outcome, spread = fit_and_test(task, workspace, split, settings, all_seeds)
            model, found = outcome.model, outcome.assessment
            kind = "recordings" if store.has_spans else "clips"
            record = SkeletonTraining(
                accuracy=found.accuracy,
                scored_on=f"{protocol} test {kind}" if protocol else f"held-out training {kind}",
                train_clips=int(split.train.sum()),
                test_clips=found.clips,
                synthetic=store.synthetic,
                notes=[
                    *task.notes,
                    *split.notes,
                    *([] if protocol and found.detection else task.hold_out_notes(split)),
                ],
                seeds=spread,
                detection=found.detection,
                **run.provenance(),
            )
            cell = tested_cell(protocol or "held out", settings, found, spread)
            page = skeleton_page(
                record, [detail(task, cell, found, model.conventions)], outcome.gallery
            )
            description = replace(model, record=as_json(record)).description()
            return Trained(description, model.arrays(), page, csv_bytes(found.rows))

        inputs = {"method": task.method, "protocol": protocol, "clips": store.digest}
        identity = (
            inputs
            | settings.cell()
            | {"seed": seed}
            | options
            | ({"seeds": seeds} if seeds > 1 else {})
        )
        target = ModelOutput(Location.of(output), KIND, identity, __name__, has_table=True)
        return Result(from_json(target.produce(trained, overwrite)))
