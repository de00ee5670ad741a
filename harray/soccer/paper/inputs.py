"""The paper's inputs: 2, 24 or 46 coordinates of each of several situations."""

from collections.abc import Sequence

import numpy as np

from harray.soccer.learning.situations import HORIZON
from harray.soccer.pitch import OBJECT_NAMES

INPUTS = (2, 24, 46)  # the ball; the ball and the left team; everyone
IMAGE = "image"  # everyone, drawn as a picture
MAX_SITUATIONS = 16
CONTEXT = MAX_SITUATIONS - 1  # frames kept on either side of a window
_HALF_PITCH = np.array([52.5, 34.0], np.float32)


def coordinate_count(inputs: int | str) -> int:
    return INPUTS[-1] if inputs == IMAGE else int(inputs)


def scale(inputs: int) -> np.ndarray:
    """Metres to the unit that the networks work in, for each coordinate."""
    return np.tile(_HALF_PITCH, inputs // 2)


def coordinates(positions: np.ndarray, inputs: int) -> np.ndarray:
    """(..., inputs) in metres, from (..., 23, 2)."""
    return positions[..., : inputs // 2, :].reshape(*positions.shape[:-2], inputs)


def offsets(model: int, situations: int) -> range:
    """The cycles that Models 1 to 4 see, counted from the current one."""
    others = situations - 1
    before, after = others if model in (2, 3) else 0, others if model in (2, 4) else 0
    return range(-before, after + 1)


def input_names(inputs: int, situations: int) -> list[str]:
    """Of the DNN that sees the present and the LSTM's futures."""
    names = [f"{name}_{axis}" for name in OBJECT_NAMES for axis in "xy"][:inputs]
    return [f"{name} in {wait} cycles" for wait in range(situations) for name in names]


def situations_at(windows: np.ndarray, cycles: Sequence[int], inputs: int) -> np.ndarray:
    """(W * 50, cycles, inputs): every situation of the windows with those that many cycles on.

    `windows` is (W, CONTEXT + 50 + CONTEXT, 23, 2).
    """
    columns = CONTEXT + np.arange(HORIZON)[:, None] + np.asarray(cycles)
    return coordinates(windows, inputs)[:, columns].reshape(-1, len(cycles), inputs)
