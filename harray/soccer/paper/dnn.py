"""The paper's evaluator: 20 layers of 16, trained by a compiled loop.

At this size a framework spends nearly all of a step on dispatch, and a GPU on launches.
"""

from itertools import pairwise

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.runtime.storage.model_file import Arrays
from harray.soccer.learning.layers import dense, new_layers
from harray.soccer.learning.schedule import Outcome, Schedule, keep_best
from harray.soccer.learning.situations import HORIZON, window_scores
from harray.soccer.paper.inputs import scale

LAYERS, WIDTH, BATCH, LEARNING_RATE = 20, 16, 64, 0.001
MIDDLE = HORIZON / 2  # the network's -1 to 1 stands for scores of 0 to 50


def network_inputs(situations: np.ndarray) -> np.ndarray:
    return (situations / scale(situations.shape[2])).reshape(len(situations), -1)


def network_targets(situations: int) -> np.ndarray:
    return window_scores(situations // HORIZON) / MIDDLE - 1


def evaluate(weights: Arrays, situations: np.ndarray) -> np.ndarray:
    """The SituationScore of each of (N, situations, inputs)."""
    return MIDDLE + MIDDLE * dense(weights, "layer", network_inputs(situations))[:, 0]


class Trainer:
    """Adam on the L1 loss. All weights lie in one vector, each layer's matrix then its bias."""

    def __init__(self, start: Arrays) -> None:
        matrices = [array for name, array in start.items() if name.endswith("weight")]
        self._sizes = np.array([len(matrices[0]), *(matrix.shape[1] for matrix in matrices)])
        self._vector = np.concatenate([array.ravel() for array in start.values()])
        self._moments, self._steps = np.zeros((2, len(self._vector)), np.float32), 0
        edges = pairwise(np.cumsum([0, *(array.size for array in start.values())]))
        self.weights = {
            name: self._vector[low:high].reshape(array.shape)
            for (name, array), (low, high) in zip(start.items(), edges, strict=True)
        }

    def epoch(
        self, inputs: np.ndarray, targets: np.ndarray, order: np.ndarray, schedule: Schedule
    ) -> None:
        self._steps = _epoch(
            self._vector, self._moments, self._sizes, self._steps,
            inputs, targets, order, schedule.batch, schedule.learning_rate,
        )  # fmt: skip


def train_dnn(
    train: np.ndarray,
    validation: np.ndarray,
    layers: int,
    width: int,
    schedule: Schedule,
    seed: int,
) -> Outcome:
    """From whole windows of (N, situations, inputs)."""
    random = np.random.default_rng(seed)
    inputs, targets = network_inputs(train), network_targets(len(train))
    trainer = Trainer(new_layers("layer", [inputs.shape[1], *[width] * layers, 1], random))
    truth = window_scores(len(validation) // HORIZON)

    def epoch() -> float:
        trainer.epoch(inputs, targets, random.permutation(len(inputs)), schedule)
        return float(np.abs(evaluate(trainer.weights, validation) - truth).mean())

    return keep_best(epoch, lambda: {n: a.copy() for n, a in trainer.weights.items()}, schedule)


@kernel(fastmath=FAST_MATH)
def _gradient(
    vector: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """`values` begins with a batch as (inputs, batch), and takes each later layer's in turn."""
    batch, at, row = len(targets), 0, 0
    values = values[: sizes.sum() * batch].reshape(-1, batch)
    errors = errors[: sizes.sum() * batch].reshape(-1, batch)
    for layer in range(len(sizes) - 1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        matrix = vector[at : at + inputs * outputs].reshape(inputs, outputs)
        after = values[row + inputs : row + inputs + outputs]
        np.dot(matrix.T, values[row : row + inputs], after)
        at, row = at + (inputs + 1) * outputs, row + inputs
        floor = np.float32(0 if layer < len(sizes) - 2 else -3e38)
        for unit in range(outputs):
            bias = vector[at - outputs + unit]
            for case in range(batch):
                value = after[unit, case] + bias
                after[unit, case] = value if value > floor else floor
    for case in range(batch):
        errors[row, case] = np.sign(values[row, case] - targets[case]) / batch
    for layer in range(len(sizes) - 2, -1, -1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        after = errors[row : row + outputs]
        for unit in range(outputs):
            total = np.float32(0)
            for case in range(batch):
                total += after[unit, case]
            gradient[at - outputs + unit] = total
        at, row = at - (inputs + 1) * outputs, row - inputs
        before, blame = values[row : row + inputs], errors[row : row + inputs]
        np.dot(before, after.T, gradient[at : at + inputs * outputs].reshape(inputs, outputs))
        if layer:
            np.dot(vector[at : at + inputs * outputs].reshape(inputs, outputs), after, blame)
            for unit in range(inputs):
                for case in range(batch):
                    blame[unit, case] *= np.float32(before[unit, case] > 0)


@kernel(fastmath=FAST_MATH - {"reassoc"})
def _adam(
    vector: np.ndarray, moments: np.ndarray, gradient: np.ndarray, step: int, rate: float
) -> None:
    pace, spread = np.float32(rate / (1 - 0.9**step)), np.float32((1 - 0.999**step) ** -0.5)
    mean, square = moments[0], moments[1]
    floor = np.float32(1e-30)  # a dead unit's moments would decay into slow, subnormal numbers
    for index in range(len(vector)):
        slope = gradient[index]
        first = np.float32(0.9) * mean[index] + np.float32(0.1) * slope + floor
        second = np.float32(0.999) * square[index] + np.float32(0.001) * slope * slope + floor
        mean[index], square[index] = first, second
        vector[index] -= pace * first / (np.sqrt(second) * spread + np.float32(1e-8))


@kernel()
def _epoch(
    vector: np.ndarray,
    moments: np.ndarray,
    sizes: np.ndarray,
    step: int,
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    batch: int,
    rate: float,
) -> int:
    values, errors = (
        np.empty(sizes.sum() * batch, np.float32),
        np.empty(sizes.sum() * batch, np.float32),
    )
    gradient, wanted = np.empty_like(vector), np.empty(batch, np.float32)
    for start in range(0, len(order), batch):
        rows = order[start : start + batch]
        block = values[: sizes[0] * len(rows)].reshape(sizes[0], len(rows))
        for case, row in enumerate(rows):
            wanted[case] = targets[row]
            for column in range(sizes[0]):
                block[column, case] = inputs[row, column]
        _gradient(vector, sizes, wanted[: len(rows)], values, errors, gradient)
        step += 1
        _adam(vector, moments, gradient, step, rate)
    return step
