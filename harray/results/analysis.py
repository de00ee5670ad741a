"""The results of `harray soccer analyze`, `events` and `tracking`."""

from dataclasses import dataclass

from harray.results.base import Record, Skipped


@dataclass(frozen=True)
class Estimate:
    """A mean for each match, with its 95% interval over matches. None where nothing shows it."""

    mean: float | None
    low: float | None
    high: float | None

    @property
    def clarity(self) -> float:
        """Above 1 if the interval leaves zero out."""
        if self.mean is None or self.high is None:
            return 0
        return abs(self.mean) / (self.high - self.mean)


@dataclass(frozen=True)
class Figure:
    own: Estimate
    opponents: Estimate


@dataclass(frozen=True)
class PlayerFigures:
    player: int
    figures: dict[str, Estimate]
    value_by_opponent: dict[str, Estimate]


@dataclass(frozen=True)
class KeyMoment:
    match: str
    opponent: str
    side: str
    cycle: int
    size: float  # goals lost, or the goal probability that came to nothing
    what: str


@dataclass(frozen=True, kw_only=True)
class TeamAnalysis:
    team: str
    matches: int
    wins: int
    draws: int
    losses: int
    figures: dict[str, Figure]
    opponents: dict[str, int]  # the matches against each
    by_opponent: dict[str, dict[str, Figure]]
    players: list[PlayerFigures]
    lost_at: list[list[float]]  # a match, by zone; the team attacks to the right
    conceded_from: list[list[float]]
    stamina: list[tuple[float, float]]  # by cycle
    opponents_stamina: list[tuple[float, float]]
    costliest_moments: list[KeyMoment]
    missed_chances: list[KeyMoment]


@dataclass(frozen=True)
class Change:
    owner: str | int  # "for", "against", or a player's number
    figure: str
    new: float | None
    old: float | None
    difference: Estimate


@dataclass(frozen=True, kw_only=True)
class Analysis(Record):
    kind = "soccer analyze"
    matches: int  # in the tables
    teams: dict[str, int]  # the matches of each
    analysis: TeamAnalysis  # of the team that the report is about
    changes: list[Change]  # from the old version to the new, for a folder from `compare`
    tables: dict[str, str]
    skipped: list[Skipped]
    notes: list[str]
    report: str | None = None


@dataclass(frozen=True, kw_only=True)
class MatchEvents(Record):
    kind = "soccer events"
    teams: list[str]
    events: list[dict[str, str | int | float | bool | None]]
    written: str | None


@dataclass(frozen=True, kw_only=True)
class WrittenTracking(Record):
    kind = "soccer tracking"
    frames: int
    raw_data: str
    meta_data: str
