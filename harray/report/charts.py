"""The reports' charts. A page draws their lines in SVG and sets their words as ordinary text, which
keeps its size on a narrow screen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

Points = Sequence[tuple[float, float]]
COLOURS = 8  # as page.css has


class Axis(NamedTuple):
    """With about five round ticks."""

    ticks: list[float]

    @staticmethod
    def over(values: Iterable[float | None]) -> Axis:
        """It always holds zero."""
        known = [0, *(value for value in values if value is not None)]
        low, high = min(known), max(known)
        rough = ((high - low) or 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        return Axis([round(step * count, 12) for count in range(first, last + 1)])

    def share(self, value: float) -> float:
        """In per cent of its length. What lies beyond it is put at its end."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(100 * min(max((value - low) / (high - low), 0), 1), 2)


class Series(NamedTuple):
    name: str
    points: Points
    colour: int | None  # None for a dashed line of reference
    marked: bool = False


@dataclass(frozen=True)
class LineChart:
    kind: ClassVar[str] = "lines"
    title: str
    across: str
    up: str
    series: Sequence[Series]
    note: str = ""
    band: Sequence[tuple[float, float, float]] = ()  # x, low, high; it may reach beyond the axes
    reach: Sequence[float] = ()  # values that the upright axis must hold

    @cached_property
    def x(self) -> Axis:
        return Axis.over(x for series in self.series for x, _ in series.points)

    @cached_property
    def y(self) -> Axis:
        return Axis.over([*self.reach, *(y for series in self.series for _, y in series.points)])

    def path(self, points: Points) -> str:
        return " ".join(f"{self.x.share(x)},{round(100 - self.y.share(y), 2)}" for x, y in points)

    def band_path(self) -> str:
        lows, highs = ([(row[0], row[edge]) for row in self.band] for edge in (1, 2))
        return self.path(lows + highs[::-1])


class Range(NamedTuple):
    name: str
    estimate: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class RangeChart:
    """Estimates with their intervals, one below the other."""

    kind: ClassVar[str] = "ranges"
    title: str
    across: str
    rows: Sequence[Range]
    note: str = ""

    @cached_property
    def x(self) -> Axis:
        return Axis.over(value for row in self.rows for value in row[1:])


@dataclass(frozen=True)
class PitchMap:
    """A figure for each zone of the pitch."""

    kind: ClassVar[str] = "pitch"
    title: str
    zones: Sequence[Sequence[float]]  # in rows from the top
    note: str = ""

    @property
    def most(self) -> float:
        return max(map(max, self.zones)) or 1
