"""One match as the figures that an analysis adds up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from harray.soccer.analysis.credit import credits
from harray.soccer.analysis.events import event_table
from harray.soccer.analysis.rules import (
    DRIBBLE,
    FOUL,
    INTERCEPTION,
    OWN_GOAL,
    PASS,
    SAVE,
    SHOT,
    find_events,
)
from harray.soccer.logs.actions import TACKLE
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.logs.touches import PLAY_ON, touches
from harray.soccer.pitch import SIDES, TEAM_SIZE, Side, other_side, slot_of
from harray.soccer.rating.chances import missed_chances
from harray.soccer.rating.expected_goals import expected_goals

ZONES = (5, 6)  # across and along the pitch, as the team attacks to the right
STAMINA_STEP, MOMENTS = 100, 10  # cycles; and the most moments of a kind that a report lists
Row = dict[str, Any]


@dataclass(frozen=True)
class Moment:
    cycle: int
    size: float  # goals lost, or the chance that was missed
    what: str


@dataclass(frozen=True)
class SideSummary:
    figures: dict[str, float | None]
    players: list[dict[str, float | None]]
    lost_at: list[int]  # counts by zone
    conceded_from: list[int]
    stamina: list[float | None]  # the field players' mean, at each step
    costliest: list[Moment]
    missed: list[Moment]


def summarise(log: GameLog, probabilities: np.ndarray) -> tuple[pa.Table, list[SideSummary]]:
    """Its events, and the left and the right team's figures."""
    table = event_table(log, find_events(log), probabilities)
    rows, credit = table.to_pylist(), credits(log, probabilities)
    expected, chances = expected_goals(probabilities), missed_chances(log, probabilities)
    sides = []
    for team, (side, possession) in enumerate(zip(SIDES, _possession(log), strict=True)):
        own = [row for row in rows if row["side"] == side]
        lost = [row for row in own if _is_lost(row)]
        conceded = [row for row in rows if _scoring_side(row) == other_side(side)]
        errors = [row for row in own if _is_lost(row) or row["type"] in (OWN_GOAL, FOUL)]
        figures = {"goals": log.score[team], "expected_goals": float(expected[team])}
        sides.append(
            SideSummary(
                figures=figures | {"possession": possession} | _counts(own),
                players=[
                    _player(log, side, number, own, credit) for number in range(1, 1 + TEAM_SIZE)
                ],
                lost_at=_by_zone(side, [(row["end_x"], row["end_y"]) for row in lost]),
                conceded_from=_by_zone(side, [(row["x"], row["y"]) for row in conceded]),
                stamina=_stamina(log, side),
                costliest=_largest([_error(row) for row in errors if row["value"] < 0]),
                missed=_largest(
                    [Moment(c.cycle, c.probability, "chance") for c in chances if c.side == side]
                ),
            )
        )
    return table, sides


def _is_lost(row: Row) -> bool:
    return row["type"] in (PASS, DRIBBLE) and row["to_side"] == other_side(row["side"])


def _scoring_side(row: Row) -> Side | None:
    if row["type"] == OWN_GOAL:
        return other_side(row["side"])
    return row["side"] if row["type"] == SHOT and row["success"] else None


def _error(row: Row) -> Moment:
    what = f"lost {row['type']}" if _is_lost(row) else row["type"]
    return Moment(row["cycle"], -row["value"], f"{what} by number {row['player']}")


def _largest(moments: list[Moment]) -> list[Moment]:
    return sorted(moments, key=lambda moment: -moment.size)[:MOMENTS]


def _counts(rows: Sequence[Row]) -> dict[str, float | None]:
    tried = Counter(row["type"] for row in rows)
    done = Counter(row["type"] for row in rows if row["success"])
    return {
        "passes": tried[PASS],
        "completed_passes": done[PASS],
        "dribbles": tried[DRIBBLE],
        "balls_lost": sum(map(_is_lost, rows)),
        "shots": tried[SHOT],
        "shots_on_target": sum(bool(row["on_target"]) for row in rows),
        "interceptions": tried[INTERCEPTION],
        "tackles_won": done[TACKLE],
        "saves": tried[SAVE],
        "fouls": tried[FOUL],
    }


def _player(
    log: GameLog, side: Side, number: int, events: Sequence[Row], credit: np.ndarray
) -> Row:
    slot, own = slot_of(side, number), [row for row in events if row["player"] == number]
    stamina = log.stamina[log.present[:, slot], slot]
    attacking, defending = credit[slot].tolist()
    return {
        "value": attacking + defending,
        "attacking_value": attacking,
        "defending_value": defending,
        "event_value": float(sum(row["value"] for row in own)),
        "goals": sum(row["type"] == SHOT and row["success"] for row in own),
        **_counts(own),
        "lowest_stamina": _known(stamina.min()) if len(stamina) else None,
    }


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 1)


def _possession(log: GameLog) -> list[float | None]:
    """The share of open play in which each team had touched the ball last."""
    last = last_to_touch(log)[log.play_modes == PLAY_ON]
    counts = np.bincount(last[last >= 0], minlength=2)
    return (counts / counts.sum()).tolist() if counts.any() else [None, None]


def last_to_touch(log: GameLog) -> np.ndarray:
    """(T,): 0 for the left team and 1 for the right; -1 before the first touch."""
    clear = [touch for touch in touches(log) if len({action.side for action in touch.by}) == 1]
    teams = np.array([-1, *(SIDES.index(touch.by[0].side) for touch in clear)])
    return teams[np.searchsorted([t.row for t in clear], np.arange(len(log.cycles)), side="right")]


def _by_zone(side: Side, places: Sequence[tuple[float, float]]) -> list[int]:
    x, y = np.reshape(places, (-1, 2)).T * (1 if side == "left" else -1)
    counts = np.histogram2d(
        y.clip(-34, 34), x.clip(-52.5, 52.5), ZONES, [(-34, 34), (-52.5, 52.5)]
    )[0]
    return counts.astype(int).ravel().tolist()


def _stamina(log: GameLog, side: Side) -> list[float | None]:
    field_players = slice(slot_of(side, 2), slot_of(side, TEAM_SIZE) + 1)
    stamina, present = log.stamina[:, field_players], log.present[:, field_players]
    steps = (log.cycles - 1).clip(0, 200 * STAMINA_STEP) // STAMINA_STEP
    totals, counts = (np.bincount(steps, each.sum(axis=1)) for each in (stamina * present, present))
    return [
        _known(total / count) if count else None
        for total, count in zip(totals, counts, strict=True)
    ]
