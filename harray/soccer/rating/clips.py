"""Some rated cycles of a match, in the form that a page plays."""

import numpy as np

from harray.report.clips import Clip
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.rating.chances import scored_goals
from harray.soccer.rating.models import Ratings


def clip_of(log: GameLog, rows: np.ndarray, ratings: Ratings) -> Clip:
    """`ratings` are those of `rows`."""
    return Clip(
        teams=list(log.teams),
        goals=scored_goals(log),
        cycles=log.cycles[rows],
        play_modes=log.play_modes[rows],
        positions=log.positions[rows],
        predicted=ratings.predicted,
        body_angles=log.body_angles[rows],
        stamina=log.stamina[rows],
        probabilities=ratings.probabilities,
        scores=ratings.scores,
    )
