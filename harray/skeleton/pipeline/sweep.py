"""K x L x protocol through Ray Tune: the paper's Table 1, or the choice of `best`'s settings."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from harray.errors import InputError
from harray.methods import checked_method
from harray.report.skeleton_page import Gallery, skeleton_page
from harray.runtime.grid import MAX_CELLS, missing_cells, run_grid
from harray.runtime.nodes import require_shared
from harray.runtime.runs import Run
from harray.runtime.session import connect
from harray.runtime.storage import Where
from harray.skeleton.clip_store import ClipStore
from harray.skeleton.gallery import best_gallery, paper_gallery
from harray.skeleton.pipeline.best import BestStages
from harray.skeleton.pipeline.paper import PaperStages
from harray.skeleton.protocols import Split, split
from harray.skeleton.published import published_accuracy
from harray.skeleton.settings import GRIDS, ClassKs, Settings

Rows = list[dict[str, Any]]

_DETAILS = ("classes", "confusion")


def sweep(
    data: Where,
    output: Where,
    *,
    method: str = "paper",
    protocols: Sequence[str] = ("xsub", "xview"),
    k: Sequence[ClassKs] | None = None,
    levels: Sequence[int] | None = None,
    c: Sequence[float] | None = None,
    seed: int = 0,
    address: str | None = None,
) -> dict[str, Any]:
    """Run the grid, less the trials that `output` holds already, and write its report."""
    axes: list[Any] = [
        default if chosen is None else chosen
        for chosen, default in zip((k, levels, c), GRIDS[checked_method(method)], strict=True)
    ]
    protocols = list(dict.fromkeys([protocols] if isinstance(protocols, str) else protocols))
    if not 1 <= len(protocols) * len(axes[0]) * len(axes[1]) * len(axes[2]) <= MAX_CELLS:
        raise InputError(f"a grid must have from 1 to {MAX_CELLS:,} cells")
    grid = list(dict.fromkeys(Settings.of(method, *cell) for cell in itertools.product(*axes)))
    store = ClipStore.open(data)
    splits = [split(protocol, list(store.entries)) for protocol in protocols]
    run = Run.claim(
        output, "a skeleton sweep", {"method": method, "clips": store.digest, "seed": seed}
    )
    with connect(address):
        require_shared(run.folder, store.shards[0].file)
        search = _paper if method == "paper" else _best
        results, extra, gallery = search(store, splits, grid, run, seed)
    record = run.record(
        {
            "method": method,
            "synthetic": store.synthetic,
            "notes": [note for sides in splits for note in sides.notes],
            "results": [{k: v for k, v in row.items() if k not in _DETAILS} for row in results],
            **extra,
        }
    )
    return run.finish(record, skeleton_page(record, results, gallery))


def _paper(
    store: ClipStore, splits: list[Split], grid: list[Settings], run: Run, seed: int
) -> tuple[Rows, dict[str, Any], Gallery]:
    stages = PaperStages(store.shards, splits, run, seed)
    cells = [{"protocol": sides.name, **settings.cell()} for sides in splits for settings in grid]

    def book(cell: dict[str, Any]) -> Any:
        return stages.book(cell["protocol"], Settings.of("paper", cell["k"], cell["levels"]))

    if missing := missing_cells(run, cells):
        stages.prepare([book(cell) for cell in missing])
    results = run_grid(stages.trial, cells, run, "SVM trials")
    for row in results:
        paper = published_accuracy(row["protocol"], row["k"], row["levels"])
        row["paper_accuracy"] = paper if row["c"] == 1 else None
    shown = book(max(results[: len(grid)], key=lambda row: row["accuracy"]))
    return results, {}, paper_gallery(stages.centres([shown])[shown], shown.ks, splits[0].actions)


def _best(
    store: ClipStore, splits: list[Split], grid: list[Settings], run: Run, seed: int
) -> tuple[Rows, dict[str, Any], Gallery]:
    stages = BestStages(store.shards, splits, run, seed)
    stages.require_held_out()
    choices = list(dict.fromkeys(settings.c for settings in grid))
    # One trial tries every C, since they share its features.
    cells = [
        {"protocol": sides.name, "k": k, "levels": levels, "c": choices}
        for sides in splits
        for k, levels in dict.fromkeys((settings.k, settings.levels) for settings in grid)
    ]
    if missing_cells(run, cells):
        stages.prepare()
    validation = [
        {key: row[key] for key in ("protocol", "k", "levels")} | {"c": c, "accuracy": accuracy}
        for row in run_grid(stages.trial, cells, run, "Validation trials")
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
    return results, {"validation": validation}, best_gallery(fitted.key_poses)
