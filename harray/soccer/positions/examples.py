"""What the position network learns from: a match's positions and variations of them, as the model
rates them, and open goals as the physics does."""

from typing import NamedTuple

import numpy as np

from harray.soccer.best.examples import known_at
from harray.soccer.best.open_goals import open_goals
from harray.soccer.best.reach import DECAYS
from harray.soccer.learning.history import History, steady_history
from harray.soccer.learning.situations import HORIZON
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import PLAYERS
from harray.soccer.positions.network import in_play, views_of
from harray.soccer.rating.models import Model
from harray.soccer.rating.rater import rate_log

_LEAST_KEPT = 0.03  # of the views with no danger
_OPEN_GOAL_SHARE = 0.06
_MOVED_BY, _STEPS_CHANGED_BY = 4.0, 0.15  # metres, at the most, as standard deviations


class Lessons(NamedTuple):
    views: np.ndarray  # (N, 23, 4)
    probabilities: np.ndarray
    scores: np.ndarray  # as shares of the highest


def lessons(
    log: GameLog, model: Model, thinning: float, variations: int, random: np.random.Generator
) -> Lessons:
    """Dangerous positions are drawn most often, each with `variations` of it."""
    ratings = rate_log(model, log, by_form=False)
    chance = thinning * np.sqrt(4 * ratings.probabilities).clip(_LEAST_KEPT, 1)
    chance[0, 0] = 1  # so that even the shortest log gives one
    rows, sides = np.nonzero(random.random(chance.shape) < chance)
    known, own = known_at(log, rows), 2 * np.arange(len(rows)) + sides
    parts = [_rated(known, own, ratings.probabilities[rows], ratings.scores[rows])]
    for _ in range(variations):
        varied = _varied(known, random)
        rated = model.rate(varied)
        parts.append(_rated(varied, own, rated.probabilities, rated.scores))
    parts.append(_open_goals(log, round(_OPEN_GOAL_SHARE * len(rows) * len(parts)) + 1, random))
    whole = Lessons(
        *(np.concatenate(column).astype(np.float32) for column in zip(*parts, strict=True))
    )
    return Lessons(*(column[in_play(whole.views)] for column in whole))


def _rated(
    known: History, own: np.ndarray, probabilities: np.ndarray, scores: np.ndarray
) -> Lessons:
    views = views_of(known.positions[:, 0], known.velocities, known.on_pitch)[own]
    return Lessons(views, probabilities.ravel()[own], scores.ravel()[own] / HORIZON)


def _varied(known: History, random: np.random.Generator) -> History:
    """Everyone moves a little, with their past, and those near the ball move with it. Their
    courses change too. Some scenes lose players, and some stand still."""
    count, present = len(known.positions), known.positions[:, 0]
    from_ball = np.linalg.norm(present - present[:, :1], axis=2, keepdims=True)

    def noise(size: float) -> np.ndarray:
        alone = random.normal(0, 1, present.shape) * np.tanh(from_ball / 8)
        return size * random.random((count, 1, 1)) * (alone + random.normal(0, 1, (count, 1, 2)))

    steps = noise(_STEPS_CHANGED_BY)
    change = steady_history(noise(_MOVED_BY), steps * DECAYS, known.on_pitch, steps)
    past, velocities = known.positions + change.positions, known.velocities + change.velocities
    still = random.random(count) < 0.05
    past[still], velocities[still] = past[still, :1], 0
    lost = random.random((count, PLAYERS)) < 0.15 * (random.random((count, 1)) < 0.15)
    return History(past, velocities, known.on_pitch & ~lost)


def _open_goals(log: GameLog, count: int, random: np.random.Generator) -> Lessons:
    scenes = open_goals(log, count, random)
    scores = np.maximum(HORIZON - scenes.waits, 1)
    both = (np.repeat(values, 2) for values in (scenes.probabilities, scores))
    return _rated(scenes.known, 2 * np.arange(count), *both)
