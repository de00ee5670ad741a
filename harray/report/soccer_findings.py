"""What a soccer sweep or training found, in a sentence or two."""

from collections.abc import Iterable

from harray.results.situations import SHIPPED, ErrorRow, SoccerRun

_OWN = ("Multiple-Predict", "best")
_UNSIMULATED = ("Single", "Multiple-Past", "without simulation")


def finding(run: SoccerRun) -> str:
    """Of the best model that could run live."""
    scored = [row for row in run.results if row.table in (5, "score")]
    errors = {row.model: row for row in sorted(scored, key=lambda row: -row.mae)}
    own = next((errors[name] for name in _OWN if name in errors), None)
    if own is None:
        return "No model with a simulation was scored."
    lead = f"With simulation, the time to a goal is off by {own.mae:.1f} cycles on average"
    if SHIPPED in errors:
        return f"{_against_shipped(run, own, errors[SHIPPED])} {lead}."
    plain = [errors[name] for name in _UNSIMULATED if name in errors]
    if not plain:
        return f"{lead}."
    other = min(plain, key=lambda row: row.mae)
    verdict = "which these matches cannot tell apart"
    if _is_clear(_error_gains(own, other)):
        verdict = "so simulation helps" if own.mae < other.mae else "so simulation does not help"
    return f"{lead}, and without it by {other.mae:.1f}, {verdict}."


def _against_shipped(run: SoccerRun, own: ErrorRow, shipped: ErrorRow) -> str:
    """By the goal probability, or by the SituationScore for a method that gives none."""
    if chances := {row.model: row for row in run.probability}:
        new, old = chances[own.model], chances[SHIPPED]
        figures = f"a Brier skill of {new.brier_skill:.3f} against {old.brier_skill:.3f}"
        gains = [b - a for a, b in zip(new.by_match["errors"], old.by_match["errors"], strict=True)]
    else:
        figures = f"an error of {own.mae:.2f} cycles against {shipped.mae:.2f}"
        gains = _error_gains(own, shipped)
    if sum(gains) <= 0:
        return f"The new model is no better than the shipped one on the test matches: {figures}."
    if _is_clear(gains):
        return f"The new model is better than the shipped one on the test matches: {figures}."
    return (
        "The new model is no better than the shipped one, as far as the test matches can tell: "
        f"{figures} may be chance."
    )


def _error_gains(own: ErrorRow, other: ErrorRow) -> list[float]:
    rows = zip(own.by_match["sums"], other.by_match["sums"], own.by_match["counts"], strict=True)
    return [theirs - ours for ours, theirs, count in rows if count]


def _is_clear(gains: Iterable[float]) -> bool:
    """Whether each match's gain differs from none, by Student's test at 5%."""
    from scipy.stats import ttest_1samp  # slow to import

    gains = list(gains)
    return len(set(gains)) > 1 and bool(ttest_1samp(gains, 0).pvalue < 0.05)
