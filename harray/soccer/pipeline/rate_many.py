"""`rate` on many matches, on Ray where that is quicker."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from harray.results.records import Result
from harray.results.situations import MatchSummary, RatedMatches
from harray.runtime.cluster.workers import workers_for
from harray.runtime.inputs.spreadsheets import inert
from harray.runtime.storage.locations import Location, Where
from harray.runtime.storage.outputs import claim_files, require_table
from harray.runtime.storage.tables import file_bytes, is_csv
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pipeline.match_inputs import SECONDS_TO_RATE, MatchInput, find_matches
from harray.soccer.rating.expected_goals import expected_goals
from harray.soccer.rating.files import match_notes, rating_columns
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


def rate_many(
    sources: Sequence[Location],
    model: Where | None,
    table: Where | None,
    overwrite: bool,
    address: str | None,
) -> Result[RatedMatches]:
    file = None if table is None else Location.of(table)
    with find_matches(sources) as inputs:
        given, seconds = inputs.matches, SECONDS_TO_RATE * len(inputs.matches)
        read = [*{match.file for match in given}, *([] if model is None else [Location.of(model)])]
        with claim_files([file] if file else [], read):
            if file:
                require_table(file, overwrite)
            work = partial(MatchInput.apply, work=partial(_rate, Model.load(model), file))
            with workers_for(seconds, address, None, given[0].file, given[-1].file) as workers:
                rated = [each for _, each in inputs.readable(workers.map(work, given, "Rating"))]
            if file:
                file.write_bytes(file_bytes(pa.concat_tables(rows for _, rows in rated), file))
    return Result(
        RatedMatches(
            matches=[summary for summary, _ in rated],
            skipped=inputs.skipped,
            written=[str(file)] if file else [],
        )
    )


def _rate(
    model: Model, file: Location | None, match: MatchInput, log: GameLog
) -> tuple[MatchSummary, pa.Table | None]:
    ratings = rate_log(model, log)
    summary = MatchSummary(
        name=match.name,
        teams=list(match.labels or log.teams),
        score=list(log.score),
        expected_goals=expected_goals(ratings.probabilities).round(2).tolist(),
        notes=match_notes(log),
    )
    if file is None:
        return summary, None
    name = inert(match.name) if is_csv(file) else match.name
    names = pa.repeat(name, len(log.cycles)).dictionary_encode()
    return summary, pa.table({"match": names, **rating_columns(log, ratings)})
