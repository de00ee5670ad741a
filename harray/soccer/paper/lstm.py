"""The paper's simulator: an LSTM that predicts the next situation, rolled forward."""

from typing import Any

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.soccer.learning.layers import LstmLayers, Tensor, lstm_step
from harray.soccer.paper.inputs import scale

UNITS, BATCH, LEARNING_RATE = 512, 512, 0.001
_ROWS_AT_A_TIME = 256


def next_situation(xp: Any, lstm: LstmLayers, past: Tensor) -> Tensor:
    """(N, inputs) from (N, situations, inputs), both scaled, the latest last."""
    state = None
    for index in range(past.shape[1]):
        state = lstm_step(xp, lstm, past[:, index], state)
    assert state is not None
    return lstm.output(state[0])


def roll_forward(weights: Arrays, past: np.ndarray) -> np.ndarray:
    """From (N, S, inputs) in metres, the next S - 1 situations, each from the latest S."""
    count, unit, futures = past.shape[1], scale(past.shape[2]), []
    for start in range(0, len(past), _ROWS_AT_A_TIME):
        known = past[start : start + _ROWS_AT_A_TIME] / unit
        for _ in range(count - 1):
            predicted = next_situation(np, LstmLayers.of(weights), known[:, -count:])
            known = np.concatenate([known, predicted[:, None]], axis=1)
        futures.append(known[:, count:] * unit)
    return np.concatenate(futures)
