"""Features in 16 bits each, as they are stored and as the classifier holds them.

They are whole numbers, since NumPy converts those many times as fast as float16. No feature
reaches 2, and the rounding is far below what the classifier can tell.
"""

import numpy as np

STEP = np.float32(2**-14)


def packed(features: np.ndarray) -> np.ndarray:
    return np.rint(features / STEP).astype(np.int16)


def unpacked(features: np.ndarray) -> np.ndarray:
    values = features.astype(np.float32)
    values *= STEP
    return values
