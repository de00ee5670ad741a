"""`best`'s evaluator: small networks over the present, the recent past and the simulated future.

Each gives the odds of a goal and the chances of each n from 1 to 50. Goals are rare, so each is
also taught where the ball will go, which every cycle has an answer to.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harray.runtime.model_file import Arrays
from harray.soccer.best.features import BALL_DECAY, GOAL_X, PLAYER_DECAY, state_features
from harray.soccer.best.views import in_view, signs
from harray.soccer.descent import Schedule, descend, low_precision
from harray.soccer.history import History
from harray.soccer.layers import Tensor, Weights, dense, new_layers, sigmoid
from harray.soccer.scan import OBJECTS
from harray.soccer.situations import HORIZON

LOOKS_AHEAD = np.array([3, 6, 10, 15, 22, 30, 40, 50])
_DECAYS = np.array([BALL_DECAY, *[PLAYER_DECAY] * (OBJECTS - 1)], np.float32)[:, None]
_FURTHEST = 6.0  # standard deviations; teams unlike the training teams stay within reach
_GOAL, _WAIT, _COURSE = 0, slice(1, 1 + HORIZON), slice(1 + HORIZON, None)
_GOAL_WEIGHT, _WAIT_WEIGHT, _COURSE_WEIGHT = 1.0, 1.0, 1.0


def evaluator_inputs(known: History, future: np.ndarray | None) -> np.ndarray:
    """(N * 2, inputs): each team's view of each cycle. The future's columns come last."""
    factors = signs(known.positions[:, 0])
    present, velocities = (in_view(a, factors) for a in (known.positions[:, 0], known.velocities))
    trail = in_view(known.positions[:, 1:] - known.positions[:, :1], factors)[:, :, 0]
    columns = [state_features(present, velocities), *np.arcsinh(trail).transpose(1, 0, 2)]
    if future is not None:
        last, step = future[:, -1], future[:, -1] - future[:, -2]
        columns.append(state_features(in_view(last, factors), in_view(step * _DECAYS, factors)))
    return np.concatenate(columns, axis=1)


def ball_course(ball: np.ndarray) -> np.ndarray:
    """What is taught of the ball's later positions (..., 2), in the attacking team's view."""
    return np.log(3 + np.hypot(GOAL_X - ball[..., 0], ball[..., 1])) - 3


class Examples(NamedTuple):
    inputs: np.ndarray  # (N, inputs)
    waits: np.ndarray  # (N,): n if the team scores in n cycles, else 0
    course: np.ndarray  # (N, looks ahead)
    counts: np.ndarray  # (N,): how many cycles each stands for, since quiet ones are thinned


def _outputs(weights: Arrays, inputs: np.ndarray) -> np.ndarray:
    """(members, N, outputs). Inputs beyond those that it was trained on are passed over."""
    scaled = _scaled(weights, inputs)
    members = [name.removesuffix("0.bias") for name in weights if name.endswith(".0.bias")]
    return np.stack([dense(np, weights, member, scaled) for member in sorted(members)])


def _scaled(weights: Arrays, inputs: np.ndarray) -> np.ndarray:
    mean = weights["mean"]
    return np.clip((inputs[:, : len(mean)] - mean) / weights["spread"], -_FURTHEST, _FURTHEST)


def evaluate(weights: Arrays, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The SituationScore and the goal probability of each row."""
    outputs = _outputs(weights, inputs).mean(axis=0).astype(np.float64)
    slope, shift = weights["calibration"]
    odds = np.exp(outputs[:, _WAIT] - outputs[:, _WAIT].max(axis=1, keepdims=True))
    chances = odds / odds.sum(axis=1, keepdims=True)
    # The median is the guess with the least absolute error. Each n is spread over n +- 0.5.
    below = np.clip((0.5 - chances.cumsum(axis=1) + chances) / (chances + 1e-12), 0, 1)
    wait = np.clip(0.5 + below.sum(axis=1), 1, HORIZON)
    return HORIZON - wait, sigmoid(np, slope * outputs[:, _GOAL] + shift)


def _wait_targets() -> np.ndarray:
    """(51, 50): each n blurred, the more so the further off the goal is; nothing for no goal."""
    waits = np.arange(1, HORIZON + 1)
    bells = np.exp(-0.5 * ((waits - waits[:, None]) / (0.5 + 0.08 * waits[:, None])) ** 2)
    return np.vstack([np.zeros(HORIZON), bells / bells.sum(axis=1, keepdims=True)]).astype(
        np.float32
    )


_WAIT_TARGETS = _wait_targets()


def _loss(
    dropout: float, torch: Any, weights: Weights,
    inputs: Tensor, waits: Tensor, course: Tensor, counts: Tensor,
) -> Tensor:  # fmt: skip
    functions, learning = torch.nn.functional, torch.is_grad_enabled()
    with low_precision(inputs.device):
        outputs = dense(torch, weights, "", inputs, dropout * learning).float()
    scores = (waits > 0).float()
    goal = functions.binary_cross_entropy_with_logits(outputs[:, _GOAL], scores, counts)
    targets = torch.as_tensor(_WAIT_TARGETS, device=inputs.device)[waits]
    wait = -(targets * outputs[:, _WAIT].log_softmax(1)).sum(1).mean()
    taught = (outputs[:, _COURSE] - course).abs().mean() * learning  # a means, not an end
    return _GOAL_WEIGHT * goal + _WAIT_WEIGHT * wait + _COURSE_WEIGHT * taught


def train_evaluator(
    train: Examples,
    validation: Examples,
    width: int,
    dropout: float,
    members: int,
    schedule: Schedule,
    seed: int,
) -> tuple[Arrays, float]:
    """The weights of several networks, calibrated together, and their mean validation loss."""
    random, errors = np.random.default_rng(seed), []
    weights = {"mean": train.inputs.mean(axis=0), "spread": train.inputs.std(axis=0) + 1e-2}
    learn, check = (
        (_scaled(weights, part.inputs), part.waits.astype(np.int64), part.course, part.counts)
        for part in (train, validation)
    )
    for member in range(members):
        sizes = [len(weights["mean"]), width, width, 1 + HORIZON + len(LOOKS_AHEAD)]
        start = new_layers("", sizes, random)
        start["2.weight"] *= 0.1
        start["2.bias"][_GOAL] = -4  # about one cycle in fifty comes before a goal
        found = descend(start, partial(_loss, dropout), learn, check, schedule, random)
        weights |= {f"member{member}.{name}": array for name, array in found.weights.items()}
        errors.append(found.error)
    odds = _outputs(weights, validation.inputs).mean(axis=0)[:, _GOAL]
    weights["calibration"] = _calibration(odds, validation)
    return weights, float(np.mean(errors))


def _calibration(log_odds: np.ndarray, validation: Examples) -> np.ndarray:
    """Platt's slope and shift. A window's cycles move together, so each counts for a part of one
    case, and a few goals pull only a little way from no change at all."""
    from scipy.optimize import minimize

    scores, counts = validation.waits > 0, validation.counts.astype(np.float64) / HORIZON

    def cost(line: np.ndarray) -> float:
        moved = line[0] * log_odds.astype(np.float64) + line[1]
        prior = 10 * (line[0] - 1) ** 2 + line[1] ** 2
        return float(counts @ (np.logaddexp(0, moved) - scores * moved) + prior)

    return minimize(cost, [1.0, 0.0]).x
