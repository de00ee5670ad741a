"""Training the simulator through all four steps of its own output."""

import numpy as np
import torch
from torch import nn

from harray.runtime.storage.model_file import Arrays
from harray.soccer.best.reach import THEIRS
from harray.soccer.best.simulator import INPUTS, STEP_INPUTS, STEPS, rollout
from harray.soccer.learning.descent import descend
from harray.soccer.learning.layers import new_layers, new_lstm
from harray.soccer.learning.modules import Dense, Lstm, low_precision
from harray.soccer.learning.schedule import Outcome, Schedule

_BALL_WEIGHT = 2.0  # it is one object of twelve, and the one that the evaluator cares for most


class Simulator(nn.Module):
    def __init__(self, weights: Arrays) -> None:
        super().__init__()
        self.start, self.lstm = Dense(weights, "start"), Lstm(weights)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return rollout(torch, self.start, self.lstm.layers(), inputs)

    def loss(self, inputs: torch.Tensor, moved: torch.Tensor) -> torch.Tensor:
        with low_precision(inputs.device):
            errors = (self(inputs.float()) - moved.float()).abs()
        return errors.mean() + (_BALL_WEIGHT - 1) / THEIRS * errors[:, :, 0].mean()

    def arrays(self) -> Arrays:
        return self.start.arrays() | self.lstm.arrays()


def new_simulator(width: int, units: int, random: np.random.Generator) -> Arrays:
    start = new_layers("start", [len(INPUTS), width, width, width, 2 * (units + STEPS)], random)
    start["start3.weight"] *= 0.1  # so that it begins near constant velocity
    return start | new_lstm(STEP_INPUTS, units, 2, random)


def train_simulator(
    start: Arrays,
    train: tuple[np.ndarray, ...],
    validation: tuple[np.ndarray, ...],
    schedule: Schedule,
    random: np.random.Generator,
) -> Outcome:
    return descend(Simulator(start), train, validation, schedule, random)
