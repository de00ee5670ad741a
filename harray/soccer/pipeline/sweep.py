"""The paper's Tables 2, 3 and 5, or the search and test of `best`, through Ray Tune."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from harray.errors import InputError
from harray.methods import checked_method
from harray.options import listed, plain
from harray.report.soccer_page import soccer_page
from harray.results.records import Result, as_json
from harray.results.situations import SoccerRun
from harray.runtime.runs.run import Run
from harray.runtime.runs.search import Search
from harray.runtime.runs.sweep_results import SweepResults
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.model_file import model_bytes
from harray.soccer.paper.grid import PaperGrid, Row
from harray.soccer.pipeline.best import BestTraining, Pair, Searches, searches_of
from harray.soccer.pipeline.corpus import Corpus, open_split
from harray.soccer.pipeline.paper_trials import PaperTrials
from harray.soccer.rating.models import KIND, Model

Request = dict[str, Any]  # a grid's options, as results.json lists them

AXES = ("inputs", "situations", "layers", "width", "learning_rate")
_BEST_SEEDS = 3


def paper_grid(method: str, options: dict[str, Any]) -> PaperGrid:
    """The checked options. `best` takes only the number of seeds and of epochs."""
    known = [field.name for field in fields(PaperGrid)]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(f"there is no option {unknown[0]}; choose from {', '.join(known)}")
    if checked_method(method) == "best" and (extra := sorted(set(options) - {"seeds", "epochs"})):
        raise InputError(f"{', '.join(extra)} can be set only for the method 'paper'")
    return PaperGrid(**plain({k: listed(v) if k in AXES else v for k, v in options.items()}))


def sweep(
    matches: Where,
    output: Where,
    *,
    method: str = "paper",
    hold_out: Sequence[str] = (),
    seed: int = 0,
    address: str | None = None,
    space: Mapping[str, Mapping[str, Any]] | None = None,
    searcher: Any = None,
    scheduler: Any = None,
    num_samples: int | None = None,
    **options: Any,
) -> Result[SoccerRun]:
    """Run the trials that `output` lacks, and write its report; "best" saves a model too.

    `options` are `seeds` and `epochs`. For "paper" they are also `inputs`, `situations`, `layers`,
    `width` and `learning_rate`, each a value or a list, and the LSTM's `units` and `lstm_seeds`.
    For "best", `space` holds a Ray Tune search space for the "simulator", the "evaluator" or both.
    """
    request = asdict(paper_grid(method, options))
    search = Search.of(space, searcher, scheduler, num_samples)
    if search and method == "paper":
        raise InputError("a space is for the method 'best'; for 'paper', give lists of values")
    searches = searches_of(search)
    if method == "best":
        request = plain({"seeds": _BEST_SEEDS, "epochs": None} | options)
    store, split = open_split(matches, seed, hold_out)
    settings = {"method": method, "matches": split.digest, "seed": seed}
    code = (PaperTrials if method == "paper" else BestTraining).__module__
    with Run(Location.of(output), settings, code).claimed("a soccer sweep") as run:
        results, corpus, model = SweepResults(run), Corpus(store, split, run), None
        # Figures of networks that were trained otherwise cannot share a table with these.
        requests = [
            other
            for other in ([request] if search else results.grids_with(request))
            if all(other.get(key) == request.get(key) for key in ("epochs", "units"))
        ]
        with run.on_ray(address, corpus.any_file):
            if method == "paper":
                asked, whole = _paper(corpus, request, requests)
            else:
                asked, whole, model = _best(corpus, request, requests, searches)
        written = results.write(whole, [] if search else requests, soccer_page, model)
    return Result(replace(asked, report=written.report, model=written.model))


def _paper(
    corpus: Corpus, request: Request, requests: Sequence[Request]
) -> tuple[SoccerRun, SoccerRun]:
    trials = PaperTrials(corpus, corpus.run.settings["seed"])
    whole, asked = (trials.scores(_rows(some)) for some in (requests, [request]))
    return corpus.record(asked, trials.windows), corpus.record(whole, trials.windows)


def _rows(requests: Sequence[Request]) -> list[Row]:
    """Where grids share a row, it is that of the most seeds."""
    rows: dict[str, Row] = {}
    for row in (row for request in requests for row in PaperGrid(**request).rows()):
        key = digest(row.heading)
        if key not in rows or len(row.trials) > len(rows[key].trials):
            rows[key] = row
    return sorted(rows.values(), key=lambda row: row.heading["table"])


def _best(
    corpus: Corpus, request: Request, requests: Sequence[Request], searches: Searches
) -> tuple[SoccerRun, SoccerRun, bytes]:
    training = BestTraining(corpus, corpus.run.settings["seed"], request["epochs"])
    pairs = training.train(max(other["seeds"] for other in requests), searches)

    def record(some: Sequence[Pair]) -> SoccerRun:
        searched = {"search": training.searched, "chosen": pairs[0].chosen}
        return corpus.record(training.scores(some, {}), training.windows, **searched)

    arrays, whole = training.arrays(pairs[0]), record(pairs)
    first = Model("best", arrays, as_json(record(pairs[:1])))
    return (
        record(pairs[: request["seeds"]]),
        whole,
        model_bytes(KIND, first.description(), first.arrays),
    )
