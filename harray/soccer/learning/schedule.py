"""How long and how fast a network trains, and which of its epochs is kept."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from harray.errors import HarrayError
from harray.runtime.storage.model_file import Arrays

PAPER_EPOCHS, PAPER_PATIENCE = 100, 10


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
