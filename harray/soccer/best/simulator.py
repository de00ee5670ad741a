"""`best`'s simulator: one small LSTM, shared by the ball and every player, that predicts how
each one's step changes."""

from functools import partial
from typing import Any

import numpy as np

from harray.runtime.compiled.kernels import FAST_MATH, kernel
from harray.runtime.storage.model_file import Arrays
from harray.soccer.best import names
from harray.soccer.best.pairs import norm, put, put_direction
from harray.soccer.best.reach import THEIRS, offside_line, plays, team_size
from harray.soccer.best.views import in_view, on_pitch, seen, signs, without_absent
from harray.soccer.learning.history import History
from harray.soccer.learning.layers import Layer, LstmLayers, Tensor, dense, lstm_step
from harray.soccer.pitch import OBJECTS, TEAM_SIZE

STEPS = 4
_CYCLES_AT_A_TIME = 32  # which keeps the layers' values in the cache
_OWN = THEIRS  # the ball and the team's own players
INPUTS, STEP_INPUTS = names.SIMULATOR, 6
_INPUTS = len(INPUTS)
_STEP, _TO_BALL = slice(0, 2), slice(2, 4)  # the inputs that the rollout carries on
_CHANGE = 0.2  # metres a cycle: the usual size of a change of step
_NEAR = 5.0  # metres; farther things count by their direction
_LONGEST_STEP = 3.0  # the ball's top speed; anything longer is the referee moving it


@kernel(fastmath=FAST_MATH, _nrt=False)
def _put_role(row: np.ndarray, at: int, now: np.ndarray, item: int) -> None:
    """Where a player stands within the team, which tells the role that a shirt number would."""
    size = team_size(now, 1)
    for axis in range(2):
        middle = spread = rank = 0.0
        for mate in range(1, _OWN):
            if plays(now, mate):
                middle += now[mate, axis] / size
        for mate in range(1, _OWN):
            if plays(now, mate):
                spread += (now[mate, axis] - middle) ** 2 / size
                lead = now[item, axis] - now[mate, axis]
                rank += lead / (2 + abs(lead))
        at = put(row, at, (now[item, axis] - middle) / 8, rank / 6)
        at = put(row, at, middle / 22, np.sqrt(spread) / 8 - 1.5)


@kernel(fastmath=FAST_MATH)
def object_inputs(past: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """(views, 12, inputs) for the ball and the team's own players. No input is a shirt number."""
    inputs = np.empty((len(past), _OWN, _INPUTS), np.float32)
    steps, gaps, drift = np.empty((6, OBJECTS, 2)), np.empty(OBJECTS), np.empty((2, 2))
    for view in range(len(past)):
        now, speed = past[view, 0], velocities[view]
        drift[:] = 0
        sizes = team_size(now, 1), team_size(now, _OWN)
        for item in range(OBJECTS):
            gaps[item] = norm(now[item, 0] - now[0, 0], now[item, 1] - now[0, 1])
            for lag in range(6):
                span = 1 if lag < 4 else 4 * (lag - 3)
                x = (past[view, lag, item, 0] - past[view, lag + 1, item, 0]) / span
                y = (past[view, lag, item, 1] - past[view, lag + 1, item, 1]) / span
                moved = x * x + y * y > _LONGEST_STEP**2 * 1.1
                steps[lag, item, 0], steps[lag, item, 1] = (0.0, 0.0) if moved else (x, y)
            if item and plays(now, item):
                team = int(item > TEAM_SIZE)
                for axis in range(2):
                    drift[team, axis] += steps[0, item, axis] / sizes[team]
        ours, theirs = 1 + gaps[1:_OWN].argmin(), _OWN + gaps[_OWN:].argmin()
        offside = offside_line(now)
        for item in range(_OWN):
            row, x, y = inputs[view, item], now[item, 0], now[item, 1]
            if not plays(now, item):
                row[:] = 0
                continue
            at = put(row, 0, steps[0, item, 0], steps[0, item, 1])
            if not item:  # the ball's velocity is its next step; a player's has already decayed
                put(row, 0, speed[0, 0], speed[0, 1])
            at = put(row, at, (now[0, 0] - x) / 20, (now[0, 1] - y) / 20)
            for lag in range(1, 6):
                at = put(row, at, steps[lag, item, 0], steps[lag, item, 1])
            at = put(row, at, 2.5 * speed[item, 0], 2.5 * speed[item, 1])
            at = put(row, at, norm(row[0], row[1]), norm(row[4], row[5]))
            at = put(row, at, x / 25, y / 20)
            at = put(row, at, now[0, 0] / 25, now[0, 1] / 20)
            at = put(row, at, speed[0, 0], speed[0, 1])
            at = put(row, at, steps[0, 0, 0], steps[0, 0, 1])
            at = put(row, at, steps[4, 0, 0], steps[4, 0, 1])
            at = put_direction(row, at, now[0, 0] - x, now[0, 1] - y, 2.0)
            for chaser in (ours, theirs):
                at = put_direction(row, at, now[chaser, 0] - x, now[chaser, 1] - y, 2.0)
                at = put(row, at, steps[0, chaser, 0], steps[0, chaser, 1])
            at = put(row, at, 2 / (1 + gaps[ours]), 2 / (1 + gaps[theirs]))
            at = put(row, at, 1.0 * (item == 0), 2 / (1 + abs(gaps[item] - gaps[ours])))
            at = put(row, at, 2 * drift[0, 0], 2 * drift[0, 1])
            at = put(row, at, 2 * drift[1, 0], 2 * drift[1, 1])
            at = put(row, at, np.tanh((offside - x) / _NEAR), norm(speed[0, 0], speed[0, 1]))
            at = put_direction(row, at, row[0], row[1], 0.03)
            at = put(row, at, 3 * (row[0] - row[4]), 3 * (row[1] - row[5]))
            at = put(row, at, 3 * (row[4] - row[6]), 3 * (row[5] - row[7]))
            _put_role(row, at, now, item)
    return inputs


def rollout(xp: Any, start: Layer, lstm: LstmLayers, inputs: Tensor) -> Tensor:
    """(views, STEPS, 12, 2): how far each object has moved after each step."""
    begun = start(inputs.reshape(-1, _INPUTS))  # the LSTM's output and cell, then the plan
    units, plan = begun.shape[1] // 2 - STEPS, begun[:, -2 * STEPS :]
    state = xp.tanh(begun[:, :units]), begun[:, units : 2 * units]
    step, moved, path = inputs[..., _STEP], 0 * inputs[..., _STEP], []
    for index in range(STEPS):
        to_ball = 20 * inputs[..., _TO_BALL] + moved[:, :1] - moved
        given = [step, step[:, :1] + 0 * step, xp.tanh(to_ball / _NEAR)]
        state = lstm_step(xp, lstm, xp.concatenate(given, axis=2).reshape(-1, STEP_INPUTS), state)
        # The first layers plan each change from the past; the LSTM corrects it as the play unfolds.
        change = plan[:, 2 * index : 2 * index + 2] + lstm.output(state[0])
        step = step + _CHANGE * change.reshape(step.shape)
        moved = moved + step
        path.append(moved)
    return xp.stack(path, 1)


def simulate(weights: Arrays, known: History) -> np.ndarray:
    """(N, STEPS, 23, 2): the positions of the next cycles."""
    present, layers = (
        known.positions[:, 0],
        (partial(dense, weights, "start"), LstmLayers.of(weights)),
    )
    future, factors = np.empty((len(present), STEPS, OBJECTS, 2), np.float32), signs(present)
    for start in range(0, len(present), _CYCLES_AT_A_TIME):
        rows = slice(start, start + _CYCLES_AT_A_TIME)
        some = History(*(array[rows] for array in known))
        inputs = object_inputs(*seen(*some, factors[rows]))
        future[rows] = present[rows, None] + on_pitch(rollout(np, *layers, inputs), factors[rows])
    cycles, absent = np.nonzero(~known.on_pitch)
    future[cycles, :, 1 + absent] = present[cycles, None, 1 + absent]
    return future


def examples(known: History, future: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets, from histories and the (N, STEPS, 23, 2) positions that followed."""
    present = known.positions[:, :1]
    factors = signs(present[:, 0])
    moved = without_absent(in_view(future - present, factors), known.on_pitch, (0, 0))
    return object_inputs(*seen(*known, factors)), moved[:, :, :_OWN]
