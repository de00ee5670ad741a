"""What `evaluate` keeps of each match, and the scores of a group of matches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harray.results.situations import CalibrationBand, GroupScores
from harray.soccer.learning.baselines import ball_probability
from harray.soccer.learning.metrics import calibration_bands, probability_summary
from harray.soccer.learning.situations import HORIZON
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import SIDES
from harray.soccer.rating.assessment import goal_tally, score_errors
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log


class Tallies(NamedTuple):
    goals: int
    model: np.ndarray  # a `goal_tally`
    ball: np.ndarray
    errors: np.ndarray  # of the SituationScore, in both teams' windows


def tallies_of(model: Model, ball_table: np.ndarray, log: GameLog) -> Tallies:
    ratings = rate_log(model, log)
    return Tallies(
        goals=len(log.goals),
        model=goal_tally(log, ratings.probabilities),
        ball=goal_tally(log, ball_probability(ball_table, log.positions)),
        errors=np.concatenate([score_errors(log, ratings.scores, side) for side in SIDES]),
    )


def group_scores(group: Sequence[Tallies]) -> GroupScores:
    tallies = np.array([[match.model for match in group]])
    _, followed, foreseen, _ = tallies.sum(axis=(0, 1, 3))
    errors = np.concatenate([match.errors for match in group])
    own = ball = None
    if followed:
        own = probability_summary("", tallies)
        ball = probability_summary("", np.array([[match.ball for match in group]]))
    return GroupScores(
        matches=len(group),
        goals=sum(match.goals for match in group),
        expected_goals=round(float(foreseen) / HORIZON, 2),
        brier_skill=own.brier_skill if own else None,
        interval=own.interval if own else None,
        ball_skill=ball.brier_skill if ball else None,
        mae=float(errors.mean()) if len(errors) else None,
    )


def group_calibration(group: Sequence[Tallies]) -> list[CalibrationBand]:
    return calibration_bands(np.sum([match.model for match in group], axis=0))
