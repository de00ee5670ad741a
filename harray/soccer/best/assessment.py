"""How well `best` and its yardsticks do on one match."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harray.results.situations import ErrorRow, Scores
from harray.runtime.storage.model_file import Arrays, under
from harray.soccer.best.evaluator import evaluate, evaluator_inputs
from harray.soccer.best.examples import known_at
from harray.soccer.best.simulator import STEPS, simulate
from harray.soccer.learning.baselines import ball_probability, motion_baselines
from harray.soccer.learning.metrics import (
    mean_error,
    probability_summary,
    probability_tally,
    window_errors,
)
from harray.soccer.learning.situations import UNKNOWN, cycles_to_goal, window_scores, windows
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import OBJECTS, SIDES

BALL_ONLY = "ball position only"


def assess(
    simulator: Arrays,
    evaluators: dict[str, Arrays],
    ball_table: np.ndarray,
    log: GameLog,
    part: str,
    place: int,
) -> Arrays:
    """Errors on the left team's windows, which are the cycles that the paper's models are scored
    on, and tallies of the goal probability over every cycle of both teams."""
    known = known_at(log, np.arange(len(log.cycles)))
    future = simulate(simulator, known)
    inputs = evaluator_inputs(known, future)
    found = windows(log, "left")
    rows, later = found.rows().ravel(), found.rows(after=STEPS)[:, STEPS:].ravel()
    truth = window_scores(len(found.goals))

    results, chances = {}, {BALL_ONLY: ball_probability(ball_table, log.positions).ravel()}
    for name, weights in evaluators.items():
        scores, chances[name] = evaluate(weights, inputs)
        results[f"score.{name}"] = np.abs(scores[2 * rows] - truth)
    results["score.always the median"] = np.abs(truth.mean() - truth) if len(rows) else truth

    present, previous = known.positions[rows, 0], known.positions[rows, 1]
    guesses = {"simulator": future[rows, -1]} | motion_baselines(present, previous, STEPS)
    for name, guess in guesses.items():
        results[f"positions.{name}"] = np.abs(guess - log.positions[later]).mean(axis=(1, 2))

    waits = np.stack([cycles_to_goal(log, side) for side in SIDES], axis=1).ravel()
    seen = waits != UNKNOWN
    for name, chance in chances.items():
        results[f"probability.{name}"] = probability_tally(chance[seen], waits[seen] > 0)[None]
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
