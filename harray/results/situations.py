"""The results of `harray soccer sweep`, `train` and `rate`."""

from __future__ import annotations

from dataclasses import dataclass, field

from harray.results.base import Record, RunRecord


@dataclass(frozen=True, kw_only=True)
class MeanError:
    """A mean absolute error: its mean and spread over seeds, and its interval over matches."""

    mae: float
    spread: float | None
    seeds: int
    interval: list[float] | None
    by_distance: list[float]  # from 1 cycle before the goal to 50
    by_match: dict[str, list[float]]  # "sums" and "counts"


@dataclass(frozen=True, kw_only=True)
class ErrorRow(MeanError):
    table: int | str  # the paper's 2, 3 or 5; for `best`, "score" or "positions"
    model: str
    inputs: int
    situations: int
    paper_mae: float | None = None
    layers: int | None = None
    width: int | None = None
    learning_rate: float | None = None


@dataclass(frozen=True)
class CalibrationBand:
    predicted: float
    observed: float
    cycles: float


@dataclass(frozen=True, kw_only=True)
class ProbabilityRow:
    model: str
    brier_skill: float
    spread: float | None
    interval: list[float] | None
    auroc: float
    average_precision: float
    goal_rate: float
    calibration: list[CalibrationBand]
    by_match: dict[str, list[float]]  # "errors", and the "plain" ones of a constant guess


@dataclass(frozen=True)
class Scores:
    """Of one set of matches."""

    results: list[ErrorRow]
    probability: list[ProbabilityRow] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SoccerRun(RunRecord):
    kind = "soccer run"
    matches: dict[str, int]  # in each part of the split
    windows: dict[str, int]
    test_matches: list[str]
    results: list[ErrorRow]  # on the test matches
    probability: list[ProbabilityRow]
    held_out: Scores | None
    mae: float | None = None  # of the model that `train` saved
    # For `best`: each network's settings, and the trials that they were chosen from.
    chosen: dict[str, dict[str, int | float]] = field(default_factory=dict)
    search: list[dict[str, str | int | float]] = field(default_factory=list)


@dataclass(frozen=True)
class ScoredGoal:
    cycle: int
    side: str
    player: int | None = None  # who played the ball last
    own_goal: bool = False  # whether that player is of the other team


@dataclass(frozen=True)
class MissedChance:
    cycle: int
    side: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class RatedMatch(Record):
    kind = "soccer rate"
    teams: list[str]
    score: list[int]
    goals: list[ScoredGoal]
    chances: list[MissedChance] = field(default_factory=list)
    complete: bool
    notes: list[str]
    cycles: list[int]
    situation_score: dict[str, list[float]]  # for "left" and "right"
    goal_probability: dict[str, list[float]]
    written: list[str]
