"""The results of `harray soccer sweep`, `train`, `evaluate`, `rate` and `export`."""

from dataclasses import dataclass, field

from harray.results.base import Record, RunRecord, Skipped

SHIPPED, STARTING = "shipped model", "starting model"  # rows that `train` puts beside its own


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
    inputs: int | str  # coordinates, or "image"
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


@dataclass(frozen=True, kw_only=True)
class GroupScores:
    """Of some matches. Without a goal among them, there is no skill and no error."""

    matches: int
    goals: int
    expected_goals: float
    brier_skill: float | None
    interval: list[float] | None
    ball_skill: float | None  # of the ball's position alone
    mae: float | None  # of the SituationScore, in both teams' windows


@dataclass(frozen=True, kw_only=True)
class SoccerEvaluation(GroupScores, Record):
    kind = "soccer evaluate"
    teams: dict[str, GroupScores]
    pairings: dict[str, GroupScores]  # by "A+B"
    calibration: list[CalibrationBand]
    skipped: list[Skipped]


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


@dataclass(frozen=True, kw_only=True)
class MatchSummary:
    name: str
    teams: list[str]
    score: list[int]
    expected_goals: list[float]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class RatedMatches(Record):
    kind = "soccer rate, many"
    matches: list[MatchSummary]
    skipped: list[Skipped]
    written: list[str]


@dataclass(frozen=True, kw_only=True)
class WrittenHeader(Record):
    kind = "soccer export"
    header: str
    model: str  # its checksum
