"""The report of a skeleton sweep or model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from harray.report import skeleton_tables
from harray.report.pages import page
from harray.report.table import Table, percent
from harray.results.skeleton import Confusion, SkeletonSweep, SkeletonTraining, TestedCell
from harray.runtime.revisions import identity

_MISTAKES_SHOWN = 10


@dataclass(frozen=True)
class StickFigure:
    bodies: list[list[list[float]]]  # each body's bones as x1, y1, x2, y2, in body sizes from zero

    @property
    def reach(self) -> float:
        return max(1.5, *(abs(x) + 0.2 for body in self.bodies for bone in body for x in bone[::2]))


Gallery = dict[str, list[StickFigure]]  # by caption


@dataclass(frozen=True)
class Detail:
    """A cell that the report shows class by class."""

    cell: TestedCell
    confusion: Confusion

    @property
    def name(self) -> str:
        cell = self.cell
        return f"{cell.protocol}, {percent(cell.accuracy)}% of {cell.test_clips:,} clips"

    @property
    def recalls(self) -> list[tuple[float, str]]:
        classes, rows = self.confusion.classes, enumerate(self.confusion.counts)
        return sorted((row[true] / sum(row), classes[true]) for true, row in rows if sum(row))

    @property
    def mistakes(self) -> Table:
        classes = self.confusion.classes
        found = sorted(
            (-count, classes[true], classes[taken], count / sum(row))
            for true, row in enumerate(self.confusion.counts)
            for taken, count in enumerate(row)
            if count and taken != true
        )
        rows = [[true, taken, str(-n), percent(share)] for n, true, taken, share in found]
        header = ["true class", "taken for", "clips", "% of class"]
        return Table(f"Most confused pairs ({self.name})", header, rows[:_MISTAKES_SHOWN])


def skeleton_page(
    record: SkeletonSweep | SkeletonTraining, details: Sequence[Detail], gallery: Gallery
) -> str:
    if isinstance(record, SkeletonSweep):
        tables = skeleton_tables.sweep_tables(record)
    else:
        tables = [skeleton_tables.grid_table("Accuracy in %", [each.cell for each in details])]
    title = f"Skeleton actions: {record.method} method"
    return page(
        "skeleton.html",
        f"{title}, synthetic clips" if record.synthetic else title,
        identity(record.settings, record.revision),
        skeleton_tables.notes(record),
        record=record,
        tables=tables,
        gallery=gallery,
        details=[detail for detail in details if detail.confusion.clips],
    )
