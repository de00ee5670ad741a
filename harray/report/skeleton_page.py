"""The report of a skeleton sweep or model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from harray.report import skeleton_tables
from harray.report.pages import page
from harray.report.table import Table, percent
from harray.results.skeleton import Confusion, SkeletonEvaluation, SkeletonSweep, TestedCell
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
class Movie:
    """A row for each body in each frame, in a picture whose y runs down."""

    bones: Sequence[tuple[int, int]]
    width: float
    height: float
    every: int  # only one frame in so many is kept
    frames: list[int]
    people: list[int]
    points: list[list[int]]  # x, y of each joint

    def json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))


@dataclass(frozen=True)
class ShownMistake:
    name: str
    truth: str
    taken: str
    score: float
    movie: Movie


@dataclass(frozen=True)
class Detail:
    """A cell that the report shows class by class."""

    cell: TestedCell
    confusion: Confusion
    worst: Sequence[ShownMistake] = ()

    @property
    def name(self) -> str:
        cell = self.cell
        if cell.detection:
            return (
                f"{cell.protocol}, F1 {percent(cell.accuracy)}% on {cell.detection.spans:,} spans"
            )
        return f"{cell.protocol}, {percent(cell.accuracy)}% of {cell.test_clips:,} clips"

    @property
    def by_class(self) -> Table:
        """The worst class first."""
        classes, counts, rows = self.confusion.classes, self.confusion.counts, []
        for true, (label, row) in enumerate(zip(classes, counts, strict=True)):
            clips, right = sum(row), row[true]
            others = [
                (count, classes[taken])
                for taken, count in enumerate(row)
                if count and taken != true
            ]
            usual = [f"{name} ({count})" for count, name in sorted(others, key=lambda o: -o[0])]
            listed = ", ".join(usual[:3]) + (f" and {len(usual) - 3} more" if usual[3:] else "")
            given = sum(other[true] for other in counts) - right
            share = right / clips if clips else None
            rows.append(
                (
                    share,
                    [label, *map(str, (clips, clips - right)), percent(share), str(given), listed],
                )
            )
        rows.sort(key=lambda row: 2 if row[0] is None else row[0])
        kind = "spans" if self.cell.detection else "clips"
        header = ["class", kind, "mistakes", "right, %", "wrongly given", "taken for"]
        heat = [[None, None, None, share, None, None] for share, _ in rows]
        return Table(f"Each class ({self.name})", header, [row for _, row in rows], "", heat)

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
        rest = ""
        if left_out := found[_MISTAKES_SHOWN:]:
            last = found[_MISTAKES_SHOWN - 1][0]
            tied = sum(pair[0] == last for pair in left_out)
            rest = f"{len(left_out):,} more pairs are in the matrix"
            rest += f"; {tied:,} of them are as frequent as the last here." if tied else "."
        return Table(f"Most confused pairs ({self.name})", header, rows[:_MISTAKES_SHOWN], rest)


def skeleton_page(
    record: SkeletonSweep | SkeletonEvaluation, details: Sequence[Detail], gallery: Gallery
) -> str:
    if isinstance(record, SkeletonSweep):
        tables = skeleton_tables.sweep_tables(record)
    else:
        tables = [
            skeleton_tables.grid_table(
                f"{skeleton_tables.measure(record)} in %", [each.cell for each in details]
            )
        ]
    cells = [each.cell for each in details]
    title = f"Skeleton actions: {record.method} method"
    return page(
        "skeleton.html",
        f"{title}, synthetic clips" if record.synthetic else title,
        identity(record.settings, record.revision),
        skeleton_tables.finding(cells),
        skeleton_tables.notes(record),
        record=record,
        sections=[*tables, skeleton_tables.glossary(cells, any(t.marked for t in tables))],
        gallery=gallery,
        details=[detail for detail in details if detail.confusion.clips],
    )
