"""The yardsticks for better models: positions by plain rules, and the goal probability from the
ball's position alone."""

from collections.abc import Iterable

import numpy as np

from harray.soccer.learning.situations import UNKNOWN, as_left, cycles_to_goal
from harray.soccer.logs.gamelog import GameLog
from harray.soccer.pitch import SIDES

MOTION_BASELINES = ("nothing moves", "constant velocity")
_CELL, _LENGTH, _WIDTH = 0.5, 110, 36
_SHAPE = (int(_LENGTH / _CELL), int(_WIDTH / _CELL))


def motion_baselines(
    present: np.ndarray, previous: np.ndarray, ahead: int
) -> dict[str, np.ndarray]:
    """Where things will be in `ahead` cycles, from their last two positions."""
    guesses = present, present + ahead * (present - previous)
    return dict(zip(MOTION_BASELINES, guesses, strict=True))


def _cells(ball: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    along, across = (ball[..., 0] + _LENGTH / 2) // _CELL, np.abs(ball[..., 1]) // _CELL
    return along.clip(0, _SHAPE[0] - 1).astype(int), across.clip(0, _SHAPE[1] - 1).astype(int)


def ball_cells(log: GameLog) -> np.ndarray:
    """For each team's view of each cycle, its flat place in what `count_cells` gives."""
    found = []
    for side in SIDES:
        waits = cycles_to_goal(log, side)
        cells = _cells(as_left(log.positions, side)[waits != UNKNOWN, 0])
        found.append(np.ravel_multi_index((waits[waits != UNKNOWN] > 0, *cells), (2, *_SHAPE)))
    return np.concatenate(found).astype(np.uint16)


def count_cells(parts: Iterable[np.ndarray]) -> np.ndarray:
    """(2, along, across): the cycles in each half-metre cell, without and with a goal."""
    counts = np.zeros((2, *_SHAPE), np.int64)
    for cells in parts:
        counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    return counts


def fit_ball_table(train: np.ndarray, validation: np.ndarray) -> np.ndarray:
    """Each cell's share of goals, smoothed as widely as suits the validation counts best."""
    from scipy.ndimage import gaussian_filter

    def table(metres: float) -> np.ndarray:
        misses, goals = (gaussian_filter(part.astype(float), metres / _CELL) for part in train)
        prior = 0.01  # cycles; it settles the cells that the ball never came near
        return (goals + prior * train[1].sum() / train.sum()) / (misses + goals + prior)

    def brier(chances: np.ndarray) -> float:
        return float((validation[0] * chances**2 + validation[1] * (1 - chances) ** 2).sum())

    return min(map(table, (0.5, 1, 1.5, 2, 3, 5)), key=brier).astype(np.float32)


def ball_probability(table: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(N, 2 teams), from (N, 23, 2)."""
    return np.stack([table[_cells(as_left(positions, side)[:, 0])] for side in SIDES], axis=1)
