"""The page of `detect`: each recording's timeline, with its moving skeletons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harray.report.pages import page
from harray.report.skeleton_page import Movie
from harray.report.table import note_lines
from harray.results.skeleton import Detections, NamedSegment


@dataclass(frozen=True)
class Timeline:
    name: str
    frames: int
    movie: Movie
    segments: Sequence[NamedSegment]

    @property
    def people(self) -> list[int]:
        return sorted({segment.person for segment in self.segments}) or [0]


def timeline_page(
    subject: str, record: Detections, shown: Sequence[Timeline], classes: Sequence[Any], rate: float
) -> str:
    finding = f"Actions found: {len(record.segments):,}. Recordings: {record.recordings:,}."
    notes = []
    if len(shown) < record.recordings:
        notes.append(f"The first {len(shown)} are shown.")
    if record.synthetic:
        notes.append("The model was trained on synthetic clips.")
    hues = {label: round(360 * place / len(classes)) for place, label in enumerate(classes)}
    notes += note_lines(record.notes)
    return page(
        "timeline.html",
        "Detected actions",
        subject,
        finding,
        notes,
        shown=shown,
        hues=hues,
        rate=rate,
    )
