"""K x L x protocol through Ray Tune: the paper's Table 1, or the choice of `best`'s settings."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from harray.errors import InputError
from harray.methods import checked_method
from harray.options import either, listed
from harray.report.skeleton_page import Gallery, skeleton_page
from harray.runtime.cluster.trials import MAX_CELLS, missing_cells, run_grid
from harray.runtime.runs.run import Run
from harray.runtime.runs.sweep_results import SweepResults
from harray.runtime.storage.locations import Location, Where, digest
from harray.skeleton.datasets.ntu_protocols import Split, split
from harray.skeleton.datasets.ntu_published import published_accuracy
from harray.skeleton.datasets.store import ClipStore
from harray.skeleton.gallery import best_gallery, paper_gallery
from harray.skeleton.learning.settings import GRIDS, ClassKs, Settings
from harray.skeleton.pipeline.best import BestStages, hold_out_notes, holds_out_subjects
from harray.skeleton.pipeline.paper import PaperStages

Row = dict[str, Any]
Cells = list[tuple[Split, Settings]]

_DETAILS = ("classes", "confusion")
_PROTOCOLS = ("xsub", "xview")


class _Found(NamedTuple):
    results: list[Row]  # with their details
    record: Row
    gallery: Gallery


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
    protocol: str | Sequence[str] | None = None,
    k_per_class: Sequence[int] | None = None,
    C: float | Sequence[float] | None = None,
) -> dict[str, Any]:
    """Run the grid, less the trials that `output` holds already, and write its report.

    Each axis takes a value or a list. The last three options are the command line's spellings.
    """
    grid = _grid(
        checked_method(method),
        either(protocols=protocols, protocol=protocol),
        either(k=k, k_per_class=None if k_per_class is None else [k_per_class]),
        levels,
        either(c=c, C=C),
    )
    store = ClipStore.open(data)
    cells = _cells(method, [grid], store)
    search, stages = (_paper, PaperStages) if method == "paper" else (_best, BestStages)
    settings = {"method": method, "clips": store.digest, "seed": seed}
    run = Run(Location.of(output), settings, stages.__module__)
    with run.claimed("a skeleton sweep"):
        results = SweepResults(run)
        grids = results.grids_with(grid)
        with run.on_ray(address, store.shards[0].file):
            asked = search(store, cells, run, seed)
            whole = search(store, _cells(method, grids, store), run, seed) if grids[1:] else asked
        written = results.write(
            whole.record | {"grids": grids},
            lambda record: skeleton_page(record, whole.results, whole.gallery),
        )
    return asked.record | written


def _grid(method: str, protocols: Any, *chosen: Any) -> Row:
    axes: list[Any] = [
        default if values is None else listed(values)
        for values, default in zip(chosen, GRIDS[method], strict=True)
    ]
    names = protocols.split(",") if isinstance(protocols, str) else protocols
    names = list(dict.fromkeys(_PROTOCOLS if names is None else names))
    if not 1 <= len(names) * len(axes[0]) * len(axes[1]) * len(axes[2]) <= MAX_CELLS:
        raise InputError(f"a grid must have from 1 to {MAX_CELLS:,} cells")
    settings = dict.fromkeys(Settings.of(method, *cell) for cell in itertools.product(*axes))
    return {"protocols": names, "settings": [each.cell() for each in settings]}


def _cells(method: str, grids: Sequence[Row], store: ClipStore) -> Cells:
    wanted = dict.fromkeys(
        (protocol, Settings.of(method, **cell))
        for grid in grids
        for protocol, cell in itertools.product(grid["protocols"], grid["settings"])
    )
    names = dict.fromkeys(protocol for protocol, _ in wanted)
    splits = {name: split(name, list(store.entries)) for name in names}
    return [(splits[name], each) for name in splits for own, each in wanted if own == name]


def _splits(cells: Cells) -> list[Split]:
    return list({sides.name: sides for sides, _ in cells}.values())


def _record(store: ClipStore, cells: Cells, run: Run, results: list[Row]) -> Row:
    return run.record(
        {
            "method": run.settings["method"],
            "synthetic": store.synthetic,
            "notes": [note for sides in _splits(cells) for note in sides.notes],
            "results": [{k: v for k, v in row.items() if k not in _DETAILS} for row in results],
        }
    )


def _paper(store: ClipStore, cells: Cells, run: Run, seed: int) -> _Found:
    first, *_ = splits = _splits(cells)
    stages = PaperStages(store.shards, splits, run, seed)
    trials = [{"protocol": sides.name, **settings.cell()} for sides, settings in cells]

    def book(cell: Row) -> Any:
        return stages.book(cell["protocol"], Settings.of("paper", cell["k"], cell["levels"]))

    if missing := missing_cells(run, trials):
        stages.prepare([book(cell) for cell in missing])
    results = run_grid(stages.trial, trials, run, "SVM trials")
    for row in results:
        paper = published_accuracy(row["protocol"], row["k"], row["levels"])
        row["paper_accuracy"] = paper if row["c"] == 1 else None
    own = (row for row in results if row["protocol"] == first.name)
    shown = book(max(own, key=lambda row: row["accuracy"]))
    if not stages.has_centres(shown):
        stages.cluster([shown])
    gallery = paper_gallery(stages.centres([shown])[shown], shown.ks, first.actions)
    return _Found(results, _record(store, cells, run, results), gallery)


def _best(store: ClipStore, cells: Cells, run: Run, seed: int) -> _Found:
    splits = _splits(cells)
    stages = BestStages(store.shards, splits, run, seed)
    stages.require_held_out()
    trials: dict[str, Row] = {}
    for sides, settings in cells:  # one trial tries every C, since they share its features
        shared = {"protocol": sides.name, "k": settings.k, "levels": settings.levels}
        trials.setdefault(digest(shared), shared | {"c": []})["c"].append(settings.c)
    if missing_cells(run, [*trials.values()]):
        stages.prepare()
    validation = [
        {key: row[key] for key in ("protocol", "k", "levels")} | {"c": c, "accuracy": accuracy}
        for row in run_grid(stages.trial, [*trials.values()], run, "Validation trials")
        for c, accuracy in zip(row["c"], row["accuracies"], strict=True)
    ]
    results = []
    for sides in splits:
        own = [row for row in validation if row["protocol"] == sides.name]
        chosen = max(own, key=lambda row: row["accuracy"])
        fitted = stages.fit(
            sides.name, Settings.of("best", chosen["k"], chosen["levels"], chosen["c"])
        )
        results.append({**chosen, "validation_accuracy": chosen["accuracy"], **fitted.scored})
    record = _record(store, cells, run, results)
    record["notes"] += [note for sides in splits for note in hold_out_notes(sides)]
    record["held_out"] = "subjects" if all(map(holds_out_subjects, splits)) else "clips"
    return _Found(results, record | {"validation": validation}, best_gallery(fitted.key_poses))
