"""Giving a trained evaluator back the time to a goal of an earlier one.

Training on other teams makes that time worse on the pairing that the earlier one knew well, and
hardly better elsewhere. Only the outputs for the wait change, so the odds of a goal stay.
"""

import numpy as np

from harray.soccer.best.evaluator import WAIT, evaluate, member_outputs, members, standardised
from harray.soccer.learning.layers import dense, layers_named

PENALTY = 1e-4


def retimed(weights, earlier, examples):
    """By least squares from each last hidden layer, most closely where a goal is likely."""
    inputs, counts = examples.inputs[examples.real], examples.counts[examples.real]
    shares = counts * evaluate(earlier, inputs)[1]
    shares = shares[:, None] / shares.sum()
    wanted = member_outputs(earlier, inputs).mean(axis=0)[:, WAIT]
    scaled, weights = standardised(weights, inputs), dict(weights)
    for member in members(weights):
        *earlier_layers, (matrix, bias) = layers_named(weights, f"{member}.")
        last = f"{member}.{len(earlier_layers)}"
        before_last = {name: array for name, array in weights.items() if not name.startswith(last)}
        hidden = dense(before_last, f"{member}.", scaled).clip(0)
        errors = wanted - (hidden @ matrix + bias)[:, WAIT]
        errors -= errors.mean(axis=1, keepdims=True)  # a shift of all log odds changes no chance
        columns = np.column_stack([hidden, np.ones(len(hidden))])
        gram = columns.T @ (shares * columns) + PENALTY * np.eye(columns.shape[1])
        layer = np.vstack([matrix, bias])
        layer[:, WAIT] += np.linalg.solve(gram, columns.T @ (shares * errors))
        weights |= {f"{last}.weight": layer[:-1], f"{last}.bias": layer[-1]}
    return weights
