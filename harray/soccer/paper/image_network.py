"""An evaluator that sees situations as pictures of the pitch, which the paper leaves as future
work. Three convolutions stand in for the DNN; its loss and its schedule stay."""

import numpy as np
import torch
from torch import nn

from harray.runtime.storage.model_file import Arrays
from harray.soccer.learning.descent import descend
from harray.soccer.learning.schedule import Outcome, Schedule
from harray.soccer.paper.dnn import MIDDLE, network_targets
from harray.soccer.pitch import OBJECTS, TEAM_SIZE

COLUMNS, ROWS, PIXEL = 40, 24, 3.0  # a pixel's side is in metres
_CHANNELS = [0, *[1] * TEAM_SIZE, *[2] * TEAM_SIZE]  # the ball, the left team, the right team
_ROWS_AT_A_TIME = 1024


def draw(situations: torch.Tensor) -> torch.Tensor:
    """(N, situations * 3, ROWS, COLUMNS) from (N, situations, 46) in metres.

    An object is shared among the four pixels around it, so a step within a pixel still shows.
    """
    places = situations.reshape(-1, OBJECTS, 2) / PIXEL
    size = places.new_tensor([COLUMNS, ROWS])
    places = (places + (size - 1) / 2).clamp(min=0).minimum(size - 1.001)
    corner = places.floor()
    (column, row), (right, down) = corner.long().unbind(2), (places - corner).unbind(2)
    first = (row.new_tensor(_CHANNELS) * ROWS + row) * COLUMNS + column
    images = places.new_zeros(len(places), 3 * ROWS * COLUMNS)
    for across, column_share in ((0, 1 - right), (1, right)):
        for below, row_share in ((0, 1 - down), (COLUMNS, down)):
            images.scatter_add_(1, first + across + below, column_share * row_share)
    return images.reshape(len(situations), -1, ROWS, COLUMNS)


class ImageNetwork(nn.Sequential):
    def __init__(self, situations: int) -> None:
        super().__init__(
            *(nn.Conv2d(3 * situations, 16, 4, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(16, 32, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(32, 32, 3, stride=2, padding=1), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(32 * (ROWS // 8) * (COLUMNS // 8), 64), nn.ReLU()),
            nn.Linear(64, 1),
        )

    def forward(self, situations: torch.Tensor) -> torch.Tensor:
        return super().forward(draw(situations))[:, 0]

    def loss(self, situations: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return (self(situations) - targets).abs().mean()

    def arrays(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}


def train_image_network(
    train: np.ndarray, validation: np.ndarray, schedule: Schedule, seed: int
) -> Outcome:
    """From whole windows of (N, situations, 46). The error is in cycles."""
    torch.manual_seed(seed)
    network = ImageNetwork(train.shape[1])
    learn, check = ((part, network_targets(len(part))) for part in (train, validation))
    found = descend(network, learn, check, schedule, np.random.default_rng(seed))
    return found._replace(error=MIDDLE * found.error)


def evaluate(weights: Arrays, situations: np.ndarray) -> np.ndarray:
    """The SituationScore of each of (N, situations, 46)."""
    network = ImageNetwork(situations.shape[1])
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    with torch.no_grad():
        outputs = [network(part) for part in torch.tensor(situations).split(_ROWS_AT_A_TIME)]
    return MIDDLE + MIDDLE * torch.cat(outputs).numpy()
