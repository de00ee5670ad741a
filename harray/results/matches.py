"""The results of `harray soccer play`, `ingest` and `stats`."""

from dataclasses import dataclass, field

from harray.results.base import Record, Skipped


@dataclass(frozen=True, kw_only=True)
class PlayedMatches(Record):
    kind = "soccer play"
    played: int
    failed: int
    new: int
    pairings: dict[str, int]
    seconds: float


@dataclass(frozen=True)
class StoredMatch:
    name: str
    left: str
    right: str
    score: list[int]
    complete: bool
    problem: str | None


@dataclass(frozen=True, kw_only=True)
class StoredMatches(Record):
    kind = "soccer ingest"
    matches: list[StoredMatch]
    skipped: list[Skipped]


@dataclass(frozen=True, kw_only=True)
class TeamResults:
    team: str
    matches: int
    wins: int
    draws: int
    losses: int
    goals_for: int
    goals_against: int


@dataclass(frozen=True, kw_only=True)
class PairingResults(TeamResults):
    """From `team`'s side, with 95% intervals."""

    opponent: str
    win_rate: float | None
    win_rate_interval: list[float] | None
    goal_difference: float | None
    goal_difference_interval: list[float] | None
    failures: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Standings(Record):
    kind = "soccer stats"
    matches: int
    pairings: list[PairingResults]
    left_out: list[Skipped]
