"""A trained causal convolution network, run without torch on any number of steps at a time."""

import numpy as np

from harray.runtime.storage.model_file import Arrays

LOOK_AHEAD = 16  # steps: its output is about the step that many before the latest
WARM_UP = 8  # steps that it is given before its output counts
NORM_FLOOR = 1e-5
_EXTREME = 30.0  # standard deviations


def depth(weights: Arrays) -> int:
    return sum(name.startswith("convolution") and name.endswith("bias") for name in weights)


class Network:
    """Level l looks at the present step, and at those 2^l and 2^(l+1) before it."""

    def __init__(self, weights: Arrays) -> None:
        self._weights, width = weights, len(weights["mixing.bias"])
        self._past = [np.zeros((2 << level, width), np.float32) for level in range(depth(weights))]

    def _linear(self, name: str, values: np.ndarray) -> np.ndarray:
        return values @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def __call__(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the next steps: each class's probability, and how far through its action each is."""
        standard = (features - self._weights["mean"]) / self._weights["deviation"]
        hidden = self._linear("input", standard.clip(-_EXTREME, _EXTREME))
        hidden, steps = self._linear("mixing", np.maximum(hidden, 0)), len(features)
        for level, past in enumerate(self._past):
            centred = hidden - hidden.sum(axis=1, keepdims=True) / hidden.shape[1]
            variance = np.square(centred).sum(axis=1, keepdims=True) / hidden.shape[1]
            known = np.concatenate([past, centred / np.sqrt(variance + NORM_FLOOR)])
            gap, self._past[level] = len(past) // 2, known[steps:]
            taps = np.concatenate(
                [known[:steps], known[gap : gap + steps], known[2 * gap :]], axis=1
            )
            hidden += np.maximum(self._linear(f"convolution{level}", taps), 0)
        output = self._linear("output", hidden)
        odds = np.exp(output[:, :-1] - output[:, :-1].max(axis=1, keepdims=True))
        progress = 0.5 + 0.5 * np.tanh(output[:, -1] / 2)
        return (odds / odds.sum(axis=1, keepdims=True))[:, 1:], progress
