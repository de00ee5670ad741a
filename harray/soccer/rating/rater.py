"""Rating a whole log, or one frame at a time. Both give each cycle the same rating."""

import operator
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harray.runtime.storage.locations import Where
from harray.soccer.learning.form import form, forms, scored_between
from harray.soccer.learning.history import LAGS, history
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import OBJECTS, SIDES
from harray.soccer.rating.frames import Frame, checked_frame
from harray.soccer.rating.models import Model, Ratings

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
        self._recent: deque[tuple[int, Frame]] = deque(maxlen=int(LAGS[-1]) + 1)
        self._latest: Rating | None = None
        self._first_cycle, self._goals = 0, np.zeros(len(SIDES))
        # Loading the compiled kernels takes longer than a cycle, so it is done before the match.
        self.update(0, np.zeros((OBJECTS, 2)), np.zeros((OBJECTS, 2)))
        self.reset()

    def reset(self) -> None:
        """Forget the match so far."""
        self._recent.clear()
        self._latest = None

    def update(self, cycle: int, positions: ArrayLike, velocities: ArrayLike) -> Rating:
        """From (23, 2) arrays in the log's coordinates: ball, left 1-11, right 1-11.

        Cycles may be skipped, and an earlier one begins a new match. If a cycle is repeated, as in
        a stoppage, the new frame is rated, and later cycles look back at the first.
        """
        return self.rate_frame(operator.index(cycle), checked_frame(positions, velocities))

    def rate_frame(self, cycle: int, frame: Frame) -> Rating:
        if self._latest and cycle < self._latest.cycle:
            self.reset()
        if self._latest and cycle == self._latest.cycle:
            *past, (_, first) = self._recent
            if all(map(np.array_equal, frame, first, strict=True)):
                return self._latest
            return self._rating([*past, (cycle, frame)])
        if self._recent:
            self._goals += scored_between(self._recent[-1][1].positions[0], frame.positions[0])
        else:
            self._first_cycle, self._goals = cycle, np.zeros(len(SIDES))
        self._recent.append((cycle, frame))
        self._latest = self._rating([*self._recent])
        return self._latest

    def _rating(self, recent: list[tuple[int, Frame]]) -> Rating:
        columns = zip(*((cycle, *frame) for cycle, frame in recent), strict=True)
        cycles, positions, velocities, on_pitch = map(np.array, columns)
        last = np.array([len(recent) - 1])
        known = history(cycles, positions, velocities, on_pitch, last)
        rated = self.model.rate(known, form(self._goals, cycles[-1] - self._first_cycle))
        scores, chances = (dict(zip(SIDES, pair[0].tolist(), strict=True)) for pair in rated[:2])
        return Rating(int(cycles[-1]), scores, chances, rated.predicted[0])


def rate_log(
    model: Model, log: GameLog, rows: np.ndarray | None = None, *, by_form: bool = True
) -> Ratings:
    """Of every cycle, or of those in `rows`. Without `by_form`, the goals so far change nothing."""
    rows = np.arange(len(log.cycles)) if rows is None else rows
    frames = log.cycles, log.positions, log.velocities, log.present
    batches = np.array_split(rows, -(-len(rows) // _CYCLES_AT_A_TIME))
    teams = forms(log) * by_form
    parts = [model.rate(history(*frames, batch), teams[batch]) for batch in batches]
    return Ratings(*map(np.concatenate, zip(*parts, strict=True)))
