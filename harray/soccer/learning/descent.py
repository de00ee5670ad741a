"""Training a torch module with Adam, on a GPU if this process has one."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from harray.soccer.learning.schedule import Outcome, Schedule, keep_best

_CHECK_ROWS = 4096


def descend(
    network: torch.nn.Module,
    train: Sequence[np.ndarray],
    validation: Sequence[np.ndarray],
    schedule: Schedule,
    random: np.random.Generator,
) -> Outcome:
    """`network.loss` takes a batch of each array, and `network.arrays` gives its weights."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(int(random.integers(2**31)))
    network.to(device)
    learn, check = (
        [torch.as_tensor(array, device=device) for array in part] for part in (train, validation)
    )
    optimiser = torch.optim.AdamW(
        network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps, taken = math.ceil(schedule.epochs * math.ceil(len(train[0]) / schedule.batch)), 0

    def epoch() -> float:
        nonlocal taken
        network.train()
        order = torch.as_tensor(random.permutation(len(train[0])), device=device)
        for rows in order.split(schedule.batch)[: steps - taken]:
            taken += 1
            if schedule.anneal:
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * _annealed(taken, steps)
            optimiser.zero_grad()
            network.loss(*(array[rows] for array in learn)).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            parts = zip(*(array.split(_CHECK_ROWS) for array in check), strict=True)
            return sum(float(network.loss(*part)) * len(part[0]) for part in parts) / len(check[0])

    return keep_best(epoch, network.arrays, schedule)


def _annealed(step: int, steps: int) -> float:
    return min(20 * step / steps, 0.5 + 0.5 * math.cos(math.pi * step / (steps + 1)), 1)
