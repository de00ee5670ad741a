"""A table of text, defined once and shown on a terminal or in a page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    heat: Sequence[Sequence[float | None]] = ()  # for a page: a value to shade each cell by

    def text(self) -> str:
        lines = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        body = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n".join(filter(None, [printable(self.title), *body, self.note]))


def printable(text: str) -> str:
    """Names come from files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def bounds(interval: Sequence[float] | None, form: str = ".2f") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}" if interval else "-"
