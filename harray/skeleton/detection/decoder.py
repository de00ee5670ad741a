"""From each step's probabilities to actions, by a running sum of evidence for each class (CUSUM).

An action starts once its sum is large enough, and is never taken back. It ends where its sum was
greatest, once the sum has fallen away from there.
"""

import numpy as np

from harray.runtime.compiled.kernels import kernel

_EVEN = 0.25  # the probability that counts neither for a class nor against it
_TO_START, _TO_END = 0.25, 0.3  # shares of a short action of the class, if every step were sure
_BEGUN_AGAIN = 0.55  # a fall in the progress, by which a repeated action is told from a long one

EVENT = np.dtype(
    [("ends", "?"), ("action", "i8"), ("start", "f8"), ("end", "f8"), ("probability", "f8")]
)
_OPEN = np.dtype([*EVENT.descr, *((name, "f8") for name in ("peak", "total", "steps", "progress"))])
_EVIDENCE = np.dtype([(name, "f8") for name in ("sum", "start", "steps")])


class Decoder:
    def __init__(self, lengths: np.ndarray) -> None:
        """`lengths`: of a short action of each class, in steps."""
        self._to_start = _TO_START * (1 - _EVEN) * lengths
        self._to_end = np.maximum(_TO_END * _EVEN * lengths, 0.8)
        self._evidence, self._open = np.zeros(len(lengths), _EVIDENCE), np.zeros(1, _OPEN)
        self._open["action"] = -1

    def __call__(self, chances: np.ndarray, progress: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """The events of the next steps. `frames` (steps, 2) are where each begins and ends."""
        events = np.zeros(len(chances), EVENT)
        limits, state = (self._to_start, self._to_end), (self._evidence, self._open)
        return events[: _decode(chances, progress, frames, *limits, *state, events)]

    def close(self) -> np.ndarray:
        """The end of an action that is under way."""
        events = np.zeros(int(self._open["action"][0] >= 0), EVENT)
        if len(events):
            _report(self._open[0], events[0], True)
        return events


@kernel()
def _report(current: np.void, event: np.void, ends: bool) -> None:
    event["ends"], event["action"] = ends, current["action"]
    event["start"], event["end"] = current["start"], current["end"]
    event["probability"] = current["probability"]


@kernel()
def _decode(
    chances: np.ndarray,
    progress: np.ndarray,
    frames: np.ndarray,
    to_start: np.ndarray,
    to_end: np.ndarray,
    evidence: np.ndarray,
    opened: np.ndarray,
    events: np.ndarray,
) -> int:
    current, count = opened[0], 0
    for step in range(len(chances)):
        leader = 0
        for each in range(len(evidence)):
            own = evidence[each]
            if own["sum"] <= 0:
                own["start"], own["steps"] = frames[step, 0], 0
            own["sum"] = max(own["sum"] + chances[step, each] - _EVEN, 0)
            own["steps"] += 1
            if own["sum"] / to_start[each] > evidence[leader]["sum"] / to_start[leader]:
                leader = each
        action = current["action"]
        if action < 0:
            own = evidence[leader]
            if own["sum"] >= to_start[leader]:
                current["action"], current["progress"] = leader, 0
                current["start"], current["end"] = (
                    max(own["start"], current["end"]),
                    frames[step, 1],
                )
                current["total"] = current["peak"] = own["sum"]
                current["steps"] = own["steps"]
                current["probability"] = own["sum"] / own["steps"] + _EVEN
                _report(current, events[count], False)
                count += 1
            continue
        is_on = chances[step, action] > _EVEN
        again = is_on and current["progress"] - progress[step] > _BEGUN_AGAIN
        current["progress"] = max(current["progress"], progress[step] * is_on)
        current["total"] += chances[step, action] - _EVEN
        current["steps"] += 1
        if current["total"] > current["peak"] and not again:
            current["peak"], current["end"] = current["total"], frames[step, 1]
            current["probability"] = current["total"] / current["steps"] + _EVEN
            for each in range(len(evidence)):  # these steps are taken
                evidence[each]["sum"] = 0
        if again or current["peak"] - current["total"] > to_end[action]:
            _report(current, events[count], True)
            count += 1
            current["action"], evidence[action]["sum"] = -1, 0
    return count
