"""Setting a trained evaluator's level, and how far it may move from the model that it began as."""

from __future__ import annotations

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.evaluator import GOAL, member_outputs
from harray.soccer.best.examples import Examples
from harray.soccer.learning.layers import in_parts
from harray.soccer.learning.situations import HORIZON

_START_WORTH = 30  # goals; with so many new ones, a model moves half of the way


def calibrated(weights: Arrays, start: Arrays, train: Examples, validation: Examples) -> Arrays:
    """`start` is the evaluator that training began from, or empty. The fewer the new goals, the
    nearer to it the result stays, so that a few matches can do little harm."""
    if not start:
        return weights | {"calibration": _platt(weights, train, validation)}
    goals = _cycles_before_goals(train, validation) / HORIZON
    share = goals / (goals + _START_WORTH)

    def blended(new: Arrays) -> Arrays:
        return {name: (1 - share) * start[name] + share * array for name, array in new.items()}

    weights = weights | blended({n: a for n, a in weights.items() if n.startswith("member")})
    return weights | blended({"calibration": _platt(weights, train, validation)})


def _cycles_before_goals(*parts: Examples) -> int:
    return sum(int((part.waits[part.real] > 0).sum()) for part in parts)


def _platt(weights: Arrays, train: Examples, validation: Examples) -> np.ndarray:
    """Platt's slope and shift on the log odds.

    Only unseen matches show overconfidence, so they set the slope. Their few goals would set the
    level badly, so the shift makes the probabilities add up to the goals of all matches.
    """

    def log_odds(inputs: np.ndarray) -> np.ndarray:
        return in_parts(lambda part: member_outputs(weights, part)[..., GOAL].mean(axis=0), inputs)

    unseen, scores = log_odds(validation.inputs), validation.waits > 0
    odds = np.concatenate([log_odds(train.inputs), unseen]).astype(np.float64)
    learnt, checked = (part.counts * part.real for part in (train, validation))
    counts = np.concatenate([learnt, checked]).astype(np.float64)
    goals = _cycles_before_goals(train, validation)

    def shift(slope: float) -> float:
        return float(brentq(lambda value: counts @ expit(slope * odds + value) - goals, -50, 50))

    def cost(slope: float) -> float:
        moved = slope * odds[-len(unseen) :] + shift(slope)
        loss = checked @ (np.logaddexp(0, moved) - scores * moved)
        # A window's cycles move together and count as one case, against a prior of no change.
        return float(loss / HORIZON + 10 * (slope - 1) ** 2)

    slope = minimize_scalar(cost, bounds=(0.3, 2), options={"xatol": 1e-3}).x
    return np.array([slope, shift(slope)])
