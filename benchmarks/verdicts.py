"""`compare`'s error rates and matches to a verdict, over comparisons resampled from real matches.

HARRAY_OLD and HARRAY_NEW name two campaigns, one for each version of a team, against one opponent
with `--swap-sides` and the same `--seed`.
"""

import numpy as np
from scipy import stats

from benchmarks.measuring import external
from harray.soccer.logs.store import MatchStore
from harray.soccer.trials.scores import score_of
from harray.soccer.trials.sequential import BETTER, ERROR_RATE, SAME, WORSE, weigh

COMPARISONS, MOST_ROUNDS = 2000, 4000


def balances(variable):
    """(rounds, sides, goals and expected goals)."""
    store = MatchStore.open(external(variable, "a campaign of one version of a team"))
    scores = [score_of(store, record) for record in store.records()]
    rows = [(score.difference, score.expected_difference) for score in scores]
    return np.array(rows[: len(rows) // 2 * 2]).reshape(-1, 2, 2)


def drawn(matches, random, rounds):
    """Each side's matches are drawn by themselves."""
    return matches[random.integers(len(matches), size=(rounds, 2)), [0, 1]]


def compared(draw, margin, truth):
    found = [weigh(*np.moveaxis(draw(), -1, 0), margin) for _ in range(COMPARISONS)]
    verdicts = [each.verdict for each in found]
    return {
        "true difference": truth,
        "margin": margin,
        **{verdict: verdicts.count(verdict) / COMPARISONS for verdict in (BETTER, WORSE, SAME)},
        "covered": np.mean([each.low <= truth <= each.high for each in found]),
        "mean matches": 4 * np.mean([each.rounds for each in found]),
    }


def fixed_size(spread, difference, power):
    """The matches of both versions for a two-sided z-test. `spread` is that of one pair."""
    return 2 * (spread * stats.norm.ppf([1 - ERROR_RATE / 2, power]).sum() / difference) ** 2


def report(new, old):
    random, rounds = np.random.default_rng(0), MOST_ROUNDS
    goals = [version[..., 0].ravel() for version in (new, old)]
    yield {
        "matches of each": [each.size for each in goals],
        "spread of goals, and of expected goals": old.std(axis=(0, 1)).tolist(),
        "correlation within pairs": stats.pearsonr(*goals).statistic,
        "difference in expected goals": (new - old)[..., 1].mean(),
    }
    null = compared(lambda: drawn(old, random, rounds) - drawn(old, random, rounds), 0.5, 0.0)
    yield {"one version against itself": null}

    # Both tests are sized for the difference that there is, and have the same error rates there.
    truth, wins = (new - old)[..., 0].mean(), [each > 0 for each in goals]
    found = compared(
        lambda: drawn(new, random, rounds) - drawn(old, random, rounds), abs(truth), truth
    )
    power = found[BETTER if truth > 0 else WORSE]
    by_wins, by_goals = (
        fixed_size(np.hypot(a.std(), b.std()), a.mean() - b.mean(), power) for a, b in (wins, goals)
    )
    # A hundred matches give a difference in win rates only roughly. This one is what the goals
    # imply: a goal more turns each draw into a win, and a goal less each win by one into a draw.
    near = np.isin(np.concatenate(goals), (0, 1)).mean() / 2
    by_implied_wins = fixed_size(np.hypot(*(each.std() for each in wins)), near * truth, power)
    yield {
        "two versions": found,
        "fixed test of the win rates that the goals imply": by_implied_wins,
        "win rates": [each.mean() for each in wins],
        "fixed test of win rates": by_wins,
        "fixed test of goals": by_goals,
        "share of the win-rate test's matches": found["mean matches"] / by_wins,
    }


def run():
    yield from report(balances("HARRAY_NEW"), balances("HARRAY_OLD"))
