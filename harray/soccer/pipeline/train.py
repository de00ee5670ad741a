"""Training one situation model on Ray, and saving it with its report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harray.errors import InputError
from harray.report.soccer_page import soccer_page
from harray.runtime.runs.model_output import ModelOutput, Trained
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.model_file import Arrays, prefixed
from harray.soccer.learning.history import CONSECUTIVE
from harray.soccer.learning.metrics import mean_error
from harray.soccer.learning.splits import HELD_OUT, TEST
from harray.soccer.pipeline.best import BEST, BestStages
from harray.soccer.pipeline.corpus import Corpus, open_split, scores_record
from harray.soccer.pipeline.limits import require_within
from harray.soccer.pipeline.paper import PaperGrid, PaperStages
from harray.soccer.pipeline.sweep import AXES, paper_grid
from harray.soccer.rating.models import KIND, Model

_FOSSE = {"inputs": 46, "situations": 3}  # the paper's best Multiple-Predict


def train(
    matches: Where,
    output: Where,
    *,
    method: str = "best",
    hold_out: Sequence[str] = (),
    seed: int = 0,
    overwrite: bool = False,
    address: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Train on 70% of the matches, stop and calibrate on 10%, and report on 20%.

    `options` are `epochs`, and for "paper" `inputs`, `situations`, `layers`, `width`,
    `learning_rate` and `units`.
    """
    options = _FOSSE | options if method == "paper" else options
    grid = paper_grid(method, options)
    if any(len(getattr(grid, axis)) > 1 for axis in AXES if axis in options):
        raise InputError("train takes one value for each option; use sweep for several")
    require_within("a model's situations", grid.situations, 2, CONSECUTIVE)
    store, split = open_split(matches, seed, hold_out)
    identity = {"method": method, "matches": split.digest, "seed": seed, **options}

    def trained(run: Run) -> Trained:
        corpus = Corpus.of(store, split, run)
        with run.on_ray(address, store.frames(split.parts[TEST][0].file)):
            if method == "paper":
                arrays, scored = _paper(corpus, grid, seed)
            else:
                arrays, scored = _best(corpus, options.get("epochs"), seed)
        own = (
            row["mae"] for row in scored["results"] if row["model"] in (BEST, "Multiple-Predict")
        )
        about = {"method": method, "mae": next(own, None), "matches": split.counts}
        record = run.record(about | {"notes": split.notes} | scored)
        return Trained(Model(method, arrays, record).description(), arrays, soccer_page(record))

    return ModelOutput(Location.of(output), KIND, identity, __name__).produce(trained, overwrite)


def _best(corpus: Corpus, epochs: int | None, seed: int) -> tuple[Arrays, dict[str, Any]]:
    stages = BestStages(corpus, seed, epochs)
    (pair,) = stages.train(seeds=1, search=False)
    return stages.arrays(pair), stages.assess([pair])


def _paper(corpus: Corpus, grid: PaperGrid, seed: int) -> tuple[Arrays, dict[str, Any]]:
    stages = PaperStages(corpus, seed)
    cell = grid.dnn(4, grid.inputs[0], grid.situations[0], grid.networks[0], repeat=0)
    result = stages.run([cell])[digest(cell)]
    shape = {"table": 5, "inputs": cell["inputs"], "situations": cell["situations"]}
    rows = {
        part: {
            "results": [
                shape | {"model": "Multiple-Predict"} | mean_error([result[part]["predicted"]])
            ]
        }
        for part in (TEST, HELD_OUT)
        if part in result
    }
    arrays = prefixed("simulator", stages.weights(cell["lstm"])) | {
        "ball_table": corpus.ball_table()
    }
    arrays |= prefixed("evaluator", stages.weights(cell))
    return arrays, scores_record(rows, stages.windows)
