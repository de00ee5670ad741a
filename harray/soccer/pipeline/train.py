"""Training one situation model on Ray, and saving it with its report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harray.errors import InputError
from harray.options import plain, require_within
from harray.report.soccer_page import soccer_page
from harray.results.records import Result, as_json, from_json
from harray.results.situations import SoccerRun
from harray.runtime.runs.model_output import ModelOutput, Trained
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import Arrays, prefixed
from harray.soccer.learning.history import CONSECUTIVE
from harray.soccer.paper.grid import PaperGrid
from harray.soccer.pipeline.best import BEST, BestTraining
from harray.soccer.pipeline.corpus import Corpus, open_split
from harray.soccer.pipeline.paper_trials import PaperTrials
from harray.soccer.pipeline.sweep import AXES, paper_grid
from harray.soccer.rating.models import KIND, Model

_PREDICT = "Multiple-Predict"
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
) -> Result[SoccerRun]:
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
    identity = {"method": method, "matches": split.digest, "seed": seed, **plain(options)}

    def trained(run: Run) -> Trained:
        corpus = Corpus(store, split, run)
        with run.on_ray(address, corpus.any_file):
            if method == "paper":
                arrays, record = _paper(corpus, replace(grid, seeds=1), seed)
            else:
                arrays, record = _best(corpus, options.get("epochs"), seed)
        own = (row.mae for row in record.results if row.model in (BEST, _PREDICT))
        record = replace(record, mae=next(own, None))
        model = Model(method, arrays, as_json(record))
        return Trained(model.description(), arrays, soccer_page(record))

    target = ModelOutput(Location.of(output), KIND, identity, __name__)
    return Result(from_json(target.produce(trained, overwrite)))


def _best(corpus: Corpus, epochs: int | None, seed: int) -> tuple[Arrays, SoccerRun]:
    training = BestTraining(corpus, seed, epochs)
    (pair,) = training.train(seeds=1, searches={})
    return training.arrays(pair), corpus.record(training.scores([pair]), training.windows)


def _paper(corpus: Corpus, grid: PaperGrid, seed: int) -> tuple[Arrays, SoccerRun]:
    trials = PaperTrials(corpus, seed)
    rows = {row.heading["model"]: row for row in grid.rows()}
    scores = trials.scores([rows[_PREDICT], rows["LSTM"]])
    arrays = {"ball_table": corpus.ball_table()}
    arrays |= prefixed("simulator", trials.weights(rows["LSTM"].trials[0]))
    arrays |= prefixed("evaluator", trials.weights(rows[_PREDICT].trials[0]))
    return arrays, corpus.record(scores, trials.windows)
