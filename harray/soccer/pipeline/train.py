"""Training one situation model on Ray, and saving it with its report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harray.errors import InputError
from harray.options import plain, require_within
from harray.report.soccer_page import soccer_page
from harray.results.records import Result, as_json, from_json
from harray.results.situations import SHIPPED, STARTING, Scores, SoccerRun
from harray.runtime.runs.model_output import ModelOutput, Trained
from harray.runtime.runs.run import Run
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.model_file import Arrays, prefixed
from harray.soccer.best import names
from harray.soccer.learning.history import CONSECUTIVE
from harray.soccer.paper.grid import PaperGrid
from harray.soccer.paper.inputs import IMAGE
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
    start: Where | None = None,
    from_scratch: bool = False,
    hold_out: Sequence[str] = (),
    seed: int = 0,
    overwrite: bool = False,
    address: str | None = None,
    **options: Any,
) -> Result[SoccerRun]:
    """Train on 70% of the matches, stop and calibrate on 10%, and report on 20%.

    "best" goes on from the model `start`, or else from the shipped one, unless `from_scratch`.
    `options` are `epochs`, and for "paper" `inputs`, `situations`, `layers`, `width`,
    `learning_rate` and `units`.
    """
    options = _FOSSE | options if method == "paper" else options
    grid = paper_grid(method, options)
    if any(len(getattr(grid, axis)) > 1 for axis in AXES if axis in options):
        raise InputError("train takes one value for each option; use sweep for several")
    if IMAGE in grid.inputs:
        raise InputError("the image evaluator is for the paper's tables; use sweep")
    require_within("a model's situations", grid.situations, 2, CONSECUTIVE)
    began_as = _starting_model(method, start, from_scratch)
    store, split = open_split(matches, seed, hold_out)
    identity = {"method": method, "matches": split.digest, "seed": seed, **plain(options)}
    identity |= {"start": began_as.checksum()} if began_as else {}

    def trained(run: Run) -> Trained:
        corpus = Corpus(store, split, run)
        with run.on_ray(address, corpus.any_file):
            if method == "paper":
                arrays, record = _paper(corpus, replace(grid, seeds=1), seed)
            else:
                arrays, record = _best(corpus, options.get("epochs"), seed, began_as)
        own = (row.mae for row in record.results if row.model in (BEST, _PREDICT))
        record = replace(record, mae=next(own, None))
        model = Model(method, arrays, as_json(record))
        return Trained(model.description(), arrays, soccer_page(record))

    target = ModelOutput(Location.of(output), KIND, identity, __name__)
    return Result(from_json(target.produce(trained, overwrite)))


def _starting_model(method: str, start: Where | None, from_scratch: bool) -> Model | None:
    if method == "paper" or from_scratch:
        if start is not None:
            raise InputError("start is for the method 'best', and cannot go with from_scratch")
        return None
    model = Model.load(start)
    if model.features()["evaluator"] != names.EVALUATOR:
        raise InputError(
            f"{start} is of the paper's method or from harray 0.1.0, and cannot be trained "
            "further; leave out --start"
        )
    return model


def _best(
    corpus: Corpus, epochs: int | None, seed: int, start: Model | None
) -> tuple[Arrays, SoccerRun]:
    training, others = BestTraining(corpus, seed, epochs, start), {SHIPPED: Model.load()}
    if start and start.checksum() != others[SHIPPED].checksum():
        others[STARTING] = start
    (pair,) = training.train(seeds=1, searches={})
    return training.arrays(pair), corpus.record(training.scores([pair], others), training.windows)


def _paper(corpus: Corpus, grid: PaperGrid, seed: int) -> tuple[Arrays, SoccerRun]:
    trials = PaperTrials(corpus, seed)
    rows = {row.heading["model"]: row for row in grid.rows()}
    scores = trials.scores([rows[_PREDICT], rows["LSTM"]])
    arrays = {"ball_table": corpus.ball_table()}
    beside = corpus.scores([{SHIPPED: Model.load()}], arrays["ball_table"], trials.windows)
    for part, own in scores.items():
        scores[part] = Scores(
            [*own.results, *(r for r in beside[part].results if r.model == SHIPPED)]
        )
    arrays |= prefixed("simulator", trials.weights(rows["LSTM"].trials[0]))
    arrays |= prefixed("evaluator", trials.weights(rows[_PREDICT].trials[0]))
    return arrays, corpus.record(scores, trials.windows)
