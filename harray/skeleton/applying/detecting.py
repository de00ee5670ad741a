"""`detect`: the actions in recordings, and the table and the page that it writes."""

from collections.abc import Iterable
from dataclasses import asdict, fields

from harray.report.timeline_page import Timeline, timeline_page
from harray.results.records import Result
from harray.results.skeleton import Detections, NamedSegment
from harray.runtime.inputs.spreadsheets import csv_bytes
from harray.runtime.storage.locations import Location, Where, digest
from harray.runtime.storage.model_file import checksum
from harray.runtime.storage.outputs import (
    TIMELINE,
    Made,
    claim_files,
    require_csv,
    require_replaceable,
)
from harray.skeleton.applying.given import Offer
from harray.skeleton.detection.model import Detector
from harray.skeleton.detection.stream import detect_in_clip
from harray.skeleton.layouts.choice import LayoutChoice
from harray.skeleton.review.figures import movie

_RECORDINGS_SHOWN, _POINTS_SHOWN = 50, 1_500_000  # which keep a page under 20 MB


def detect(
    model: Where,
    sources: Where | Iterable[Where],
    output: Where | None = None,
    *,
    html: Where | None = None,
    layout: LayoutChoice | None = None,
    overwrite: bool = False,
) -> Result[Detections]:
    """Each person's actions. A source may be a data set. `output` names a CSV file, and `html` a
    page with a timeline and the moving skeletons."""
    detector = Detector.load(model)
    table, page = (None if where is None else Location.of(where) for where in (output, html))
    outputs = [file for file in (table, page) if file]
    offer = Offer(sources, detector.conventions, layout, outputs)
    segments, notes, shown, count = list[NamedSegment](), [], [], 0
    with claim_files(outputs, [Location.of(model), *offer.places]):
        if table:
            require_csv(table, overwrite)
        subject = digest([checksum("", detector.arrays()), *map(str, offer.places)])
        if page:
            require_replaceable(page, Made(TIMELINE, subject), overwrite)
        for count, given in enumerate(offer.clips("Detecting"), 1):
            found, turned = detect_in_clip(detector, given.clip)
            segments += (own := [NamedSegment(given.name, **asdict(each)) for each in found])
            notes += [f"{given.name}: {turned}"] if turned else []
            if page and count <= _RECORDINGS_SHOWN:
                shown.append((given, own))
        record = Detections(
            segments=segments,
            recordings=count,
            skipped=offer.skipped,
            synthetic=detector.record.get("synthetic", False),
            notes=notes,
            written=[str(file) for file in outputs],
        )
        if table:
            table.write_bytes(
                csv_bytes(map(asdict, segments), [f.name for f in fields(NamedSegment)])
            )
        if page:
            room = _POINTS_SHOWN / sum(given.clip.joints[..., 0].size for given, _ in shown)
            timelines = [
                Timeline(
                    g.name,
                    g.frames,
                    movie(g.clip, detector.conventions, room * len(g.clip.frames)),
                    own,
                )
                for g, own in shown
            ]
            page.write_bytes(
                timeline_page(
                    subject, record, timelines, detector.classes, detector.frame_rate
                ).encode()
            )
    return Result(record)
