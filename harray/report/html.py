"""Self-contained pages. Text is escaped unless it is `Markup`, which only `tag` makes."""

from __future__ import annotations

import html
from collections.abc import Iterable
from importlib import resources
from typing import Any

from harray.report.table import Table
from harray.runtime.storage.outputs import GENERATOR

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


class Markup(str):
    pass


def _escaped(content: Any) -> str:
    if isinstance(content, Markup):
        return content
    if isinstance(content, Iterable) and not isinstance(content, str):
        return "".join(map(_escaped, content))
    return html.escape(f"{content:.5g}" if isinstance(content, float) else str(content))


def tag(name: str, *content: Any, **attributes: Any) -> Markup:
    """In an attribute's name, `_` stands for `-`, and is dropped at the end."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
    )
    closing = "" if name == "input" else f"</{name}>"
    return Markup(f"<{name}{listed}>{_escaped(content)}{closing}")


def asset(name: str) -> Markup:
    return Markup(resources.files("harray.report").joinpath("assets", name).read_text("utf-8"))


def page(title: str, subject: str, *body: Any) -> str:
    """`subject` is a digest of what it shows, by which a command knows its own page again."""
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">{GENERATOR}'
        f'<meta name="subject" content="{_escaped(subject)}">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title)}{tag('style', asset('page.css'))}</head>"
        f"{tag('body', tag('h1', title), body)}</html>\n"
    )


def section(title: str, *content: Any) -> Markup:
    return tag("section", tag("h2", title), content)


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def table_section(table: Table) -> Markup:
    values = [value for row in table.heat for value in row if value is not None]
    low, high = min(values, default=0), max(values, default=0)

    def cell(row: int, column: int) -> Markup:
        value = table.heat[row][column] if table.heat else None
        if value is None:
            return tag("td", table.rows[row][column])
        share = 0.08 + 0.52 * (value - low) / (high - low or 1)
        return tag("td", table.rows[row][column], style=f"background:rgba(37,120,200,{share:.2f})")

    rows = [
        tag("tr", [cell(r, c) for c in range(len(table.header))]) for r in range(len(table.rows))
    ]
    header = tag("tr", [tag("th", name) for name in table.header])
    return section(
        table.title, tag("div", tag("table", header, rows), class_="wide"), note(table.note)
    )


def provenance(record: dict[str, Any]) -> Markup:
    def listed(key: str) -> str:
        return ", ".join(f"{name} {value}" for name, value in record[key].items())

    lines = [note(f"{key.title()}: {listed(key)}") for key in ("settings", "versions", "seconds")]
    return tag("footer", lines)
