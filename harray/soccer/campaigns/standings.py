"""Each pairing's results, with 95% intervals, and its failures by cause."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use

from harray.results.base import Skipped
from harray.results.matches import PairingResults, Standings
from harray.results.records import Result
from harray.runtime.storage.locations import Where
from harray.soccer.campaigns.campaign import Campaign
from harray.soccer.campaigns.pairings import pairing_of
from harray.soccer.logs.record import MatchRecord
from harray.soccer.logs.store import MatchStore


@dataclass(frozen=True)
class Tally:
    """By pairing, from its first team's point of view, whichever side it played on."""

    scores: dict[tuple[str, ...], list[tuple[int, int]]]
    causes: dict[tuple[str, ...], Counter[str]]  # of the attempts that did not count
    left_out: list[Skipped]

    @staticmethod
    def of(campaign: Campaign) -> Tally:
        tally, records = (
            Tally(defaultdict(list), defaultdict(Counter), []),
            campaign.store.records(),
        )
        for pairing in campaign.played(records):
            tally.scores[tuple(pairing.split("+"))] = []
        for record in records:
            tally._add(record)
        for failure in campaign.failures():
            tally.causes[tuple(pairing_of(failure["match"]).split("+"))][failure["cause"]] += 1
        return tally

    def _add(self, record: MatchRecord) -> None:
        teams, score = (record.left, record.right), record.score
        if record.problem:
            self.left_out.append(Skipped(record.name, record.problem))
            return
        if record.played:  # by the campaign's names, since a team may insist on its own
            swapped = record.played["swapped"]
            first, second = pairing_of(record.name).split("+")
        else:
            swapped = teams not in self.scores and teams[::-1] in self.scores
            first, second = teams[::-1] if swapped else teams
        self.scores[first, second].append((score[1], score[0]) if swapped else score)


def stats(matches: Where) -> Result[Standings]:
    """Results from the first team's point of view, whichever side it played on."""
    tally = Tally.of(Campaign(MatchStore.open(matches)))
    pairings = [
        pairing_results(pair, tally.scores[pair], tally.causes[pair])
        for pair in sorted({*tally.scores, *tally.causes})
    ]
    total = sum(pairing.matches for pairing in pairings)
    return Result(Standings(matches=total, pairings=pairings, left_out=tally.left_out))


def wins_draws_losses(margins: Iterable[float]) -> tuple[int, int, int]:
    """From each match's goals scored less goals conceded."""
    signs = Counter(np.sign([*margins]))
    return signs[1], signs[0], signs[-1]


def pairing_results(
    teams: Sequence[str], scores: Sequence[tuple[int, int]], failures: Mapping[str, int]
) -> PairingResults:
    differences = [scored - conceded for scored, conceded in scores]
    (wins, draws, losses), count = wins_draws_losses(differences), len(scores)
    return PairingResults(
        team=teams[0],
        opponent=teams[-1],
        matches=count,
        wins=wins,
        draws=draws,
        losses=losses,
        goals_for=sum(scored for scored, _ in scores),
        goals_against=sum(conceded for _, conceded in scores),
        win_rate=wins / count if count else None,
        win_rate_interval=_wilson_interval(wins, count) if count else None,
        goal_difference=statistics.fmean(differences) if count else None,
        goal_difference_interval=student_interval(differences),
        failures=dict(failures),
    )


def _wilson_interval(successes: int, trials: int) -> list[float]:
    """Unlike the normal approximation, it holds for a team that always wins."""
    return [*map(float, scipy.stats.binomtest(successes, trials).proportion_ci(method="wilson"))]


def student_interval(values: Sequence[float]) -> list[float] | None:
    """None until two values differ, since nothing shows their spread before that."""
    if len(set(values)) < 2:
        return None
    return [*map(float, scipy.stats.ttest_1samp(values, 0).confidence_interval())]
