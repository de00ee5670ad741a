"""`best`'s evaluator: small networks over the present, the recent past and the simulated future.

Each gives the odds of a goal, and the chance of each n from 1 to 50 given that it comes.
"""

import numpy as np

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.features import state_features
from harray.soccer.best.reach import DECAYS
from harray.soccer.best.threats import threat_features
from harray.soccer.best.views import seen, signs
from harray.soccer.learning.history import History
from harray.soccer.learning.layers import dense, sigmoid
from harray.soccer.learning.situations import HORIZON

_FURTHEST = 6.0  # standard deviations; teams unlike the training teams stay within reach
GOAL, WAIT = 0, slice(1, 1 + HORIZON)  # a network's outputs; any further ones only help it learn
# A goal that is in is no longer to come. A network that must learn so sharp a drop learns to fear
# the last metres, so a model holds the probability for such frames. Those of 0.2.0 hold none.
OVER_THE_LINE = "over_the_line"
FORM = "form"  # the weight of a team's form in the log odds, if a model has one


def evaluator_inputs(known: History, future: np.ndarray) -> np.ndarray:
    """Each team's view of each cycle: (N * 2, the columns of `names.EVALUATOR`)."""
    factors = signs(known.positions[:, 0])
    present, velocities = seen(known.positions[:, 0], known.velocities, known.on_pitch, factors)
    ball = known.positions[:, None, :, 0]
    trail = (ball[:, :, 1:] - ball[:, :, :1]) * factors[:, :, None]
    last, step = future[:, -1], future[:, -1] - future[:, -2]
    columns = [
        state_features(present, velocities),
        np.arcsinh(trail).reshape(len(present), 2 * trail.shape[2]),
        state_features(*seen(last, step * DECAYS, known.on_pitch, factors)),
        threat_features(present, velocities),
    ]
    return np.concatenate(columns, axis=1)


def member_outputs(weights: Arrays, inputs: np.ndarray) -> np.ndarray:
    """(members, N, outputs)."""
    scaled = standardised(weights, inputs)
    return np.stack([dense(weights, f"{member}.", scaled) for member in members(weights)])


def members(weights: Arrays) -> list[str]:
    return sorted(name.removesuffix(".0.bias") for name in weights if name.endswith(".0.bias"))


def standardised(weights: Arrays, inputs: np.ndarray) -> np.ndarray:
    return np.clip((inputs - weights["mean"]) / weights["spread"], -_FURTHEST, _FURTHEST)


def evaluate(
    weights: Arrays, inputs: np.ndarray, forms: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The SituationScore and the goal probability of each row."""
    outputs = member_outputs(weights, inputs).mean(axis=0).astype(np.float64)
    slope, shift = weights["calibration"]
    odds = np.exp(outputs[:, WAIT] - outputs[:, WAIT].max(axis=1, keepdims=True))
    chances = odds / odds.sum(axis=1, keepdims=True)
    # The median is the guess with the least absolute error. Each n is spread over n +- 0.5.
    below = np.clip((0.5 - chances.cumsum(axis=1) + chances) / (chances + 1e-12), 0, 1)
    wait = np.clip(0.5 + below.sum(axis=1), 1, HORIZON)
    log_odds = slope * outputs[:, GOAL] + shift + weights.get(FORM, 0) * forms
    return HORIZON - wait, sigmoid(np, log_odds)
