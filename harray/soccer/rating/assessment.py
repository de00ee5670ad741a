"""How well models and their yardsticks rate one match, and the sum of that over many."""

from collections.abc import Mapping, Sequence

import numpy as np

from harray.results.situations import ErrorRow, Scores
from harray.runtime.storage.model_file import Arrays, under
from harray.soccer.best.simulator import STEPS
from harray.soccer.learning.baselines import ball_probability, motion_baselines
from harray.soccer.learning.metrics import (
    mean_error,
    probability_summary,
    probability_tally,
    window_errors,
)
from harray.soccer.learning.situations import UNKNOWN, goal_waits, window_scores, windows
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import OBJECTS, SIDES, Side
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log

BALL_ONLY = "ball position only"


def goal_tally(log: GameLog, probabilities: np.ndarray) -> np.ndarray:
    """Of (cycles, 2 teams), over the cycles whose outcome the log shows."""
    waits = goal_waits(log)
    seen = waits != UNKNOWN
    return probability_tally(probabilities[seen], waits[seen] > 0)


def score_errors(log: GameLog, scores: np.ndarray, side: Side) -> np.ndarray:
    """Of (cycles, 2 teams), in each cycle of that team's windows."""
    rows = windows(log, side).rows()
    return np.abs(scores[rows.ravel(), SIDES.index(side)] - window_scores(len(rows)))


def assess(
    models: Mapping[str, Model], ball_table: np.ndarray, log: GameLog, part: str, place: int
) -> Arrays:
    """Errors on the left team's windows, which are the cycles that the paper's models are scored
    on, and tallies of the goal probability over every cycle of both teams.

    The first model's simulator is the one that is scored.
    """
    rated = {name: rate_log(model, log) for name, model in models.items()}
    found = windows(log, "left")
    truth = window_scores(len(found.goals))
    results = {f"score.{name}": score_errors(log, r.scores, "left") for name, r in rated.items()}
    results["score.always the median"] = np.abs(truth.mean() - truth) if len(truth) else truth

    rows, later = found.rows().ravel(), found.rows(after=STEPS)[:, STEPS:].ravel()
    previous = log.positions[np.maximum(rows - 1, 0)]
    guesses = {"simulator": next(iter(rated.values())).predicted[rows]}
    for name, guess in (guesses | motion_baselines(log.positions[rows], previous, STEPS)).items():
        results[f"positions.{name}"] = np.abs(guess - log.positions[later]).mean(axis=(1, 2))

    chances = {name: ratings.probabilities for name, ratings in rated.items()}
    chances[BALL_ONLY] = ball_probability(ball_table, log.positions)
    for name, chance in chances.items():
        results[f"probability.{name}"] = goal_tally(log, chance)[None]
    return results | {"owners": np.full(len(found.goals), place)}


def summarise(seeds: Sequence[Arrays], matches: int) -> Scores:
    """From each seed's `assess` of a set of matches, joined."""
    errors = []
    for table in ("score", "positions") if len(seeds[0]["owners"]) else ():
        for name in under(table, seeds[0]):
            each = [window_errors(s[f"{table}.{name}"], s["owners"], matches) for s in seeds]
            heading = {
                "table": table,
                "model": name,
                "inputs": 2 * OBJECTS,
                "situations": STEPS + 1,
            }
            errors.append(ErrorRow(**heading, **vars(mean_error(each))))  # type: ignore[arg-type]
    chances = [
        probability_summary(name, np.stack([seed[f"probability.{name}"] for seed in seeds]))
        for name in under("probability", seeds[0])
    ]
    errors.sort(key=lambda row: (row.table != "score", row.mae))
    return Scores(errors, sorted(chances, key=lambda row: -row.brier_skill))
