"""Public untrimmed recordings and their scoring rules. docs/accuracy.md credits their authors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

_TICKS_A_MICROSECOND = 49.875
MOMENT = 10  # frames: a third of a second in MSRC-12


@dataclass
class Recordings:
    joints: list
    spans: list  # for each recording, (start, end, label)
    people: np.ndarray
    layout: str

    def where(self, mask):
        rows = np.flatnonzero(mask)
        picked = ([each[row] for row in rows] for each in (self.joints, self.spans))
        return Recordings(*picked, self.people[rows], self.layout)

    @property
    def sound_spans(self):
        """To train on. A few of SHREC'21's end before they start or past their file."""
        return [
            [(start, min(end, len(joints)), label) for start, end, label in spans
             if start < min(end, len(joints))]
            for joints, spans in zip(self.joints, self.spans, strict=True)
        ]  # fmt: skip


def shrec(folder, side):
    """`side` is "training" or "test". Its frames count from one, and spans include their end."""
    folder, joints, spans = Path(folder, f"{side}_set"), [], []
    for line in next(folder.glob("annotations*.txt")).read_text().split():
        number, *fields = line.strip(";").split(";")
        table = pd.read_csv(folder / "sequences" / f"{number}.txt", sep=";", header=None)
        joints.append(table.to_numpy(np.float32)[:, :140].reshape(-1, 20, 7)[..., :3].copy())
        triples = zip(fields[1::3], fields[2::3], fields[::3], strict=True)
        spans.append([(int(start) - 1, int(end), label) for start, end, label in triples])
    return Recordings(joints, spans, np.arange(len(joints)), "leap20")


def shrec_score(truths, detections):
    """By the rules of the contest's evaluateShrec21.m."""
    counts = dict.fromkeys(("gestures", "found", "wrong or repeated"), 0)
    for spans, segments in zip(truths, detections, strict=True):
        found = set()
        for first, after, taken in segments:
            covered = [
                (start, label)
                for start, end, label in spans
                if (min(end, after) - max(start, first) - 1) / (end - start - 1) > 0.5
            ]
            new = {span for span in covered if span[1] == taken} - found
            found |= new
            counts["wrong or repeated"] += len(covered) - len(new) if covered else 1
        counts["gestures"] += len(spans)
        counts["found"] += len(found)
    return counts


def msrc(folder):
    """Its labels are moments. Each becomes a span of a third of a second on either side."""
    joints, spans, people = [], [], []
    labelled = (
        file for file in Path(folder).glob("*.csv") if file.with_suffix(".tagstream").exists()
    )
    for file in sorted(labelled):
        rows = pd.read_csv(file, sep=" ", header=None).to_numpy()
        own = []
        for line in file.with_suffix(".tagstream").read_text().splitlines()[1:]:
            tick, label = line.split(";")
            moment = int(np.abs(rows[:, 0] - int(tick) / _TICKS_A_MICROSECOND).argmin())
            if not own or moment - MOMENT >= own[-1][1]:
                own.append((max(moment - MOMENT, 0), moment + MOMENT + 1, label.split()[0]))
        joints.append(np.float32(rows[:, 1:81].reshape(-1, 20, 4)[..., :3]))
        spans.append(own)
        people.append(int(file.stem.rpartition("p")[2]))
    return Recordings(joints, spans, np.array(people), "kinect1")


def msrc_score(truths, detections):
    """A detection is right if its middle is within a third of a second of a moment of its class."""
    moments = found = made = 0
    for spans, segments in zip(truths, detections, strict=True):
        waiting = [(end - MOMENT - 1, label) for _, end, label in spans]
        moments, made = moments + len(waiting), made + len(segments)
        for start, end, taken in segments:
            middle = (start + end - 1) / 2
            if near := [m for m in waiting if m[1] == taken and abs(m[0] - middle) <= MOMENT]:
                waiting.remove(near[0])
                found += 1
    return {"missed": moments - found, "wrong": made - found, "F": 2 * found / (moments + made)}
