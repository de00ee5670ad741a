"""Everyone's actions in a stream of frames. A whole recording is the same stream, in blocks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from harray.errors import InputError
from harray.skeleton.clips.clip import Clip
from harray.skeleton.clips.tracking import FORGOTTEN_AFTER, Tracker
from harray.skeleton.detection.model import Detector
from harray.skeleton.detection.person import Person, Sightings
from harray.skeleton.formats.arrays import as_numbers, one_recording
from harray.skeleton.formats.poses import with_layout

BLOCK = 2048  # frames, or rows
_LONGEST_PAUSE = 1e6  # frames; after any pause this long, the stream is as after this one


@dataclass(frozen=True)
class Segment:
    """`end` is the frame after the last. People are numbered from zero as they appear."""

    start: int
    end: int
    label: Any
    probability: float
    person: int = 0


@dataclass(frozen=True)
class Event:
    kind: str  # "start", and later "end"
    start: int
    end: int | None
    label: Any
    probability: float
    person: int
    frame: int  # the latest, when it was reported


class Stream:
    def __init__(self, detector: Detector) -> None:
        self._detector, self._joints = detector, detector.conventions.body.tracked_joints
        self._tracker = Tracker(self._joints)
        self._people: dict[int, Person] = {}
        self._frame, self._clock, self._seconds = -1, -1.0, math.nan
        self.turned = ""  # says so if the axes are not those of the training

    def update(self, frame: Any, time: float | None = None) -> list[Event]:
        """The events so far unreported, after one more frame.

        `frame` is (joints, channels) or (bodies, joints, channels); None or empty if nobody is in
        view or the frame was dropped. With its `time` in seconds, the frame rate may change.
        A frame that is refused leaves the stream as it was.
        """
        if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
            raise InputError(f"a frame's time is a number of seconds, not {time!r}")
        rows, seconds = self._rows(frame), math.nan if time is None else float(time)
        passed = (seconds - self._seconds) * self._detector.frame_rate
        clock = self._clock + (min(passed, _LONGEST_PAUSE) if passed > 1e-3 else 1)
        # The tracker counts frames, of which this one must be a later one than the last.
        tick = max(int(clock), self._tracker.frame + 1)
        tracks = self._tracker.tracks(rows.frames + np.int64(tick), rows.joints)
        self._frame, self._clock, self._seconds = self._frame + 1, clock, seconds
        numbers = np.full(len(tracks), self._frame)
        return self._see(tracks, Sightings(np.full(len(tracks), clock), numbers, rows.joints))

    def close(self) -> list[Event]:
        """The events of the last frames, and the end of each action that is under way."""
        return [event for track in list(self._people) for event in self._leave(track)]

    def feed(self, rows: Clip, frames: int, tracked: bool) -> list[Event]:
        """Rows of a recording, which has now had that many frames."""
        rows, numbers = self._detector.conventions.in_dimensions(rows), rows.frames.astype(np.int64)
        tracks = rows.tracks if tracked else self._tracker.tracks(numbers, rows.joints)
        self._frame = self._clock = frames - 1
        return self._see(tracks, Sightings(numbers.astype(np.float64), numbers, rows.joints))

    def rows_of(self, frames: Any) -> Clip:
        conventions = self._detector.conventions
        rows = one_recording(frames, self._detector.layout, conventions.habits.flat).rows
        if rows.joints.shape[1] != self._joints:
            raise InputError(f"it has {rows.joints.shape[1]} joints, not {self._joints}")
        return rows

    def _rows(self, frame: Any) -> Clip:
        values = as_numbers([] if frame is None else frame)
        if not values.size:
            return Clip(
                np.zeros(0, np.int32),
                np.zeros(0, np.int32),
                np.zeros((0, self._joints, 3), np.float32),
            )
        if values.ndim == 1 and values.size % self._joints == 0:
            values = values.reshape(self._joints, -1)
        if values.ndim not in (2, 3):
            raise InputError(
                f"a frame's shape is {values.shape}, not (joints, channels) or "
                "(bodies, joints, channels)"
            )
        # Each body as a frame, since bodies that stand close together would pass for PYSKL's order.
        bodies = values.reshape(-1, *values.shape[-2:])
        rows = self.rows_of(
            with_layout(bodies, *(getattr(frame, a, None) for a in ("layout", "third")))
        )
        return self._detector.conventions.in_dimensions(rows._replace(frames=rows.frames * 0))

    def _see(self, tracks: np.ndarray, seen: Sightings) -> list[Event]:
        events = []
        for track in dict.fromkeys(tracks.tolist()):
            own = seen.rows(tracks == track)
            returns = (np.flatnonzero(np.diff(own.times) > FORGOTTEN_AFTER) + 1).tolist()
            for start, end in zip([0, *returns], [*returns, None], strict=True):
                stay = own.rows(slice(start, end))
                if self._is_gone(track, stay.times[0]):
                    events += self._leave(track)
                if track not in self._people:
                    self._people[track] = Person(self._detector, stay)
                events += self._events(track, self._people[track].see(stay))
        for track in [track for track in self._people if self._is_gone(track, self._clock)]:
            events += self._leave(track)
        return events

    def _is_gone(self, track: int, time: float) -> bool:
        return track in self._people and time - self._people[track].last_time > FORGOTTEN_AFTER

    def _leave(self, track: int) -> list[Event]:
        events = self._events(track, self._people[track].leave())
        del self._people[track]
        return events

    def _events(self, track: int, decoded: np.ndarray) -> list[Event]:
        self.turned = self.turned or self._people[track].turned
        return [
            Event(
                "end" if ends else "start", int(start), int(end) if ends else None,
                self._detector.classes[action], min(probability, 1.0), track, self._frame,
            )
            for ends, action, start, end, probability in decoded.tolist()
        ]  # fmt: skip


def segments_of(events: Iterable[Event]) -> list[Segment]:
    found = (Segment(e.start, e.end, e.label, e.probability, e.person) for e in events if e.end)
    return sorted(found, key=lambda segment: (segment.start, segment.person))


def detect_in_clip(detector: Detector, clip: Clip) -> tuple[list[Segment], str]:
    """A person is a track of the clip. Also the stream's word on its axes."""
    stream, events = Stream(detector), []
    for start in range(0, len(clip.frames), BLOCK):
        rows = clip.rows(slice(start, start + BLOCK))
        events += stream.feed(rows, int(rows.frames[-1]), tracked=True)
    return segments_of(events + stream.close()), stream.turned
