"""Errors kept match by match, so that their intervals can be taken over matches.

A goal's 50 cycles are far from independent, and an interval over cycles would be much too narrow.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # its parts load on first use

from harray.results.situations import CalibrationBand, MeanError, ProbabilityRow
from harray.soccer.learning.situations import HORIZON

_RESAMPLES = 2000
_FEWEST_TO_RESAMPLE = 20  # resampling fewer matches gives too narrow an interval
_LOG_ODDS_EDGES = np.linspace(-14, 10, 961)
_CALIBRATION_EDGES = np.array([0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])


def window_errors(errors: np.ndarray, owners: np.ndarray, matches: int) -> dict[str, Any]:
    """From the absolute errors of whole windows, and the match that each window is from."""
    errors = errors.reshape(-1, HORIZON).astype(np.float64)
    return {
        "sums": np.bincount(owners, errors.sum(axis=1), matches).tolist(),
        "counts": (HORIZON * np.bincount(owners, minlength=matches)).tolist(),
        "by_distance": (errors.sum(axis=0)[::-1] / max(len(errors), 1)).tolist(),  # n = 1 first
    }


def ratio_interval(above: Sequence[float], below: Sequence[float]) -> list[float] | None:
    """The 95% interval of sum(above) / sum(below) over matches; None if they show no spread."""
    pairs = np.array([above, below], np.float64)
    counted = pairs[:, pairs[1] > 0]
    if counted.shape[1] < 2 or np.allclose(counted[0] / counted[1], counted[0, 0] / counted[1, 0]):
        return None
    if counted.shape[1] < _FEWEST_TO_RESAMPLE:
        return _student_interval(*counted)
    resampled = scipy.stats.bootstrap(
        pairs, _ratio_of_sums, paired=True, n_resamples=_RESAMPLES, method="percentile", rng=0
    )
    return [*map(float, resampled.confidence_interval)]


def _ratio_of_sums(above: np.ndarray, below: np.ndarray, axis: int = -1) -> np.ndarray:
    return above.sum(axis) / below.sum(axis)


def _student_interval(above: np.ndarray, below: np.ndarray) -> list[float]:
    ratio = _ratio_of_sums(above, below)
    error = scipy.stats.sem(above - ratio * below) / below.mean()
    low, high = scipy.stats.t.interval(0.95, len(above) - 1, ratio, error)
    return [max(0.0, float(low)), float(high)]


def mean_error(seeds: Sequence[dict[str, Any]]) -> MeanError:
    """From each seed's `window_errors`."""
    sums, counts = np.array([seed["sums"] for seed in seeds]), seeds[0]["counts"]
    errors = sums.sum(axis=1) / sum(counts)
    return MeanError(
        mae=float(errors.mean()),
        spread=float(errors.std(ddof=1)) if len(seeds) > 1 else None,
        seeds=len(seeds),
        interval=ratio_interval(sums.mean(axis=0).tolist(), counts),
        by_distance=np.mean([seed["by_distance"] for seed in seeds], axis=0).round(4).tolist(),
        by_match={"sums": sums.mean(axis=0).round(4).tolist(), "counts": counts},
    )


def probability_tally(chances: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """(4, bins): cycles, goals, summed chances and summed squared errors, in narrow bins."""
    chances = chances.astype(np.float64)
    bins = np.searchsorted(1 / (1 + np.exp(-_LOG_ODDS_EDGES)), chances)
    columns = (np.ones(len(bins)), scored, chances, (chances - scored) ** 2)
    return np.stack([np.bincount(bins, column, len(_LOG_ODDS_EDGES) + 1) for column in columns])


def probability_summary(model: str, tallies: np.ndarray) -> ProbabilityRow:
    """From `probability_tally`s as (seeds, matches, 4, bins).

    Brier skill is measured against always giving these cycles' own share of goals.
    """
    cycles, goals, _, errors = tallies.mean(axis=0).sum(axis=2).T
    rate = goals.sum() / cycles.sum()
    plain = goals * (1 - rate) ** 2 + (cycles - goals) * rate**2
    skills = 1 - tallies[:, :, 3].sum(axis=(1, 2)) / plain.sum()
    ratios = ratio_interval(errors, plain)
    rankings = np.array([_ranking(*tally[:2]) for tally in tallies.sum(axis=1)]).mean(axis=0)
    return ProbabilityRow(
        model=model,
        brier_skill=float(skills.mean()),
        spread=float(skills.std(ddof=1)) if len(skills) > 1 else None,
        interval=ratios and [1 - ratio for ratio in ratios[::-1]],
        auroc=float(rankings[0]),
        average_precision=float(rankings[1]),
        goal_rate=float(rate),
        calibration=calibration_bands(tallies.mean(axis=0).sum(axis=0)),
        by_match={"errors": errors.round(4).tolist(), "plain": plain.round(4).tolist()},
    )


def _ranking(cycles: np.ndarray, goals: np.ndarray) -> tuple[float, float]:
    hits, misses = goals[::-1], (cycles - goals)[::-1]
    auroc = (misses * (hits.cumsum() - hits / 2)).sum() / (hits.sum() * misses.sum())
    precision = hits.cumsum() / np.maximum(cycles[::-1].cumsum(), 1)
    return auroc, (hits * precision).sum() / hits.sum()


def calibration_bands(tally: np.ndarray) -> list[CalibrationBand]:
    band = np.searchsorted(_CALIBRATION_EDGES, tally[2] / np.maximum(tally[0], 1e-9))
    cycles, goals, chances = (np.bincount(band, row) for row in tally[:3])
    return [
        CalibrationBand(*map(float, (chances[i] / cycles[i], goals[i] / cycles[i], cycles[i])))
        for i in np.flatnonzero(cycles)
    ]
