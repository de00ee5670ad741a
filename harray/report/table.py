"""A table of text, defined once and shown on a terminal or in a page."""

import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

_RULE_UNDER_HEADER = (
    "    \n    \n -  \n    \n    \n    \n    \n    \n"  # in the form of Rich's boxes
)
_NEVER_WRAP = 100_000


@dataclass(frozen=True)
class Glossary:
    """What the names in a page mean."""

    kind: ClassVar[str] = "glossary"
    meanings: Mapping[str, str]
    title: str = "What the names mean"
    note: str = ""


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    heat: Sequence[Sequence[float | None]] = ()  # for a page: a value to shade each cell by
    marked: Collection[tuple[int, int]] = ()  # for a page: the best cells, by row and column

    def text(self) -> str:
        import rich.table
        from rich.box import Box
        from rich.console import Console

        rule = Box(_RULE_UNDER_HEADER)
        table = rich.table.Table(
            *map(printable, self.header), box=rule, show_edge=False, padding=(0, 1, 0, 0)
        )
        for row in self.rows:
            table.add_row(*map(printable, row))
        sink = io.StringIO()
        # Names are never taken for Rich's markup.
        plain = {"markup": False, "emoji": False, "highlight": False, "force_jupyter": False}
        Console(file=sink, width=_NEVER_WRAP, color_system=None, **plain).print(table)  # type: ignore[arg-type]
        lines = (line.rstrip() for line in sink.getvalue().splitlines())
        return "\n".join(filter(None, [printable(self.title), *lines, self.note]))

    def shaded_rows(self) -> Iterator[list[tuple[str, float]]]:
        """Each cell with the opacity of its shading, or zero."""
        values = [value for row in self.heat for value in row if value is not None]
        low, span = min(values, default=0), max(values, default=0) - min(values, default=0)
        for index, row in enumerate(self.rows):
            heat = self.heat[index] if self.heat else [None] * len(row)
            shades = [0 if v is None else 0.08 + 0.52 * (v - low) / (span or 1) for v in heat]
            yield [(cell, round(shade, 2)) for cell, shade in zip(row, shades, strict=True)]


def printable(text: str) -> str:
    """Names come from files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def bounds(interval: Sequence[float] | None, form: str = ".2f") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}" if interval else "-"


def note_lines(notes: Sequence[str]) -> list[str]:
    return [f"Note: {note}." for note in notes]
