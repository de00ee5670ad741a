"""Network layers in NumPy, which is all that rating needs. `modules` has them in torch, to train.

Weights are a flat dictionary, which is also how they are stored. What is built from layers is
written once, for `xp`: either of the two libraries.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from harray.runtime.storage.model_file import Arrays

Tensor = Any  # an array of `xp`
Layer = Callable[[Tensor], Tensor]


def new_layers(name: str, sizes: Sequence[int], random: np.random.Generator) -> Arrays:
    """Dense layers with He's initialisation."""
    weights = {}
    for index, (inputs, outputs) in enumerate(pairwise(sizes)):
        matrix = random.normal(0, np.sqrt(2 / inputs), (inputs, outputs))
        weights[f"{name}{index}.weight"] = matrix.astype(np.float32)
        weights[f"{name}{index}.bias"] = np.zeros(outputs, np.float32)
    return weights


def layers_named(weights: Arrays, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """The matrix (inputs, outputs) and the bias of each."""
    found: list[tuple[np.ndarray, np.ndarray]] = []
    while f"{name}{len(found)}.weight" in weights:
        found.append((weights[f"{name}{len(found)}.weight"], weights[f"{name}{len(found)}.bias"]))
    return found


def dense(weights: Arrays, name: str, values: Tensor) -> Tensor:
    """Every layer called `name`, with ReLU between them."""
    for index, (matrix, bias) in enumerate(layers_named(weights, name)):
        values = (values.clip(0) if index else values) @ matrix + bias
    return values


def in_parts(work: Layer, rows: np.ndarray, size: int = 4096) -> np.ndarray:
    """`work` on up to `size` rows at a time, which bounds its memory."""
    return np.concatenate([work(part) for part in np.array_split(rows, 1 + len(rows) // size)])


def new_lstm(inputs: int, units: int, outputs: int, random: np.random.Generator) -> Arrays:
    """An LSTM's weights and a linear layer after it, initialised as torch does."""
    shapes = {
        "input0.weight": (inputs, 4 * units),
        "input0.bias": (4 * units,),
        "recurrent": (units, 4 * units),
        "output0.weight": (units, outputs),
        "output0.bias": (outputs,),
    }
    bound = units**-0.5
    return {n: random.uniform(-bound, bound, s).astype(np.float32) for n, s in shapes.items()}


class LstmLayers(NamedTuple):
    input: Layer  # to the four gates
    recurrent: Layer  # from the last output to the four gates
    output: Layer

    @staticmethod
    def of(weights: Arrays) -> LstmLayers:
        inward, outward = (partial(dense, weights, name) for name in ("input", "output"))
        return LstmLayers(inward, weights["recurrent"].__rmatmul__, outward)


def sigmoid(xp: Any, values: Tensor) -> Tensor:
    return 0.5 + 0.5 * np.tanh(0.5 * values) if xp is np else xp.sigmoid(values)


def lstm_step(
    xp: Any, lstm: LstmLayers, inputs: Tensor, state: tuple[Tensor, Tensor] | None
) -> tuple[Tensor, Tensor]:
    """The next (output, cell). With no state yet, the product with its zeros is skipped."""
    gates = lstm.input(inputs)
    if state is not None:
        gates = gates + lstm.recurrent(state[0])
    split = gates.reshape(len(gates), 4, gates.shape[1] // 4).swapaxes(0, 1)
    input_gate, forget_gate, cell_gate, output_gate = split
    cell = sigmoid(xp, input_gate) * xp.tanh(cell_gate)
    if state is not None:
        cell = cell + sigmoid(xp, forget_gate) * state[1]
    return sigmoid(xp, output_gate) * xp.tanh(cell), cell
