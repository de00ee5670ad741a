"""A match's events as a table, each with its value."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from harray.runtime.storage.locations import Where
from harray.soccer.analysis.rules import Event, find_events
from harray.soccer.logs.files import read_log
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


def events(log: Where | GameLog, model: Where | Model | None = None) -> pa.Table:
    """The passes, dribbles, shots and so on of a game log or a stored match, in order.

    An event's `value` is the change in its team's chance to score, less that in its chance to
    concede, within 50 cycles.
    """
    match = (log if isinstance(log, GameLog) else read_log(log)).without_shoot_out()
    found = find_events(match)
    probabilities = np.zeros((len(match.cycles), 2))
    if found:
        rows = np.unique([[_valued_from(event), event.end_row] for event in found])
        rater = model if isinstance(model, Model) else Model.load(model)
        probabilities[rows] = rate_log(rater, match, rows).probabilities
    return event_table(match, found, probabilities)


def _valued_from(event: Event) -> int:
    return event.row if event.valued_from is None else event.valued_from


def event_table(log: GameLog, found: Sequence[Event], probabilities: np.ndarray) -> pa.Table:
    """`probabilities` (T, 2) must hold the rows that the events are valued between."""

    def integers(values: object) -> np.ndarray:
        return np.array(values, np.int64)

    rows, ends = integers([e.row for e in found]), integers([e.end_row for e in found])
    starts, teams = (
        integers([*map(_valued_from, found)]),
        integers([e.side == "right" for e in found]),
    )
    before, after = (
        probabilities[at, teams] - probabilities[at, 1 - teams] for at in (starts, ends)
    )
    goals = integers([0 if e.goal is None else 1 if e.goal == e.side else -1 for e in found])
    ball = log.positions[:, 0]
    return pa.table(
        {
            "cycle": log.cycles[rows],
            "end_cycle": log.cycles[ends],
            "type": pa.array([e.type for e in found], pa.string()),
            "side": pa.array([e.side for e in found], pa.string()),
            "player": pa.array([e.player for e in found], pa.int8()),
            "to_side": pa.array([e.to and e.to.side for e in found], pa.string()),
            "to_player": pa.array([e.to and e.to.player for e in found], pa.int8()),
            "success": pa.array([e.success for e in found], pa.bool_()),
            "value": np.where(goals, goals, after) - before,
            "goal_probability": probabilities[starts, teams],
            "on_target": pa.array([e.on_target for e in found], pa.bool_()),
            "x": ball[rows, 0],
            "y": ball[rows, 1],
            "end_x": ball[ends, 0],
            "end_y": ball[ends, 1],
        }
    )
