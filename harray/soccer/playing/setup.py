"""What one match is played with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from harray.soccer.playing.snapshot import Snapshot

# A competition team thinks for about 50 of a match's 600 seconds, in bursts.
_USUAL_CORES, _HEADROOM = 0.1, 3


@dataclass(frozen=True)
class Form:
    """How a team plays, as its rehearsal showed."""

    template: str
    name: str = ""  # as it connected
    real_time_cores: float = 0.0  # what it uses, if it cannot play in synchronous mode
    moves: bool = True

    @property
    def takes_a_name(self) -> bool:
        return "{name}" in self.template


@dataclass(frozen=True)
class FrozenTeam:
    name: str
    snapshot: Snapshot
    needs_coach: bool
    form: Form

    @staticmethod
    def of(name: str, snapshot: Snapshot, allow_no_coach: bool = False) -> FrozenTeam:
        about = snapshot.about
        return FrozenTeam(
            name, snapshot, about.has_coach and not allow_no_coach, Form(about.templates[0])
        )

    @property
    def plays_as(self) -> str:
        return self.name if self.form.takes_a_name else self.form.name


@dataclass(frozen=True)
class MatchSetup:
    teams: tuple[FrozenTeam, ...]  # left, right
    server: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    start_timeout: float = 20.0  # seconds in which no further player connects
    stall_timeout: float = 60.0  # seconds in which the log does not grow
    open_ports: bool = False  # whether to play where other machines cannot be kept out
    campaign_match: tuple[str, str] | None = None  # a folder and a name, by which `live` finds it

    @property
    def in_real_time(self) -> bool:
        return bool(real_time_cpus(self.teams))


def real_time_cpus(teams: Sequence[FrozenTeam]) -> float:
    """The CPUs to keep for a match in real time, where a late player loses a cycle; else zero."""
    if not any(team.form.real_time_cores for team in teams):
        return 0
    needed = _HEADROOM * sum(max(team.form.real_time_cores, _USUAL_CORES) for team in teams)
    return math.ceil(4 * needed) / 4 if needed < 1 else math.ceil(needed)
