"""The paper's Tables 2, 3 and 5, or the search and test of `best`, through Ray Tune."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harray.errors import InputError
from harray.methods import checked_method
from harray.report.soccer_page import soccer_page
from harray.runtime.nodes import require_shared
from harray.runtime.runs import Run
from harray.runtime.session import connect
from harray.runtime.storage import Where
from harray.soccer.models import Model
from harray.soccer.pipeline.best import BestStages
from harray.soccer.pipeline.corpus import Corpus, open_split, scores_record
from harray.soccer.pipeline.paper import PaperGrid, PaperStages
from harray.soccer.splits import TEST

_BEST_SEEDS, _MODEL = 3, "model.safetensors"


def paper_grid(method: str, options: dict[str, Any]) -> PaperGrid:
    """The checked options. `best` takes only the number of seeds and of epochs."""
    if checked_method(method) == "best" and (extra := sorted(set(options) - {"seeds", "epochs"})):
        raise InputError(f"{', '.join(extra)} can be set only for the method 'paper'")
    return PaperGrid(**options)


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

    `options` are `seeds` and `epochs`. For "paper" they are also lists of `inputs`, `situations`,
    `layers`, `width` and `learning_rate`, and the LSTM's `units` and `lstm_seeds`.
    """
    grid = paper_grid(method, options)
    store, split = open_split(matches, seed, hold_out)
    run = Run.claim(
        output, "a soccer sweep", {"method": method, "matches": split.digest, "seed": seed}
    )
    corpus = Corpus.of(store, split, run)
    about = {"method": method, "matches": split.counts, "notes": split.notes}
    written = {}
    with connect(address):
        require_shared(run.folder, store.frames(split.parts[TEST][0].file))
        if method == "paper":
            paper = PaperStages(corpus, seed)
            tables = {part: {"results": rows} for part, rows in paper.tables(grid).items()}
            scored = scores_record(tables, paper.windows)
        else:
            best = BestStages(corpus, seed, options.get("epochs"))
            pairs = best.train(options.get("seeds", _BEST_SEEDS), search=True)
            scored = best.assess(pairs) | {"search": best.searched, "chosen": pairs[0].chosen}
            own = run.record(about | best.assess(pairs[:1]) | {"chosen": pairs[0].chosen})
            Model(method, best.arrays(pairs[0]), own).save(run.folder / _MODEL)
            written["model"] = str(run.folder / _MODEL)
    record = run.record(about | scored | {"test_matches": [r.name for r in split.parts[TEST]]})
    return run.finish(record, soccer_page(record)) | written
