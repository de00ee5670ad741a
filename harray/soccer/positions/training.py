"""Distilling a model into the position network.

The signs of the last layers' weights are fixed so that a nearer defender can only lower the goal
probability. A defender taken away therefore never helps the defence, whatever the position.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.reach import GOAL_HALF_WIDTH, GOAL_X
from harray.soccer.learning.descent import descend
from harray.soccer.learning.layers import new_layers
from harray.soccer.learning.schedule import Outcome, Schedule
from harray.soccer.positions.examples import Lessons
from harray.soccer.positions.network import GOAL, SCORE, outputs
from harray.soccer.positions.probes import pool, pool_gradients

_PROBES, _BALL_UNITS, _WIDTH = 64, 60, 64
_BALL_INPUTS = 4
_BALL_MEAN, _BALL_SPREAD = np.array([38, 8, 0, 0]), np.array([10, 8, 1, 1])
_FIXED = ("ball_mean", "ball_spread")
# The optimiser moves every weight at one pace, so these are learnt in larger units.
_UNITS = {"probes0.weight": 2.0, "probes0.bias": 5.0, "lead": 5.0}
_SCORE_WEIGHT, _ODDS_WEIGHT = 1.0, 0.002


def new_network(random: np.random.Generator) -> Arrays:
    ball = _BALL_INPUTS + _BALL_UNITS
    weights = new_layers("ball", [_BALL_INPUTS, _BALL_UNITS, _BALL_UNITS], random)
    weights["ball0.bias"] = random.normal(0, 0.7, _BALL_UNITS)
    weights |= new_layers("head", [ball + 4 * _PROBES, _WIDTH, _WIDTH, 2], random)
    for layer in range(3):
        weights[f"head{layer}.weight"] *= 0.5
    weights["head2.bias"][GOAL] = -3
    weights |= {"ball_mean": _BALL_MEAN, "ball_spread": _BALL_SPREAD} | _new_probes(ball, random)
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _new_probes(inputs: int, random: np.random.Generator) -> Arrays:
    """A third begin on the ball's path, a third between it and the goal, a third about the box."""
    kind = np.arange(_PROBES) % 3
    follows = np.choose(kind, [1, random.random(_PROBES), 0.3 * random.random(_PROBES)])
    rolls = follows * random.uniform(0, 1, _PROBES) ** 2 * np.choose(kind, [10, 4, 4])
    goal = np.stack([np.full(_PROBES, GOAL_X), GOAL_HALF_WIDTH * random.uniform(-1, 1, _PROBES)])
    box = random.uniform((30.0, -18.0), (GOAL_X, 12.0), (_PROBES, 2)).T
    beside = random.normal(0, 4, (2, _PROBES)) * (kind == 0) * random.integers(2, size=_PROBES)
    matrix = np.zeros((inputs, 2, _PROBES))
    for axis in range(2):
        matrix[axis, axis], matrix[2 + axis, axis] = follows * _BALL_SPREAD[axis], rolls
    bias = follows * _BALL_MEAN[:2, None] + (1 - follows) * np.where(kind == 1, goal, box) + beside
    return {
        "probes0.weight": matrix.reshape(inputs, -1),
        "probes0.bias": bias.ravel(),
        "lead": random.uniform(0, 4, _PROBES),
        "sharpness": (np.choose(kind, [3, 3, 6]) * random.uniform(0.6, 1.6, _PROBES)) ** -2,
    }


def _weight_signs(weights: Arrays) -> dict[str, np.ndarray]:
    """1 or -1 where a weight must have that sign, and 0 where it is free.

    Every second unit speaks for the attack, and the others for the defence.
    """
    signs = {name: np.zeros_like(a) for name, a in weights.items() if name.startswith("head")}
    units = np.resize([1, -1], len(weights["head1.weight"]))
    signs["head0.weight"][-2 * len(weights["lead"]) :] = -units
    signs["head1.weight"][:] = np.outer(units, units)
    signs["head2.weight"][:, GOAL] = units
    return {name: sign for name, sign in signs.items() if sign.any()}


class Pool(torch.autograd.Function):
    """`pool` for torch, whose own operations take several times as long on a CPU."""

    @staticmethod
    def forward(context: Any, *given: torch.Tensor) -> torch.Tensor:
        views, probes, lead, sharpness = (tensor.detach().cpu().numpy() for tensor in given)
        pooled = pool(views, probes, lead, sharpness)
        context.gradients = partial(pool_gradients, views, probes, lead, sharpness, pooled)
        return torch.as_tensor(pooled, device=given[0].device)

    @staticmethod
    def backward(context: Any, by_pooled: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        found = context.gradients(by_pooled.contiguous().cpu().numpy())
        return None, *(torch.as_tensor(each, device=by_pooled.device) for each in found)


class PositionNetwork(nn.Module):
    def __init__(self, weights: Arrays) -> None:
        super().__init__()
        self._names = [*weights]
        self._signs = {name: torch.tensor(sign) for name, sign in _weight_signs(weights).items()}
        learnt = weights | {"sharpness": np.log(weights["sharpness"])}
        self.learnt = nn.ParameterList(
            nn.Parameter(torch.tensor(array / _UNITS.get(name, 1)), name not in _FIXED)
            for name, array in learnt.items()
        )

    def weights(self) -> dict[str, torch.Tensor]:
        weights = dict(zip(self._names, self.learnt, strict=True))
        for name, unit in _UNITS.items():
            weights[name] = unit * weights[name]
        for name, sign in self._signs.items():
            sign = sign.to(weights[name].device)
            weights[name] = torch.where(sign == 0, weights[name], sign * weights[name].abs())
        return weights | {"sharpness": weights["sharpness"].exp()}

    def loss(self, *columns: torch.Tensor) -> torch.Tensor:
        batch: Any = Lessons(*columns)
        found = outputs(torch, Pool.apply, self.weights(), batch.views.float())
        entropy = nn.functional.binary_cross_entropy_with_logits
        goal = entropy(found[:, GOAL], batch.probabilities)
        score = entropy(found[:, SCORE], batch.scores, batch.probabilities)
        # Cross entropy hardly tells 0.001 from 0.002, or 0.97 from 0.98. A planner must.
        odds = nn.functional.smooth_l1_loss(found[:, GOAL], batch.probabilities.logit(1e-5))
        return goal + _SCORE_WEIGHT * score + _ODDS_WEIGHT * odds

    def arrays(self) -> Arrays:
        return {name: w.detach().cpu().numpy().copy() for name, w in self.weights().items()}


def distil(
    start: Arrays,
    train: Lessons,
    validation: Lessons,
    schedule: Schedule,
    random: np.random.Generator,
) -> Outcome:
    return descend(PositionNetwork(start), train, validation, schedule, random)
