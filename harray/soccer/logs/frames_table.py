"""A match as a table with a row for each cycle, and back."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harray.soccer.logs.actions import Action, actions_in
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.scan import DETAILS
from harray.soccer.pitch import OBJECT_NAMES, OBJECTS, SIDES


def _of_players(measure: str) -> list[str]:
    return [f"{name}_{measure}" for name in OBJECT_NAMES[1:]]


POSITIONS = [f"{name}_{axis}" for name in OBJECT_NAMES for axis in ("x", "y")]
_VELOCITIES = [f"{name}_{axis}" for name in OBJECT_NAMES for axis in ("vx", "vy")]
_STATES, _TYPES = _of_players("state"), _of_players("type")
_MEASURES = dict(zip(DETAILS[1:], map(_of_players, ("body", "neck", "stamina")), strict=True))
ACTIONS = "actions"
MOTION_COLUMNS = ["cycle", "play_mode", *POSITIONS, *_VELOCITIES, *_STATES]  # all that models see
REPEATING_COLUMNS = ["match", *SIDES, "play_mode", "stoppage", *_STATES, *_TYPES]
FLOAT_COLUMNS = [
    *POSITIONS,
    *_VELOCITIES,
    *(name for names in _MEASURES.values() for name in names),
]
_ACTION = pa.struct(
    {
        "cycle": pa.int32(),
        "side": pa.string(),
        "player": pa.int8(),
        "kind": pa.string(),
        "success": pa.bool_(),
        "stoppage": pa.bool_(),
    }
)


def _columns(names: Iterable[str], values: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(names, np.ascontiguousarray(values.reshape(len(values), -1).T), strict=True))


def as_table(name: str, log: GameLog) -> pa.Table:
    frames = len(log.cycles)
    columns: dict[str, object] = {
        "match": pa.repeat(name, frames),
        **{side: pa.repeat(team, frames) for side, team in zip(SIDES, log.teams, strict=True)},
        "cycle": log.cycles,
        "play_mode": pa.array(log.play_modes.tolist(), pa.string()),
        **{f"score_{side}": _running_score(log, side) for side in SIDES},
        **_columns(POSITIONS, log.positions),
        **_columns(_VELOCITIES, log.velocities),
        **_columns(_STATES, log.states),
        **_columns(_TYPES, log.player_types),
    }
    for field, names in _MEASURES.items():
        columns |= _columns(names, getattr(log, field))
    columns["stoppage"] = pa.array(log.stoppages.tolist(), pa.string())
    starts = np.searchsorted([action.cycle for action in log.actions], log.cycles[1:])
    offsets = pa.array(np.r_[0, starts, len(log.actions)], pa.int32())
    columns[ACTIONS] = pa.ListArray.from_arrays(offsets, pa.array(log.actions, _ACTION))
    return pa.table(columns)


def _running_score(log: GameLog, side: str) -> np.ndarray:
    cycles = [goal.cycle for goal in log.goals if goal.side == side]
    to_come = len(cycles) - np.searchsorted(cycles, log.cycles, side="right")
    return (log.score[SIDES.index(side)] - to_come).astype(np.int32)


def as_log(table: pa.Table, record: MatchRecord) -> GameLog:
    """A table from 0.2.0 lacks the details. Its flags give all actions but the stoppages'."""

    def stacked(names: list[str]) -> np.ndarray:
        return np.stack([table[name].to_numpy() for name in names], axis=1)

    def words(name: str) -> np.ndarray:
        return np.array(table[name].to_pylist(), dtype=object)

    log = GameLog(
        cycles=table["cycle"].to_numpy(),
        positions=stacked(POSITIONS).reshape(-1, OBJECTS, 2),
        velocities=stacked(_VELOCITIES).reshape(-1, OBJECTS, 2),
        states=stacked(_STATES),
        play_modes=words("play_mode"),
        teams=(record.left, record.right),
        score=record.score,
        goals=record.goals,
        complete=record.complete,
    )
    if ACTIONS not in table.column_names:
        return replace(log, actions=actions_in(log.cycles, log.states))
    fields = pc.list_flatten(table[ACTIONS]).flatten()
    measures: dict[str, Any] = {field: stacked(names) for field, names in _MEASURES.items()}
    return replace(
        log,
        player_types=stacked(_TYPES),
        stoppages=words("stoppage"),
        actions=tuple(map(Action, *(field.to_pylist() for field in fields), strict=True)),
        **measures,
    )
