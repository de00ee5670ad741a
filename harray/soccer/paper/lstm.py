"""The paper's simulator: an LSTM that predicts the next situation, rolled forward."""

from __future__ import annotations

from typing import Any

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.soccer.learning.descent import Outcome, Schedule, descend, fast_bfloat16
from harray.soccer.learning.layers import Tensor, Weights, dense, lstm_step, new_lstm
from harray.soccer.paper.inputs import scale

UNITS, BATCH, LEARNING_RATE = 512, 512, 0.001
_ROWS_AT_A_TIME = 256


def next_situation(xp: Any, weights: Weights, past: Tensor) -> Tensor:
    """(N, inputs) from (N, situations, inputs), both scaled, the latest last."""
    state = None
    for index in range(past.shape[1]):
        state = lstm_step(xp, weights, past[:, index], state)
    assert state is not None
    return dense(xp, weights, "output", state[0])


def roll_forward(weights: Arrays, past: np.ndarray) -> np.ndarray:
    """From (N, S, inputs) in metres, the next S - 1 situations, each from the latest S."""
    count, unit, futures = past.shape[1], scale(past.shape[2]), []
    for start in range(0, len(past), _ROWS_AT_A_TIME):
        known = past[start : start + _ROWS_AT_A_TIME] / unit
        for _ in range(count - 1):
            predicted = next_situation(np, weights, known[:, -count:])
            known = np.concatenate([known, predicted[:, None]], axis=1)
        futures.append(known[:, count:] * unit)
    return np.concatenate(futures)


def _loss(torch: Any, weights: Weights, situations: Tensor) -> Tensor:
    if fast_bfloat16(situations.device):  # positions stay in float32: bfloat16 has 0.2 m steps
        weights = weights | {"recurrent": weights["recurrent"].bfloat16()}
    return (next_situation(torch, weights, situations[:, :-1]) - situations[:, -1]).abs().mean()


def train_lstm(
    train: np.ndarray, validation: np.ndarray, units: int, schedule: Schedule, seed: int
) -> Outcome:
    """From (N, S + 1, inputs) in metres: S situations and the one that followed."""
    random, inputs = np.random.default_rng(seed), train.shape[2]
    start, unit = new_lstm(inputs, units, inputs, random), scale(inputs)
    return descend(start, _loss, [train / unit], [validation / unit], schedule, random)
