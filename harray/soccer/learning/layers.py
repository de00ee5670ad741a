"""Network layers, written once: NumPy runs them to rate, and torch runs them to train.

`xp` is either module. Weights are a flat dictionary, which is also how they are stored.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from harray.runtime.storage.model_file import Arrays

Tensor = Any  # an array of `xp`
Weights = dict[str, Tensor]


def new_layers(name: str, sizes: Sequence[int], random: np.random.Generator) -> Arrays:
    """Dense layers with He's initialisation."""
    weights = {}
    for index, (inputs, outputs) in enumerate(pairwise(sizes)):
        matrix = random.normal(0, np.sqrt(2 / inputs), (inputs, outputs))
        weights[f"{name}{index}.weight"] = matrix.astype(np.float32)
        weights[f"{name}{index}.bias"] = np.zeros(outputs, np.float32)
    return weights


def dense(xp: Any, weights: Weights, name: str, values: Tensor) -> Tensor:
    """Every layer called `name`, with ReLU between them."""
    index = 0
    while f"{name}{index}.weight" in weights:
        if index:
            values = np.maximum(values, 0) if xp is np else xp.relu(values)
        matrix, bias = weights[f"{name}{index}.weight"], weights[f"{name}{index}.bias"]
        values = values @ matrix + bias if xp is np else xp.addmm(bias, values, matrix)
        index += 1
    return values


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


def sigmoid(xp: Any, values: Tensor) -> Tensor:
    return 0.5 + 0.5 * np.tanh(0.5 * values) if xp is np else xp.sigmoid(values)


def lstm_step(
    xp: Any, weights: Weights, inputs: Tensor, state: tuple[Tensor, Tensor] | None
) -> tuple[Tensor, Tensor]:
    """The next (output, cell). With no state yet, the product with its zeros is skipped."""
    gates, recurrent = dense(xp, weights, "input", inputs), weights["recurrent"]
    if state is not None:  # torch may hold the recurrent matrix in bfloat16
        gates = gates + (state[0] if xp is np else state[0].to(recurrent.dtype)) @ recurrent
    admit, keep, news, show = np.split(gates, 4, axis=1) if xp is np else gates.chunk(4, 1)
    cell = sigmoid(xp, admit) * xp.tanh(news)
    if state is not None:
        cell = cell + sigmoid(xp, keep) * state[1]
    return sigmoid(xp, show) * xp.tanh(cell), cell
