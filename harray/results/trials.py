"""The results of `harray soccer league`, `compare` and `tune`. Intervals are at 95%."""

from dataclasses import dataclass

from harray.results.base import Record
from harray.results.matches import PairingResults, TeamResults

Value = bool | int | float | str


@dataclass(frozen=True, kw_only=True)
class TrialRecord(Record):
    matches: int  # that the figures rest on
    new: int  # that this command played
    notes: list[str]
    seconds: float
    report: str | None = None


@dataclass(frozen=True, kw_only=True)
class Standing(TeamResults):
    points: int
    strength: float | None  # goals a match against a team of the league's mean strength
    interval: list[float] | None


@dataclass(frozen=True, kw_only=True)
class League(TrialRecord):
    kind = "soccer league"
    standings: list[Standing]
    pairings: list[PairingResults]


@dataclass(frozen=True)
class Difference:
    """New less old, in goals a match. A bound is None while the matches are too few."""

    estimate: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class VersionFigures:
    matches: int
    wins: int
    draws: int
    losses: int
    goals_for: float  # a match
    goals_against: float
    expected_for: float
    expected_against: float


@dataclass(frozen=True)
class OpponentFigures:
    opponent: str
    new: VersionFigures
    old: VersionFigures
    difference: Difference
    expected_difference: Difference


@dataclass(frozen=True)
class Version:
    folder: str
    label: str  # in the names of its matches
    failures: dict[str, int]  # attempts that did not count, by cause


@dataclass(frozen=True, kw_only=True)
class Verdict(TrialRecord):
    kind = "soccer compare"
    verdict: str  # "better", "worse", "same" or "undecided"
    margin: float
    difference: Difference  # its interval holds whenever one stops
    expected_difference: Difference
    matches_needed: int  # an estimate of the further ones, if it is undecided
    opponents: list[OpponentFigures]
    versions: dict[str, Version]  # "new" and "old"
    course: list[tuple[int, Difference]]  # by the matches so far


@dataclass(frozen=True)
class Candidate:
    values: dict[str, Value]
    matches: int  # the best may have none, and lie between others
    goal_difference: float | None
    rating: float  # its estimated score in the search, less the mean of all matches
    unplayable: bool = False


@dataclass(frozen=True, kw_only=True)
class Tuning(TrialRecord):
    kind = "soccer tune"
    best: dict[str, Value]
    original: dict[str, Value | None]
    team: str  # the folder of the team with the best values
    candidates: list[Candidate]
    confirmation: Verdict | None  # None if the original's values are the best
