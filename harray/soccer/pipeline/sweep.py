"""The paper's Tables 2, 3 and 5, or the search and test of `best`, through Ray Tune."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.methods import checked_method
from harray.options import listed
from harray.report.soccer_page import soccer_page
from harray.runtime.runs.run import Run
from harray.runtime.runs.sweep_results import SweepResults
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.model_file import model_bytes
from harray.soccer.learning.splits import TEST
from harray.soccer.pipeline.best import BestStages, Pair
from harray.soccer.pipeline.corpus import Corpus, open_split, scores_record
from harray.soccer.pipeline.paper import PaperGrid, PaperStages
from harray.soccer.rating.models import KIND, Model

Row = dict[str, Any]

AXES = ("inputs", "situations", "layers", "width", "learning_rate")
_ROW_KEYS = ("table", "model", *AXES)
_BEST_SEEDS = 3


def paper_grid(method: str, options: dict[str, Any]) -> PaperGrid:
    """The checked options. `best` takes only the number of seeds and of epochs."""
    known = [field.name for field in fields(PaperGrid)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"there is no option {unknown[0]}; choose from {', '.join(known)}")
    if checked_method(method) == "best" and (extra := sorted(set(options) - {"seeds", "epochs"})):
        raise InputError(f"{', '.join(extra)} can be set only for the method 'paper'")
    values = {key: listed(value) if key in AXES else value for key, value in options.items()}
    plain: Row = {key: np.asarray(value).tolist() for key, value in values.items()}
    return PaperGrid(**plain)


def sweep(
    matches: Where,
    output: Where,
    *,
    method: str = "paper",
    hold_out: Sequence[str] = (),
    seed: int = 0,
    address: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Run the trials that `output` lacks, and write its report; "best" saves a model too.

    `options` are `seeds` and `epochs`. For "paper" they are also `inputs`, `situations`, `layers`,
    `width` and `learning_rate`, each a value or a list, and the LSTM's `units` and `lstm_seeds`.
    """
    grid = asdict(paper_grid(method, options))
    if method == "best":
        grid = {"seeds": options.get("seeds", _BEST_SEEDS), "epochs": options.get("epochs")}
    store, split = open_split(matches, seed, hold_out)
    settings = {"method": method, "matches": split.digest, "seed": seed}
    code = (PaperStages if method == "paper" else BestStages).__module__
    about = {"method": method, "matches": split.counts, "notes": split.notes}
    tested = {"test_matches": [record.name for record in split.parts[TEST]]}
    with Run(Location.of(output), settings, code).claimed("a soccer sweep") as run:
        results, corpus, model = SweepResults(run), Corpus.of(store, split, run), None
        # Figures of networks that were trained otherwise cannot share a table with these.
        grids = [
            other
            for other in results.grids_with(grid)
            if all(other.get(key) == grid.get(key) for key in ("epochs", "units"))
        ]
        with run.on_ray(address, store.frames(split.parts[TEST][0].file)):
            if method == "paper":
                paper = PaperStages(corpus, seed)
                asked, whole = _tables(paper, [grid]), _tables(paper, grids)
            else:
                best = BestStages(corpus, seed, grid["epochs"])
                pairs = best.train(max(other["seeds"] for other in grids), search=True)
                asked, whole = _search(best, pairs[: grid["seeds"]]), _search(best, pairs)
                own = run.record(about | best.assess(pairs[:1]) | {"chosen": pairs[0].chosen})
                first = Model(method, best.arrays(pairs[0]), own)
                model = model_bytes(KIND, first.description(), first.arrays)
        record = run.record(about | whole | tested | {"grids": grids})
        return run.record(about | asked | tested) | results.write(record, soccer_page, model)


def _tables(stages: PaperStages, grids: Sequence[Row]) -> Row:
    """Where grids share a row, it is that of the most seeds."""
    parts: dict[str, dict[str, Row]] = {}
    for grid in grids:
        for part, rows in stages.tables(PaperGrid(**grid)).items():
            kept = parts.setdefault(part, {})
            for row in rows:
                key = digest([row.get(name) for name in _ROW_KEYS])
                if key not in kept or row["seeds"] > kept[key]["seeds"]:
                    kept[key] = row
    tables = {
        part: {"results": sorted(rows.values(), key=lambda row: row["table"])}
        for part, rows in parts.items()
    }
    return scores_record(tables, stages.windows)


def _search(stages: BestStages, pairs: Sequence[Pair]) -> Row:
    return stages.assess(pairs) | {"search": stages.searched, "chosen": pairs[0].chosen}
