"""Training the evaluator when goals are rare.

Two things make up for their rarity. Each network is also taught where the ball will go, which
every cycle has an answer to. And most of its target is its own rating a few cycles later
(temporal-difference learning), so an attack that nearly scores teaches it nearly as much as a goal.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harray.runtime.storage.model_file import Arrays, prefixed
from harray.soccer.best.evaluator import FUTURE, GOAL, WAIT, member_outputs, standardised
from harray.soccer.best.examples import LOOKS_AHEAD, Examples
from harray.soccer.learning.descent import Schedule, descend, low_precision
from harray.soccer.learning.layers import Tensor, Weights, dense, new_layers
from harray.soccer.learning.situations import HORIZON

_OWN_SHARE = 0.95  # of a target; the rest is what really happened
_WAIT_WEIGHT = 2.0
_ROWS_AT_A_TIME = 4096


def _blurred_waits() -> np.ndarray:
    """(51, 50): each n blurred, the more so the further off the goal is; nothing for no goal."""
    waits = np.arange(1, HORIZON + 1)
    bells = np.exp(-0.5 * ((waits - waits[:, None]) / (0.5 + 0.08 * waits[:, None])) ** 2)
    bells /= bells.sum(axis=1, keepdims=True)
    return np.vstack([np.zeros(HORIZON), bells]).astype(np.float32)


_BLURRED_WAITS = _blurred_waits()


def _in_parts(work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    parts = np.array_split(rows, 1 + len(rows) // _ROWS_AT_A_TIME)
    return np.concatenate([work(part) for part in parts])


def _loss(dropout: float, torch: Any, weights: Weights, *columns: Tensor) -> Tensor:
    """While learning, with every aid. On validation data, by what really happened alone."""
    batch: Any = Examples(*columns)
    learning = torch.is_grad_enabled()
    device, inputs = batch.inputs.device, batch.inputs.float()

    def network(values: Tensor) -> Tensor:
        with low_precision(device):
            return dense(torch, weights, "", values).float()

    targets = torch.as_tensor(_BLURRED_WAITS, device=device)[batch.waits.long()]
    if learning:
        with torch.no_grad():
            later = network(batch.later_inputs.float())
            chances = later[:, GOAL, None].sigmoid() * later[:, WAIT].softmax(1)
            source = torch.arange(HORIZON, device=device) - batch.later_by[:, None]
            expected = chances.gather(1, source.clamp(min=0)) * (source >= 0)
            targets = targets.lerp(expected, _OWN_SHARE * (batch.later_by[:, None] > 0))
        inputs = torch.nn.functional.dropout(inputs, dropout)
    outputs = network(inputs)
    goal = torch.nn.functional.binary_cross_entropy_with_logits(
        outputs[:, GOAL], targets.sum(1).clamp(max=1), batch.counts
    )
    wait = -(batch.counts * (targets * outputs[:, WAIT].log_softmax(1)).sum(1)).mean()
    course = (outputs[:, WAIT.stop :] - batch.course).abs().mean()
    return goal + _WAIT_WEIGHT * wait + learning * course


def train_evaluator(
    train: Examples,
    validation: Examples,
    width: int,
    dropout: float,
    members: int,
    simulated: bool,
    schedule: Schedule,
    seed: int,
) -> tuple[Arrays, float]:
    """The weights of several networks, calibrated together, and their mean validation loss."""
    random, errors = np.random.default_rng(seed), []
    sample = train.inputs[:: 1 + len(train.inputs) // 100_000].astype(np.float32)
    weights = {"mean": sample.mean(axis=0), "spread": sample.std(axis=0) + 1e-2}
    if not simulated:
        weights["spread"][FUTURE] = np.inf  # which turns those inputs into zeros

    def scaled(inputs: np.ndarray) -> np.ndarray:
        return _in_parts(lambda part: standardised(weights, part).astype(np.float16), inputs)

    learn, check = (
        part._replace(inputs=scaled(part.inputs), later_inputs=scaled(part.later_inputs))
        for part in (train, validation)
    )
    for member in range(members):
        sizes = [len(weights["mean"]), width, width, WAIT.stop + len(LOOKS_AHEAD)]
        start = new_layers("", sizes, random)
        for name in ("0.weight", "1.weight", "2.weight"):
            start[name] *= 0.4  # small weights generalise better from few goals
        start["2.bias"][GOAL] = -4  # about one cycle in fifty comes before a goal
        found = descend(start, partial(_loss, dropout), learn, check, schedule, random)
        weights |= prefixed(f"member{member}", found.weights)
        errors.append(found.error)
    weights["calibration"] = _calibration(weights, train, validation)
    return weights, float(np.mean(errors))


def _calibration(weights: Arrays, train: Examples, validation: Examples) -> np.ndarray:
    """Platt's slope and shift on the log odds.

    Only unseen matches show overconfidence, so they set the slope. Their few goals would set the
    level badly, so the shift makes the probabilities add up to the goals of all matches.
    """
    from scipy.optimize import brentq, minimize_scalar
    from scipy.special import expit

    def log_odds(inputs: np.ndarray) -> np.ndarray:
        return _in_parts(lambda part: member_outputs(weights, part)[..., GOAL].mean(axis=0), inputs)

    unseen, scores = log_odds(validation.inputs), validation.waits > 0
    odds = np.concatenate([log_odds(train.inputs), unseen]).astype(np.float64)
    counts = np.concatenate([train.counts, validation.counts]).astype(np.float64)
    goals = (train.waits > 0).sum() + scores.sum()

    def shift(slope: float) -> float:
        return float(brentq(lambda value: counts @ expit(slope * odds + value) - goals, -50, 50))

    def cost(slope: float) -> float:
        moved = slope * odds[-len(unseen) :] + shift(slope)
        loss = validation.counts @ (np.logaddexp(0, moved) - scores * moved)
        # A window's cycles move together and count as one case, against a prior of no change.
        return float(loss / HORIZON + 10 * (slope - 1) ** 2)

    slope = minimize_scalar(cost, bounds=(0.3, 2), options={"xatol": 1e-3}).x
    return np.array([slope, shift(slope)])
