"""Training the paper's LSTM to predict the next situation."""

import numpy as np
import torch

from harray.soccer.learning.descent import descend
from harray.soccer.learning.layers import new_lstm
from harray.soccer.learning.modules import Lstm, low_precision
from harray.soccer.learning.schedule import Outcome, Schedule
from harray.soccer.paper.inputs import scale
from harray.soccer.paper.lstm import next_situation


class NextSituation(Lstm):
    def forward(self, past: torch.Tensor) -> torch.Tensor:
        def recurrent(output: torch.Tensor) -> torch.Tensor:
            with low_precision(past.device):  # only this product: bfloat16 has 0.2 m steps
                return self.recurrent(output)

        # Within an outer block, torch converts the recurrent matrix once and not at each step.
        with torch.autocast(past.device.type, torch.bfloat16, enabled=False):
            return next_situation(torch, self.layers()._replace(recurrent=recurrent), past)

    def loss(self, situations: torch.Tensor) -> torch.Tensor:
        return (self(situations[:, :-1]) - situations[:, -1]).abs().mean()


def train_lstm(
    train: np.ndarray, validation: np.ndarray, units: int, schedule: Schedule, seed: int
) -> Outcome:
    """From (N, S + 1, inputs) in metres: S situations and the one that followed."""
    random, inputs = np.random.default_rng(seed), train.shape[2]
    network, unit = NextSituation(new_lstm(inputs, units, inputs, random)), scale(inputs)
    return descend(network, [train / unit], [validation / unit], schedule, random)
