"""A model's answers beside the truth: the counts, a table of them all, and the worst mistakes."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from harray.results.skeleton import Confusion, DetectionCounts
from harray.skeleton.datasets.ntu_classes import actions_of
from harray.skeleton.detection.stream import Segment

NOTHING = "(nothing)"
LEAST_OVERLAP = 0.25  # of a span and a segment: the frames in both, over the frames in either
_MISTAKES_SHOWN = 12

Truth = tuple[int, int, Any]  # start, end and label


class Mistake(NamedTuple):
    score: float  # of the wrong answer
    clip: int  # among all clips
    truth: str
    taken: str
    frames: tuple[int, int] | None = None  # in a recording


class Assessment(NamedTuple):
    accuracy: float | None  # for a detector, the F1 score
    clips: int
    confusion: Confusion
    rows: list[dict[str, Any]]
    mistakes: list[Mistake]  # the surest
    detection: DetectionCounts | None = None


def _confusion(pairs: Iterable[tuple[str, str]], classes: Iterable[str]) -> Confusion:
    counts = Counter(pairs)
    shown = sorted({*classes, *(label for pair in counts for label in pair)})
    if actions := actions_of(shown):
        shown = [label for _, label in sorted(zip(actions, shown, strict=True))]
    shown.sort(key=NOTHING.__eq__)
    return Confusion(shown, [[counts[truth, taken] for taken in shown] for truth in shown])


def assess_clips(
    names: Sequence[str],
    labels: Sequence[Any],
    classes: Sequence[Any],
    indexes: np.ndarray,
    scores: np.ndarray,
) -> Assessment:
    """`scores` are those of the clips at `indexes`. One of an untrained class counts as wrong."""
    order, classes = np.argsort(indexes), list(map(str, classes))
    columns, rows, mistakes = [f"score_{label}" for label in classes], [], []
    for index, own in zip(indexes[order].tolist(), scores[order], strict=True):
        truth, taken = str(labels[index]), classes[own.argmax()]
        rounded = own.astype(np.float64).round(4).tolist()
        row = {"name": names[index], "truth": truth, "predicted": taken}
        rows.append(row | dict(zip(columns, rounded, strict=True)))
        if taken != truth:
            mistakes.append(Mistake(float(own.max()), index, truth, taken))
    found = _confusion(((row["truth"], row["predicted"]) for row in rows), classes)
    return Assessment(found.accuracy, len(rows), found, rows, _surest(mistakes))


def _surest(mistakes: Iterable[Mistake]) -> list[Mistake]:
    return sorted(mistakes, key=lambda mistake: -mistake.score)[:_MISTAKES_SHOWN]


def _matched(
    spans: Sequence[Truth], segments: Sequence[Segment]
) -> Iterator[tuple[Truth | None, Segment | None]]:
    """Each span with its segment, if it has one, and then the other segments. Spans are in order,
    and a segment of the right label is taken before one that overlaps more."""
    starts, ends = ([span[side] for span in spans] for side in (0, 1))
    pairs = []
    for number, segment in enumerate(segments):
        for place in range(bisect_right(ends, segment.start), bisect_left(starts, segment.end)):
            start, end, label = spans[place]
            both = min(end, segment.end) - max(start, segment.start)
            if (
                overlap := both / (max(end, segment.end) - min(start, segment.start))
            ) >= LEAST_OVERLAP:
                pairs.append((str(label) != str(segment.label), -overlap, place, number))
    partners: dict[int, Segment] = {}
    others = dict(enumerate(segments))
    for *_, place, number in sorted(pairs):
        if place not in partners and number in others:
            partners[place] = others.pop(number)
    yield from ((span, partners.get(place)) for place, span in enumerate(spans))
    yield from ((None, segment) for segment in others.values())


def count_detections(
    spans: Sequence[Sequence[Truth]], segments: Sequence[Sequence[Segment]]
) -> DetectionCounts:
    pairs = (pair for both in zip(spans, segments, strict=True) for pair in _matched(*both))
    found = sum(bool(span and seen and str(span[2]) == str(seen.label)) for span, seen in pairs)
    return DetectionCounts(sum(map(len, spans)), found, sum(map(len, segments)) - found)


def assess_recordings(
    names: Sequence[str],
    spans: Sequence[Sequence[Truth]],
    classes: Sequence[Any],
    found: dict[int, list[Segment]],
) -> Assessment:
    """`found` has the segments of each tested recording, by its index."""
    rows, mistakes = [], []
    for index, segments in sorted(found.items()):
        for span, segment in _matched(spans[index], segments):
            truth, taken = (
                str(span[2]) if span else NOTHING,
                str(segment.label) if segment else NOTHING,
            )
            row: dict[str, Any] = {"name": names[index], "truth": truth, "predicted": taken}
            row["true_start"], row["true_end"] = span[:2] if span else ("", "")
            rows.append(row)
            row |= {
                key: getattr(segment, key, "") for key in ("start", "end", "probability", "person")
            }
            if segment and taken != truth:
                frames = segment.start, segment.end
                mistakes.append(Mistake(segment.probability, index, truth, taken, frames))
    counts = count_detections([spans[index] for index in found], list(found.values()))
    confusion = _confusion(((row["truth"], row["predicted"]) for row in rows), map(str, classes))
    return Assessment(counts.f1, len(found), confusion, rows, _surest(mistakes), counts)
