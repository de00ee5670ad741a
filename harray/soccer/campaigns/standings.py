"""Each pairing's results, with 95% intervals, and its failures by cause."""

from __future__ import annotations

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from scipy.special import stdtrit

from harray.runtime.storage.locations import Where
from harray.soccer.campaigns.campaign import Campaign
from harray.soccer.campaigns.pairings import pairing_of
from harray.soccer.logs.store import MatchStore

_Z = statistics.NormalDist().inv_cdf(0.975)


def stats(matches: Where) -> dict[str, Any]:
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
            left_out.append({"name": record.name, "reason": record.problem})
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
        {
            "team": pair[0],
            "opponent": pair[1],
            **summary(scores[pair]),
            "failures": {**causes[pair]},
        }
        for pair in sorted({*scores, *causes})
    ]
    return {
        "matches": sum(pairing["matches"] for pairing in pairings),
        "pairings": pairings,
        "left_out": left_out,
    }


def summary(scores: Sequence[tuple[int, int]]) -> dict[str, Any]:
    differences = [scored - conceded for scored, conceded in scores]
    wins, count = sum(difference > 0 for difference in differences), len(scores)
    return {
        "matches": count,
        "wins": wins,
        "draws": differences.count(0),
        "losses": count - wins - differences.count(0),
        "goals_for": sum(scored for scored, _ in scores),
        "goals_against": sum(conceded for _, conceded in scores),
        "win_rate": wins / count if count else None,
        "win_rate_interval": wilson_interval(wins, count) if count else None,
        "goal_difference": statistics.fmean(differences) if count else None,
        "goal_difference_interval": student_interval(differences),
    }


def wilson_interval(successes: int, trials: int) -> list[float]:
    """Unlike the normal approximation, it holds for a team that always wins."""
    centre = successes + _Z**2 / 2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return [min(1.0, max(0.0, (centre + sign * half) / (trials + _Z**2))) for sign in (-1, 1)]


def student_interval(values: Sequence[float]) -> list[float] | None:
    """None until two values differ, since nothing shows their spread before that."""
    if len(set(values)) < 2:
        return None
    error = statistics.stdev(values) / math.sqrt(len(values))
    half = float(stdtrit(len(values) - 1, 0.975)) * error
    return [statistics.fmean(values) - half, statistics.fmean(values) + half]
