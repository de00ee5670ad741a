"""What a skeleton sweep's trials found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from harray.report.skeleton_page import Detail, Gallery
from harray.results.skeleton import Cell, TestedCell
from harray.skeleton.learning.settings import Settings

Grid = Sequence[tuple[str, Settings]]  # each cell's protocol and settings


@dataclass
class Findings:
    results: list[TestedCell] = field(default_factory=list)
    validation: list[Cell] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)  # each protocol's best
    rows: list[dict[str, Any]] = field(default_factory=list)  # for those cells' test clips
    gallery: Gallery = field(default_factory=dict)

    def add(self, detail: Detail, rows: Sequence[dict[str, Any]]) -> None:
        self.details.append(detail)
        self.rows += ({"name": row["name"], "protocol": detail.cell.protocol} | row for row in rows)


def best_of_each_protocol(cells: Sequence[Cell]) -> list[int]:
    """Their places. The first of equals wins."""
    best: dict[str, int] = {}
    for place, cell in enumerate(cells):
        leader = cells[best.setdefault(cell.protocol, place)]
        if (cell.accuracy or 0) > (leader.accuracy or 0):
            best[cell.protocol] = place
    return list(best.values())
