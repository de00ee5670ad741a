"""`rate`: a whole match's ratings, and the table and the replay that it writes."""

import numpy as np

from harray.errors import InputError
from harray.report.replay_page import replay_page
from harray.results.records import Result
from harray.results.situations import RatedMatch
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.outputs import (
    REPLAY,
    Made,
    claim_files,
    require_replaceable,
    require_table,
)
from harray.soccer.logs.files import read_log
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import play_digest
from harray.soccer.pitch import SIDES
from harray.soccer.rating.chances import missed_chances, scored_goals
from harray.soccer.rating.clips import clip_of
from harray.soccer.rating.models import SHIPPED_MODEL, Model, Ratings
from harray.soccer.rating.rater import rate_log


def rate_match(
    log: Where | GameLog,
    model: Where | None,
    table: Where | None,
    html: Where | None,
    overwrite: bool,
) -> Result[RatedMatch]:
    table_file, replay = (None if where is None else Location.of(where) for where in (table, html))
    model_file = Location.of(SHIPPED_MODEL if model is None else model)
    inputs = [model_file] if isinstance(log, GameLog) else [model_file, Location.of(log)]
    outputs = [file for file in (table_file, replay) if file]
    with claim_files(outputs, inputs):
        if table_file:
            require_table(table_file, overwrite)
        whole = log if isinstance(log, GameLog) else read_log(log)
        match, rater = whole.without_shoot_out(), Model.load(model_file)
        if not len(match.cycles):
            raise InputError("the log holds only a shoot-out, which is not rated")
        if replay:
            subject = digest([play_digest(match.teams, match.positions), rater.checksum()])
            require_replaceable(replay, Made(REPLAY, subject), overwrite)
        ratings = rate_log(rater, match)
        record = RatedMatch(
            teams=list(match.teams),
            score=list(match.score),
            goals=scored_goals(match),
            chances=missed_chances(match, ratings.probabilities),
            complete=match.complete,
            notes=match_notes(match) + _shoot_out_notes(whole, match),
            cycles=match.cycles.tolist(),
            situation_score=dict(zip(SIDES, ratings.scores.T.tolist(), strict=True)),
            goal_probability=dict(zip(SIDES, ratings.probabilities.T.tolist(), strict=True)),
            written=[str(file) for file in outputs],
        )
        if table_file:
            table_file.write_bytes(_table(match, ratings, table_file))
        if replay:
            page = replay_page(
                subject, record, clip_of(match, np.arange(len(match.cycles)), ratings)
            )
            replay.write_bytes(page.encode())
    return Result(record)


def match_notes(log: GameLog) -> list[str]:
    notes = []
    if not log.complete:
        notes.append(f"the log is cut short: it ends at cycle {log.cycles[-1]}, before full time")
    if absence := log.absence:
        notes.append(f"{absence}; the model has learnt mostly from full teams")
    return notes


def _shoot_out_notes(whole: GameLog, rated: GameLog) -> list[str]:
    left_out = len(whole.cycles) - len(rated.cycles)
    return [f"the shoot-out's {left_out:,} cycles are not rated"] if left_out else []


def rating_columns(log: GameLog, ratings: Ratings) -> dict[str, np.ndarray]:
    columns = {"cycle": log.cycles}
    for index, side in enumerate(SIDES):
        columns[f"{side}_goal_probability"] = ratings.probabilities[:, index].astype("float32")
        columns[f"{side}_situation_score"] = ratings.scores[:, index].astype("float32")
    return columns


def _table(log: GameLog, ratings: Ratings, file: Location) -> bytes:
    import pyarrow as pa

    from harray.runtime.storage.tables import file_bytes  # slow to import, and seldom needed

    return file_bytes(pa.table(rating_columns(log, ratings)), file)
