"""Rating a whole log, or one frame at a time. Both give each cycle the same rating."""

from __future__ import annotations

import operator
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harray.errors import InputError
from harray.runtime.storage import Location, Where
from harray.soccer.gamelog import SIDES, GameLog, read_log
from harray.soccer.history import LAGS, history
from harray.soccer.models import Model, Ratings
from harray.soccer.scan import MAX_COORDINATE, OBJECTS

_CYCLES_AT_A_TIME = 512


@dataclass(frozen=True, eq=False)
class Rating:
    """The dictionaries have the keys "left" and "right"."""

    cycle: int
    situation_score: dict[str, float]  # 50 - n, given that the team scores in n cycles
    goal_probability: dict[str, float]  # that it scores within 50 cycles
    predicted_positions: np.ndarray  # (23, 2), at the simulator's last step

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("cycle", "situation_score", "goal_probability")}


class Rater:
    """Rates a match as it is played. `model` is a file from `train`; None is the shipped one."""

    def __init__(self, model: Where | Model | None = None) -> None:
        self.model = model if isinstance(model, Model) else Model.load(model)
        self._recent: deque[tuple[int, np.ndarray, np.ndarray]] = deque(maxlen=int(LAGS[-1]) + 1)
        self._latest: Rating | None = None
        # Loading the compiled kernels takes longer than a cycle, so it is done before the match.
        self.update(0, np.zeros((OBJECTS, 2)), np.zeros((OBJECTS, 2)))
        self.reset()

    def reset(self) -> None:
        """Forget the match so far."""
        self._recent.clear()
        self._latest = None

    def update(self, cycle: int, positions: ArrayLike, velocities: ArrayLike) -> Rating:
        """From (23, 2) arrays in the log's coordinates: ball, left 1-11, right 1-11.

        Cycles may be skipped. A repeated cycle, as in a stoppage, keeps its first rating, and an
        earlier one begins a new match.
        """
        cycle = operator.index(cycle)
        frame = cycle, _checked("positions", positions), _checked("velocities", velocities)
        if self._latest and cycle == self._latest.cycle:
            return self._latest
        if self._latest and cycle < self._latest.cycle:
            self.reset()
        self._recent.append(frame)
        cycles, past, speeds = (np.array(column) for column in zip(*self._recent, strict=True))
        rated = self.model.rate(history(cycles, past, speeds, np.array([len(cycles) - 1])))
        scores, chances = (dict(zip(SIDES, pair[0].tolist(), strict=True)) for pair in rated[:2])
        self._latest = Rating(cycle, scores, chances, rated.predicted[0])
        return self._latest


def _checked(name: str, values: ArrayLike) -> np.ndarray:
    array = np.array(values, np.float32)
    if array.shape != (OBJECTS, 2) or not np.abs(array).max() < MAX_COORDINATE:
        raise InputError(
            f"{name} must be ({OBJECTS}, 2) finite numbers in metres, for the ball and the left "
            "and right players; put an absent player at (0, -37)"
        )
    return array


def rate_log(model: Model, log: GameLog) -> Ratings:
    rows = np.array_split(np.arange(len(log.cycles)), -(-len(log.cycles) // _CYCLES_AT_A_TIME))
    parts = [model.rate(history(log.cycles, log.positions, log.velocities, r)) for r in rows]
    return Ratings(*map(np.concatenate, zip(*parts, strict=True)))


def rate(
    log: Where | GameLog,
    model: Where | None = None,
    *,
    table: Where | None = None,
    html: Where | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Both teams' ratings for every cycle of a game log, or of a stored match's Parquet file.

    `table` names a .csv or .parquet file to write them to, and `html` a replay.
    """
    from harray.soccer import rating_files

    outputs = rating_files.Outputs.claim(table, html, overwrite)
    match = log if isinstance(log, GameLog) else _read(Location.of(log))
    ratings = rate_log(Model.load(model), match)
    return {
        "teams": list(match.teams),
        "score": list(match.score),
        "goals": [goal._asdict() for goal in match.goals],
        "cycles": match.cycles.tolist(),
        "situation_score": dict(zip(SIDES, ratings.scores.T.tolist(), strict=True)),
        "goal_probability": dict(zip(SIDES, ratings.probabilities.T.tolist(), strict=True)),
        "written": outputs.write(match, ratings),
    }


def _read(file: Location) -> GameLog:
    from harray.soccer.match_store import FRAMES_SUFFIX, read_frames

    return read_frames(file) if file.name.lower().endswith(FRAMES_SUFFIX) else read_log(file)
