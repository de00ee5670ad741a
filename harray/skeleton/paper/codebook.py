"""The paper's codebook: k-means on each class's postures, and the centres of all joined."""

from collections.abc import Sequence

import numpy as np

from harray.errors import InputError
from harray.skeleton.learning.kmeans import Points
from harray.skeleton.paper.posture import widened


class ClassPostures:
    """All training frames of one class. `width` is that of a posture with two bodies."""

    def __init__(self, clips: Sequence[np.ndarray], width: int, index: int, name: object) -> None:
        used = max(clip.shape[1] for clip in clips)
        self._frames = sum(map(len, clips))
        self._points = Points(np.concatenate([widened(clip, used) for clip in clips]), width)
        self._width, self._index, self._name = width, index, name

    def key_poses(self, k: int, seed: int, make_do: bool = False) -> np.ndarray:
        """(k, width). Each class has a random stream of its own, so no order of work matters.

        With `make_do`, for a fit on only some of the clips, it gives fewer if it must.
        """
        k = min(k, self._frames) if make_do else k
        if self._frames < k:
            raise InputError(
                f"class {self._name} has {self._frames} training frames, fewer than K = {k}; "
                "lower K or add clips"
            )
        centres = self._points.centres(k, np.random.default_rng([seed, self._index, k]))
        return widened(centres, self._width)
