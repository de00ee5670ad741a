"""A test of paired goal differences whose error rates hold however often one looks.

To rule out a true difference `m` as too low, a gambler bets on each pair that it comes out above
`m`, and multiplies a fortune of 1 by 1 + tanh(stake * (difference - m)). If `m` is true and the
differences are symmetric about it, as they are for two equal versions, the game is fair, and the
fortune ever reaches 40 with a chance of at most 1 in 40 (Ville's inequality). A second gambler bets
on "below". The interval holds each `m` that neither has ruled out, and the verdict follows from it.

Any stake is fair that is set before its pair is seen. A stake of margin / variance makes this
Wald's sequential test, the quickest for a difference of the margin. It is raised when the goals and
expected goals so far both point to a larger one. So expected goals can hasten a verdict, but
not bias it.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

BETTER, WORSE, SAME, UNDECIDED = "better", "worse", "same", "undecided"
ERROR_RATE = 0.05

_LOG_FORTUNE = np.log(2 / ERROR_RATE)
# Before any match, a pair's variance is taken to be that of two matches of four goals each.
_USUAL_VARIANCE, _USUAL_PAIRS = 8.0, 4
_DOUBT = 1.5  # standard errors by which a guess is lowered before it raises the stake
_WIDEST = 1000.0  # goals
_PROJECTIONS, _FURTHEST_PROJECTION = 41, 50_000  # pairs


class Evidence(NamedTuple):
    verdict: str
    rounds: int  # at the verdict, or all of them
    estimate: float
    low: float | None  # None while the pairs are too few to bound it
    high: float | None


def _running_mean_and_variance(values: np.ndarray, usual: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the pairs before each round, and then of all: (rounds + 1,) each."""
    count = values.shape[1] * np.arange(len(values) + 1)
    total, squares = (np.r_[0, power.sum(axis=1).cumsum()] for power in (values, values**2))
    mean = total / np.maximum(count, 1)
    return mean, (squares - count * mean**2 + _USUAL_PAIRS * usual) / (count + _USUAL_PAIRS)


def _stakes(goals: np.ndarray, expected: np.ndarray, margin: float) -> np.ndarray:
    """(2, rounds, 1): for "above" and, negative, for "below". Each uses earlier rounds only."""
    mean, variance = (each[:-1] for each in _running_mean_and_variance(goals, _USUAL_VARIANCE))
    guess, spread = _running_mean_and_variance((goals + expected) / 2, _USUAL_VARIANCE / 2)
    error = np.sqrt(spread[:-1] / np.maximum(goals.shape[1] * np.arange(len(goals)), 1))
    signs = np.array([[1], [-1]])
    aims = np.maximum(margin, np.minimum(signs * guess[:-1] - _DOUBT * error, signs * mean))
    # Beyond one standard deviation, tanh would test the median rather than the mean.
    return (signs * np.minimum(aims / variance, variance**-0.5))[..., None]


def _log_fortune(goals: np.ndarray, stakes: np.ndarray, difference: float) -> np.ndarray:
    """After each round."""
    return (np.log(2) - np.logaddexp(0, -2 * stakes * (goals - difference))).sum(axis=1).cumsum()


def _first(reached: np.ndarray) -> float:
    return float(reached.argmax() + 1) if reached.any() else np.inf


def _verdict(goals: np.ndarray, stakes: np.ndarray, margin: float) -> tuple[str, int]:
    def ruled_out(stake: np.ndarray, difference: float) -> float:
        return _first(_log_fortune(goals, stake, difference) >= _LOG_FORTUNE)

    above, below = stakes
    rounds = {
        BETTER: ruled_out(above, 0),
        WORSE: ruled_out(below, 0),
        SAME: max(ruled_out(above, -margin), ruled_out(below, margin)),
    }
    verdict = min(rounds, key=rounds.__getitem__)
    return (UNDECIDED, len(goals)) if rounds[verdict] == np.inf else (verdict, int(rounds[verdict]))


def _bound(goals: np.ndarray, stakes: np.ndarray) -> float | None:
    """The furthest difference that this gambler has ruled out at any time so far."""

    def surplus(difference: float) -> float:
        return float(_log_fortune(goals, stakes, difference).max() - _LOG_FORTUNE)

    if surplus(-_WIDEST) * surplus(_WIDEST) >= 0:
        return None
    return float(brentq(surplus, -_WIDEST, _WIDEST, xtol=1e-6))


def weigh(goals: np.ndarray, expected: np.ndarray, margin: float) -> Evidence:
    """From each pair's difference in goal difference, and in expected goals: (rounds, pairs).

    The rounds come in an order that was fixed before they were played. Those after the first
    verdict are not used.
    """
    stakes = _stakes(goals, expected, margin)
    verdict, rounds = _verdict(goals, stakes, margin)
    low, high = (_bound(goals[:rounds], stake[:rounds]) for stake in stakes)
    estimate = float(goals[:rounds].mean())
    # An early bound can lie beyond the later mean. A wider interval is as safe.
    return Evidence(
        verdict, rounds, estimate, low and min(low, estimate), high and max(high, estimate)
    )


def rounds_to_come(goals: np.ndarray, expected: np.ndarray, margin: float) -> int:
    """The median of the further rounds to a verdict, over futures that fit the pairs so far."""
    random, pairs = np.random.default_rng(0), goals.shape[1]
    spread = np.sqrt(_running_mean_and_variance(goals, _USUAL_VARIANCE)[1][-1])
    longest = min(int(60 * (spread / margin) ** 2), _FURTHEST_PROJECTION) // pairs + 20
    needed = []
    for _ in range(_PROJECTIONS):
        truth = random.normal(goals.mean(), spread / np.sqrt(goals.size))
        future = random.normal(truth, spread, (longest, pairs))
        all_goals, all_expected = np.vstack([goals, future]), np.vstack([expected, future])
        needed.append(_verdict(all_goals, _stakes(all_goals, all_expected, margin), margin)[1])
    return int(np.median(needed)) - len(goals)
