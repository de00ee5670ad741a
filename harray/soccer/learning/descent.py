"""Training with Adam, on a GPU if this process has one, keeping the best epoch."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from harray.errors import HarrayError
from harray.runtime.storage.model_file import Arrays
from harray.soccer.learning.layers import Tensor, Weights

Kept = TypeVar("Kept")
Loss = Callable[..., Tensor]  # torch, the weights, and a batch of each array -> a mean

PAPER_EPOCHS, PAPER_PATIENCE = 100, 10
_CHECK_ROWS = 4096


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    batch: int
    epochs: float = PAPER_EPOCHS  # the last may be a part of one
    anneal: bool = False  # a short rise, then a cosine fall to zero at the last epoch
    weight_decay: float = 0.0


class Outcome(NamedTuple):
    weights: Arrays
    error: float  # on the validation data
    epochs: int


def keep_best(
    epoch: Callable[[], float], snapshot: Callable[[], Arrays], schedule: Schedule
) -> Outcome:
    """Run epochs until ten in a row bring no lower validation error."""
    best, best_at, done = None, 0, 0
    while done < schedule.epochs and done - best_at < PAPER_PATIENCE:
        error, done = epoch(), done + 1
        if error < (best.error if best else math.inf):
            best, best_at = Outcome(snapshot(), error, 0), done
    if best is None:
        raise HarrayError("training diverged; lower the learning rate")
    return best._replace(epochs=done)


def fast_bfloat16(device: Any) -> bool:
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def low_precision(device: Any) -> Any:
    """A block whose matrix products run in bfloat16, where the hardware makes that faster."""
    import torch

    return torch.autocast(device.type, torch.bfloat16, enabled=fast_bfloat16(device))


def descend(
    start: Arrays,
    loss: Loss,
    train: Sequence[np.ndarray],
    validation: Sequence[np.ndarray],
    schedule: Schedule,
    random: np.random.Generator,
) -> Outcome:
    import torch

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(int(random.integers(2**31)))
    weights: Weights = {
        n: torch.tensor(a, device=device, requires_grad=True) for n, a in start.items()
    }
    learn, check = (
        [torch.as_tensor(a, device=device) for a in part] for part in (train, validation)
    )
    optimiser = torch.optim.AdamW(
        weights.values(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    steps, taken = math.ceil(schedule.epochs * math.ceil(len(train[0]) / schedule.batch)), 0

    def epoch() -> float:
        nonlocal taken
        order = torch.as_tensor(random.permutation(len(train[0])), device=device)
        for rows in order.split(schedule.batch)[: steps - taken]:
            taken += 1
            if schedule.anneal:
                share = min(
                    20 * taken / steps, 0.5 + 0.5 * math.cos(math.pi * taken / (steps + 1)), 1
                )
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * share
            optimiser.zero_grad()
            loss(torch, weights, *(array[rows] for array in learn)).backward()
            optimiser.step()
        with torch.no_grad():
            parts = zip(*(array.split(_CHECK_ROWS) for array in check), strict=True)
            return sum(float(loss(torch, weights, *p)) * len(p[0]) for p in parts) / len(check[0])

    return keep_best(
        epoch, lambda: {n: w.detach().cpu().numpy().copy() for n, w in weights.items()}, schedule
    )
