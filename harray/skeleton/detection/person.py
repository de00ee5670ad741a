"""One person's actions, from their frames as they come."""

from typing import NamedTuple

import numpy as np

from harray.skeleton.clips.clip import Clip
from harray.skeleton.clips.hidden import filled
from harray.skeleton.detection.decoder import EVENT, Decoder
from harray.skeleton.detection.model import Detector
from harray.skeleton.detection.network import LOOK_AHEAD, WARM_UP, Network


class Sightings(NamedTuple):
    times: np.ndarray  # (rows,) rising, in frames of the training recordings
    frames: np.ndarray  # (rows,): the stream's own numbers for them
    joints: np.ndarray  # (rows, joints, 3)

    def rows(self, chosen: slice | np.ndarray) -> Sightings:
        return Sightings(*(column[chosen] for column in self))

    def then(self, later: Sightings) -> Sightings:
        return Sightings(*map(np.concatenate, zip(self, later, strict=True)))


def at_times(joints: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Between the rows, and held beyond the first and the last."""
    places = places.clip(0, len(joints) - 1)
    before = places.astype(np.int64)
    share = (places - before).astype(np.float32)[:, None, None]
    return joints[before] * (1 - share) + joints[np.minimum(before + 1, len(joints) - 1)] * share


class Person:
    """It gives the same events however the frames are cut into calls."""

    def __init__(self, detector: Detector, first: Sightings) -> None:
        self._detector, self._first_frame = detector, int(first.frames[0])
        self._network, self._decoder = Network(detector.weights), Decoder(detector.lengths)
        self._waiting = first.rows(slice(0))  # until there are enough to tell their axes by
        self._last: Sightings | None = None
        self._turn: np.ndarray | None = None
        self._origin, self._step = float(first.times[0]), -WARM_UP - 1
        self._pose = first.joints[:0]
        self._pending = np.zeros((0, 2))  # the frames of the steps that the network still holds
        self._to_skip = WARM_UP + LOOK_AHEAD
        self.last_time, self._last_frame, self.turned = self._origin, self._first_frame, ""

    def see(self, seen: Sightings) -> np.ndarray:
        self.last_time, self._last_frame = float(seen.times[-1]), int(seen.frames[-1])
        if self._last is None:
            self._waiting = self._waiting.then(seen)
            if self.last_time - self._origin < LOOK_AHEAD * self._detector.stride:
                return np.zeros(0, EVENT)
            seen = self._begin()
        return self._advance(seen)

    def leave(self) -> np.ndarray:
        """Their last pose is held until the network has caught up."""
        events = [] if self._last is not None else [self._advance(self._begin())]
        assert self._last is not None
        later = self._last.times + LOOK_AHEAD * self._detector.stride
        events += [self._advance(self._last._replace(times=later), is_held=True)]
        return np.concatenate([*events, self._within_sight(self._decoder.close())])

    def _begin(self) -> Sightings:
        seen, conventions = self._waiting, self._detector.conventions
        early = seen.joints[seen.times <= self._origin + LOOK_AHEAD * self._detector.stride]
        whole = conventions.body.completed(self._completed(early))
        turns = conventions.turns([_one_track(whole)], wary=True)
        self._turn, self.turned = turns.get(0, (None, ""))
        self._waiting = seen.rows(np.arange(0))
        return seen

    def _completed(self, joints: np.ndarray) -> np.ndarray:
        completion = self._detector.conventions.completion
        return completion.completed(_one_track(joints), look_ahead=False).joints

    def _advance(self, seen: Sightings, is_held: bool = False) -> np.ndarray:
        stride = self._detector.stride
        if self._turn is not None and not is_held:
            seen = seen._replace(joints=seen.joints @ self._turn)
        seen = seen if self._last is None else self._last.then(seen)
        seen = seen._replace(joints=filled(_one_track(seen.joints), look_ahead=False).joints)
        self._last = seen.rows(np.array([-1]))
        steps = np.arange(self._step, (seen.times[-1] - self._origin + 1e-6) // stride + 1)
        if not len(steps):
            return np.zeros(0, EVENT)
        self._step += len(steps)
        times = self._origin + steps * stride
        places = np.interp(times, seen.times, np.arange(len(seen.times)))
        poses = np.concatenate([self._pose, at_times(self._completed(seen.joints), places)])
        self._pose = poses[-1:].copy()
        chances, progress = self._network(self._detector.features(poses))
        frames = np.interp(times[steps >= 0], seen.times, seen.frames)
        edges = frames[:, None] + [0.5 - stride / 2, 0.5 + stride / 2]
        skipped = min(self._to_skip, len(chances))
        self._to_skip, ready = self._to_skip - skipped, len(chances) - skipped
        edges, self._pending = np.split(np.concatenate([self._pending, edges]), [ready])
        return self._within_sight(self._decoder(chances[skipped:], progress[skipped:], edges))

    def _within_sight(self, events: np.ndarray) -> np.ndarray:
        if len(events):
            events["start"] = np.floor(events["start"]).clip(self._first_frame, self._last_frame)
            events["end"] = np.floor(events["end"]).clip(events["start"] + 1, self._last_frame + 1)
        return events


def _one_track(joints: np.ndarray) -> Clip:
    return Clip(np.arange(len(joints), dtype=np.int32), np.zeros(len(joints), np.int32), joints)
