"""K x L x protocol through Ray Tune: the paper's Table 1, or a choice among settings."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from harray.errors import InputError
from harray.methods import checked_method
from harray.options import MAX_TRIALS, either, listed
from harray.report.skeleton_page import skeleton_page
from harray.results.records import Result
from harray.results.skeleton import SkeletonSweep
from harray.runtime.runs.run import Run
from harray.runtime.runs.search import Search
from harray.runtime.runs.sweep_results import SweepResults
from harray.runtime.storage.locations import Location, Where
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.learning.settings import GRIDS, ClassKs, Settings
from harray.skeleton.pipeline.inputs import hold_out_notes, stored_examples, stored_split
from harray.skeleton.pipeline.trials import Findings, Grid, SweepTrials
from harray.skeleton.pipeline.workspace import RayWorkspace

Request = dict[str, Any]  # a grid's protocols and settings, as results.json lists them

_PROTOCOLS = ("xsub", "xview")


def sweep(
    data: Where,
    output: Where,
    *,
    method: str = "paper",
    protocols: str | Sequence[str] | None = None,
    k: int | Sequence[ClassKs] | None = None,
    levels: int | Sequence[int] | None = None,
    c: float | Sequence[float] | None = None,
    seed: int = 0,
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
    request = _request(checked_method(method), either(protocols=protocols, protocol=protocol), axes)
    store = ClipStore.open(data)
    examples = stored_examples(store)
    splits = {name: stored_split(store, examples, name) for name in request["protocols"]}
    settings = {"method": method, "clips": store.digest, "seed": seed}
    with Run(Location.of(output), settings, SweepTrials.__module__).claimed(
        "a skeleton sweep"
    ) as run:
        results = SweepResults(run)
        requests = [] if search else results.grids_with(request)
        earlier = {name for each in requests for name in each["protocols"]} - splits.keys()
        splits |= {name: stored_split(store, examples, name) for name in sorted(earlier)}
        trials = SweepTrials(RayWorkspace(store, run), examples, splits, run)
        with run.on_ray(address, store.shards[0].file):
            if search:
                asked = whole = trials.search_choice(search)
            else:
                run_grid = trials.table if method == "paper" else trials.grid_choice
                whole = run_grid(_grid(method, requests))
                asked = whole if len(requests) == 1 else run_grid(_grid(method, [request]))
        written = results.write(
            _record(whole, trials, store),
            requests,
            lambda record: skeleton_page(record, whole.details, whole.gallery),
        )
    return Result(replace(_record(asked, trials, store), report=written.report))


def _request(method: str, protocols: Any, chosen: Sequence[Any]) -> Request:
    axes: list[Any] = [
        default if values is None else listed(values)
        for values, default in zip(chosen, GRIDS[method], strict=True)
    ]
    names = protocols.split(",") if isinstance(protocols, str) else protocols
    names = list(dict.fromkeys(_PROTOCOLS if names is None else names))
    if not 1 <= len(names) * len(axes[0]) * len(axes[1]) * len(axes[2]) <= MAX_TRIALS:
        raise InputError(f"a grid must have from 1 to {MAX_TRIALS:,} cells")
    settings = dict.fromkeys(Settings.of(method, *cell) for cell in itertools.product(*axes))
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


def _record(found: Findings, trials: SweepTrials, store: ClipStore) -> SkeletonSweep:
    splits = [trials.splits[detail.cell.protocol] for detail in found.details]
    notes, held_out = [note for split in splits for note in split.notes], None
    if found.validation:
        at_random = [note for split in splits for note in hold_out_notes(trials.examples, split)]
        notes, held_out = notes + at_random, "clips" if at_random else "subjects"
    return SkeletonSweep(
        synthetic=store.synthetic,
        notes=notes,
        results=found.results,
        validation=found.validation,
        held_out=held_out,
        **trials.run.provenance(),
    )
