"""Adding up the matches of one team, with intervals over matches."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from harray.results.analysis import Change, Estimate, Figure, KeyMoment, PlayerFigures, TeamAnalysis
from harray.soccer.analysis.match_summary import MOMENTS, STAMINA_STEP, ZONES, Moment, SideSummary
from harray.soccer.campaigns.standings import student_interval, wins_draws_losses
from harray.soccer.pitch import SIDES, TEAM_SIZE, Side


class Appearance(NamedTuple):
    """One team in one match."""

    match: str
    side: Side
    opponent: str
    own: SideSummary
    other: SideSummary


def estimate(values: Sequence[float] | np.ndarray) -> Estimate:
    known = [value for value in map(float, values) if not np.isnan(value)]
    low, high = student_interval(known) or (None, None)
    return Estimate(fmean(known) if known else None, low, high)


def _with_completion(figures: Mapping[str, float | None]) -> dict[str, float | None]:
    passes = figures["passes"]
    return {
        **figures,
        "pass_completion": (figures["completed_passes"] or 0) / passes if passes else None,
    }


class Totals:
    """It keeps a few numbers of each match, and only the largest moments."""

    def __init__(self, team: str) -> None:
        self.team, self._opponents = team, list[str]()
        # By whose figure it is, and its name: "for", "against", or a player's number.
        self._series: dict[tuple[str | int, str], array[float]] = defaultdict(lambda: array("d"))
        self._zones = np.zeros((2, *ZONES))
        self._stamina: list[dict[int, list[float]]] = [defaultdict(lambda: [0, 0]) for _ in SIDES]
        self._moments: tuple[list[KeyMoment], list[KeyMoment]] = [], []

    def add(self, seen: Appearance) -> None:
        self._opponents.append(seen.opponent)
        owners: list[tuple[str | int, Mapping[str, float | None]]] = [
            ("for", seen.own.figures),
            ("against", seen.other.figures),
            *enumerate(seen.own.players, start=1),
        ]
        for owner, figures in owners:
            for name, value in _with_completion(figures).items():
                self._series[owner, name].append(np.nan if value is None else value)
        self._zones += np.reshape([seen.own.lost_at, seen.own.conceded_from], self._zones.shape)
        for sums, side in zip(self._stamina, (seen.own, seen.other), strict=True):
            for step, value in enumerate(side.stamina):
                if value is not None:
                    sums[step] = [sums[step][0] + value, sums[step][1] + 1]
        for kept, more in zip(self._moments, (seen.own.costliest, seen.own.missed), strict=True):
            found = (self._key_moment(seen, moment) for moment in more)
            kept[:] = heapq.nlargest(MOMENTS, [*kept, *found], key=lambda moment: moment.size)

    @staticmethod
    def _key_moment(seen: Appearance, moment: Moment) -> KeyMoment:
        return KeyMoment(
            seen.match, seen.opponent, seen.side, moment.cycle, moment.size, moment.what
        )

    def values(self, owner: str | int, name: str, opponent: str | None = None) -> np.ndarray:
        values = np.array(self._series[owner, name])
        return values if opponent is None else values[np.array(self._opponents) == opponent]

    def names(self, owner: str | int) -> list[str]:
        return [name for whose, name in self._series if whose == owner]

    def _figures(self, opponent: str | None = None) -> dict[str, Figure]:
        return {
            name: Figure(
                *(estimate(self.values(owner, name, opponent)) for owner in ("for", "against"))
            )
            for name in self.names("for")
        }

    def analysis(self) -> TeamAnalysis:
        opponents, count = sorted(set(self._opponents)), len(self._opponents)
        margins = self.values("for", "goals") - self.values("against", "goals")
        wins, draws, losses = wins_draws_losses(margins)
        own_stamina, other_stamina = (
            [
                ((step + 0.5) * STAMINA_STEP, total / seen)
                for step, (total, seen) in sorted(sums.items())
            ]
            for sums in self._stamina
        )
        return TeamAnalysis(
            team=self.team,
            matches=count,
            wins=wins,
            draws=draws,
            losses=losses,
            figures=self._figures(),
            opponents={opponent: self._opponents.count(opponent) for opponent in opponents},
            by_opponent={opponent: self._figures(opponent) for opponent in opponents},
            players=[
                PlayerFigures(
                    number,
                    {name: estimate(self.values(number, name)) for name in self.names(number)},
                    {other: estimate(self.values(number, "value", other)) for other in opponents},
                )
                for number in range(1, TEAM_SIZE + 1)
            ],
            lost_at=(self._zones[0] / count).tolist(),
            conceded_from=(self._zones[1] / count).tolist(),
            stamina=own_stamina,
            opponents_stamina=other_stamina,
            costliest_moments=self._moments[0],
            missed_chances=self._moments[1],
        )


def changes(new: Totals, old: Totals) -> list[Change]:
    """Of matches that were added in pairs. The clearest change comes first."""
    found = []
    for owner in ("for", "against", *range(1, TEAM_SIZE + 1)):
        for name in new.names(owner) if isinstance(owner, str) else ["value"]:
            after, before = new.values(owner, name), old.values(owner, name)
            if (owner, name) != ("against", "possession"):  # that is only the team's own again
                means = estimate(after).mean, estimate(before).mean
                found.append(Change(owner, name, *means, estimate(after - before)))
    return sorted(found, key=lambda change: -change.difference.clarity)
