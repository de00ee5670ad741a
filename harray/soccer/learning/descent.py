"""Training a torch module with Adam, on a GPU if this process has one."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.optim.adamw import adamw

from harray.soccer.learning.schedule import Outcome, Schedule, keep_best

_CHECK_ROWS = 4096


class _AdamW:
    """torch's own class imports its compiler, which costs each trial's process 1.5 s."""

    def __init__(self, network: torch.nn.Module, weight_decay: float) -> None:
        self._weights = [weight for weight in network.parameters() if weight.requires_grad]
        self._means, self._squares = ([*map(torch.zeros_like, self._weights)] for _ in range(2))
        self._steps = [weight.new_zeros(()) for weight in self._weights]
        self._weight_decay = weight_decay

    def step(self, learning_rate: float) -> None:
        gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in self._weights]
        with torch.no_grad():
            adamw(
                self._weights, gradients, self._means, self._squares, [], self._steps,
                fused=True, amsgrad=False, maximize=False, beta1=0.9, beta2=0.999, eps=1e-8,
                lr=learning_rate, weight_decay=self._weight_decay,
            )  # fmt: skip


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
    optimiser = _AdamW(network, schedule.weight_decay)
    steps, taken = math.ceil(schedule.epochs * math.ceil(len(train[0]) / schedule.batch)), 0

    def epoch() -> float:
        nonlocal taken
        network.train()
        order = torch.as_tensor(random.permutation(len(train[0])), device=device)
        for rows in order.split(schedule.batch)[: steps - taken]:
            taken += 1
            network.zero_grad()
            network.loss(*(array[rows] for array in learn)).backward()
            optimiser.step(
                schedule.learning_rate * (_annealed(taken, steps) if schedule.anneal else 1)
            )
        network.eval()
        with torch.no_grad():
            parts = zip(*(array.split(_CHECK_ROWS) for array in check), strict=True)
            return sum(float(network.loss(*part)) * len(part[0]) for part in parts) / len(check[0])

    return keep_best(epoch, network.arrays, schedule)


def _annealed(step: int, steps: int) -> float:
    return min(20 * step / steps, 0.5 + 0.5 * math.cos(math.pi * step / (steps + 1)), 1)
