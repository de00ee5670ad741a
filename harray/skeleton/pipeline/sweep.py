"""K x L x protocol through Ray Tune: the paper's Table 1, or a choice among settings."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from harray.errors import InputError
from harray.options import MAX_TRIALS, either, listed, seeds_from
from harray.report.skeleton_page import skeleton_page
from harray.results.records import Result
from harray.results.skeleton import SkeletonSweep
from harray.runtime.inputs.spreadsheets import csv_bytes
from harray.runtime.runs.run import Run
from harray.runtime.runs.search import Search
from harray.runtime.runs.sweep_results import SweepResults
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.protocols import default_protocols
from harray.skeleton.layouts.choice import LayoutChoice
from harray.skeleton.learning.settings import GRIDS, ClassKs, Settings
from harray.skeleton.pipeline.findings import Findings, Grid
from harray.skeleton.pipeline.paper_table import paper_table
from harray.skeleton.pipeline.raw_files import data_set
from harray.skeleton.pipeline.task import Task
from harray.skeleton.pipeline.trials import SweepTrials
from harray.skeleton.pipeline.workspace import RayWorkspace
from harray.skeleton.training import ClassWeight

Request = dict[str, Any]  # a grid's protocols and settings, as results.json lists them


def sweep(
    data: Where | Iterable[Where],
    output: Where,
    *,
    method: str | None = None,
    protocols: str | Sequence[str] | None = None,
    k: int | Sequence[ClassKs] | None = None,
    levels: int | Sequence[int] | None = None,
    c: float | Sequence[float] | None = None,
    seed: int = 0,
    seeds: int = 1,
    class_weight: ClassWeight = None,
    updates: int | None = None,
    labels: Where | None = None,
    layout: LayoutChoice | None = None,
    exclude: Where | None = None,
    address: str | None = None,
    space: Mapping[str, Any] | None = None,
    searcher: Any = None,
    scheduler: Any = None,
    num_samples: int | None = None,
    protocol: str | Sequence[str] | None = None,
    k_per_class: Sequence[int] | None = None,
    C: float | Sequence[float] | None = None,
) -> Result[SkeletonSweep]:
    """Run the grid, less the trials that `output` holds already, and write its report.

    `data` is a data set, or files as `ingest` takes them with `labels`, `layout` and `exclude`.
    The method is "paper" by default, and "detector" for recordings with spans.
    Each axis takes a value or a list. `space` is a Ray Tune search space over "k", "levels" and
    "c" instead, for `searcher` and `scheduler`. The last three options are the command line's
    spellings.
    """
    search = Search.of(space, searcher, scheduler, num_samples)
    axes = (
        either(k=k, k_per_class=None if k_per_class is None else [k_per_class]),
        levels,
        either(c=c, C=C),
    )
    if search and any(axis is not None for axis in axes):
        raise InputError("with a space, give k, levels and c in the space")
    with data_set(data, output, address, labels=labels, layout=layout, exclude=exclude) as source:
        task, options = Task.of(source, method, "paper").with_options(class_weight, updates, None)
        request = _request(task, either(protocols=protocols, protocol=protocol), axes)
        splits, store = {name: task.split(name) for name in request["protocols"]}, task.store
        all_seeds = seeds_from(seed, seeds)
        settings = {"method": task.method, "clips": store.digest, "seed": seed} | options
        settings |= {"seeds": seeds} if seeds > 1 else {}
        with Run(Location.of(output), settings, __name__).claimed("a skeleton sweep") as run:
            results = SweepResults(run)
            requests = [] if search else results.grids_with(request)
            earlier = {name for each in requests for name in each["protocols"]} - splits.keys()
            splits |= {name: task.split(name) for name in sorted(earlier)}
            trials = SweepTrials(task, RayWorkspace(store, run), splits, run, all_seeds)
            with run.on_ray(address, store.shards[0].file):
                if search:
                    asked = whole = trials.search_choice(search)
                else:
                    table = partial(paper_table, task, trials.workspace, splits, run, all_seeds)
                    run_grid = table if task.method == "paper" else trials.grid_choice
                    whole = run_grid(_grid(task.method, requests))
                    asked = whole if len(requests) == 1 else run_grid(_grid(task.method, [request]))
            written = results.write(
                _record(whole, trials),
                requests,
                lambda record: skeleton_page(record, whole.details, whole.gallery),
                table=csv_bytes(whole.rows),
            )
        return Result(replace(_record(asked, trials), report=written.report, table=written.table))


def _request(task: Task, protocols: Any, chosen: Sequence[Any]) -> Request:
    axes: list[Any] = [
        default if values is None else listed(values)
        for values, default in zip(chosen, GRIDS[task.method], strict=True)
    ]
    names = protocols.split(",") if isinstance(protocols, str) else protocols
    names = list(dict.fromkeys(default_protocols(task.store) if names is None else names))
    if not 1 <= len(names) * len(axes[0]) * len(axes[1]) * len(axes[2]) <= MAX_TRIALS:
        raise InputError(f"a grid must have from 1 to {MAX_TRIALS:,} cells")
    settings = dict.fromkeys(Settings.of(task.method, *cell) for cell in itertools.product(*axes))
    return {"protocols": names, "settings": [each.cell() for each in settings]}


def _grid(method: str, requests: Sequence[Request]) -> Grid:
    """Every cell of the requests once, protocol by protocol."""
    cells = dict.fromkeys(
        (protocol, Settings.of(method, **cell))
        for request in requests
        for protocol, cell in itertools.product(request["protocols"], request["settings"])
    )
    protocols = list(dict.fromkeys(protocol for protocol, _ in cells))
    return sorted(cells, key=lambda cell: protocols.index(cell[0]))


def _record(found: Findings, trials: SweepTrials) -> SkeletonSweep:
    splits = [trials.splits[detail.cell.protocol] for detail in found.details]
    notes, held_out = [note for split in splits for note in split.notes], None
    if found.validation:
        at_random = [note for split in splits for note in trials.task.hold_out_notes(split)]
        notes, held_out = notes + at_random, "clips" if at_random else trials.task.groups_are
    return SkeletonSweep(
        synthetic=trials.task.store.synthetic,
        notes=[*trials.task.notes, *notes],
        results=found.results,
        validation=found.validation,
        held_out=held_out,
        **trials.run.provenance(),
    )
