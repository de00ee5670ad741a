"""Setting a trained evaluator's level, and how far it may move from the model that it began as."""

import numpy as np
import scipy  # its parts load on first use

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.evaluator import FORM, GOAL, member_outputs
from harray.soccer.best.examples import Examples
from harray.soccer.learning.layers import in_parts, sigmoid
from harray.soccer.learning.situations import HORIZON

# With so many new goals, a model moves half of the way from its start.
_GOALS_FOR_WEIGHTS, _GOALS_FOR_CALIBRATION = 100, 15


def calibrated(weights: Arrays, start: Arrays, train: Examples, validation: Examples) -> Arrays:
    """`start` is the evaluator that training began from, or empty. The fewer the new goals, the
    nearer to it the result stays, so that a few matches can do little harm."""
    if not start:
        return weights | {"calibration": _platt(weights, train, validation)}
    goals = _cycles_before_goals(train, validation) / HORIZON
    weights = weights | blended(start, networks(weights), goals / (goals + _GOALS_FOR_WEIGHTS))
    calibration = {"calibration": _platt(weights, train, validation)}
    return weights | blended(start, calibration, goals / (goals + _GOALS_FOR_CALIBRATION))


def networks(weights: Arrays) -> Arrays:
    return {name: array for name, array in weights.items() if name.startswith("member")}


def blended(start: Arrays, new: Arrays, share: float) -> Arrays:
    """The arrays of `new`, with that share of their change from `start`."""
    return {name: (1 - share) * start[name] + share * array for name, array in new.items()}


def _cycles_before_goals(*parts: Examples) -> float:
    return sum(float(part.counts[part.real & (part.waits > 0)].sum()) for part in parts)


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
    by_form = weights[FORM] * np.concatenate([train.forms, validation.forms])

    def shift(slope: float) -> float:
        moved = slope * odds + by_form
        return float(
            scipy.optimize.brentq(
                lambda value: counts @ sigmoid(np, moved + value) - goals, -50, 50
            )
        )

    def cost(slope: float) -> float:
        moved = (slope * odds + by_form)[-len(unseen) :] + shift(slope)
        loss = checked @ (np.logaddexp(0, moved) - scores * moved)
        # A window's cycles move together and count as one case, against a prior of no change.
        return float(loss / HORIZON + 10 * (slope - 1) ** 2)

    slope = scipy.optimize.minimize_scalar(cost, bounds=(0.3, 2), options={"xatol": 1e-3}).x
    return np.array([slope, shift(slope)])
