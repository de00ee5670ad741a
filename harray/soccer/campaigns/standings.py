"""Each pairing's results, with 95% intervals, and its failures by cause."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import scipy.stats

from harray.results.base import Skipped
from harray.results.matches import PairingResults, Standings
from harray.results.records import Result
from harray.runtime.storage.locations import Where
from harray.soccer.campaigns.campaign import Campaign
from harray.soccer.campaigns.pairings import pairing_of
from harray.soccer.logs.store import MatchStore


def stats(matches: Where) -> Result[Standings]:
    """Results from the first team's point of view, whichever side it played on."""
    store = MatchStore.open(matches)
    campaign = Campaign(store)
    scores: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    causes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    records = store.records()
    for pairing in campaign.played(records):
        scores[tuple(pairing.split("+"))] = []
    left_out = []
    for record in records:
        teams, score = (record.left, record.right), record.score
        if record.problem:
            left_out.append(Skipped(record.name, record.problem))
            continue
        if record.played:  # by the campaign's names, since a team may insist on its own
            swapped = record.played["swapped"]
            first, second = pairing_of(record.name).split("+")
        else:
            swapped = teams not in scores and teams[::-1] in scores
            first, second = teams[::-1] if swapped else teams
        scores[first, second].append((score[1], score[0]) if swapped else score)
    for failure in campaign.failures():
        causes[tuple(pairing_of(failure["match"]).split("+"))][failure["cause"]] += 1
    pairings = [
        pairing_results(pair, scores[pair], causes[pair]) for pair in sorted({*scores, *causes})
    ]
    total = sum(pairing.matches for pairing in pairings)
    return Result(Standings(matches=total, pairings=pairings, left_out=left_out))


def pairing_results(
    teams: Sequence[str], scores: Sequence[tuple[int, int]], failures: Mapping[str, int]
) -> PairingResults:
    differences = [scored - conceded for scored, conceded in scores]
    wins, count = sum(difference > 0 for difference in differences), len(scores)
    return PairingResults(
        team=teams[0],
        opponent=teams[-1],
        matches=count,
        wins=wins,
        draws=differences.count(0),
        losses=count - wins - differences.count(0),
        goals_for=sum(scored for scored, _ in scores),
        goals_against=sum(conceded for _, conceded in scores),
        win_rate=wins / count if count else None,
        win_rate_interval=_wilson_interval(wins, count) if count else None,
        goal_difference=statistics.fmean(differences) if count else None,
        goal_difference_interval=_student_interval(differences),
        failures=dict(failures),
    )


def _wilson_interval(successes: int, trials: int) -> list[float]:
    """Unlike the normal approximation, it holds for a team that always wins."""
    return [*map(float, scipy.stats.binomtest(successes, trials).proportion_ci(method="wilson"))]


def _student_interval(values: Sequence[float]) -> list[float] | None:
    """None until two values differ, since nothing shows their spread before that."""
    if len(set(values)) < 2:
        return None
    return [*map(float, scipy.stats.ttest_1samp(values, 0).confidence_interval())]
