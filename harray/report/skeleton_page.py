"""The report of a skeleton sweep or model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harray.report import charts, skeleton_tables
from harray.report.html import Markup, note, page, provenance, section, table_section, tag
from harray.report.table import Table, percent
from harray.runtime.revisions import identity_of

Row = dict[str, Any]
Gallery = dict[str, list[Any]]  # a title -> its stick figures

_PAIRS = 10


def skeleton_page(record: Row, results: Sequence[Row], gallery: Gallery) -> str:
    """`results` carry their confusion matrices; each protocol's best is shown in detail."""
    best = {row["protocol"]: row for row in sorted(results, key=lambda row: row["accuracy"] or 0)}
    figures = [
        tag("figure", [charts.stick_figure(pose) for pose in poses], tag("figcaption", title))
        for title, poses in gallery.items()
    ]
    return page(
        f"Skeleton actions: {record['method']} method{', synthetic clips' * record['synthetic']}",
        identity_of(record),
        [note(line) for line in skeleton_tables.notes(record)],
        [table_section(table) for table in skeleton_tables.tables(record, results)],
        section("Key poses", tag("div", figures, class_="gallery")),
        [_details(best[protocol]) for protocol in sorted(best) if best[protocol]["test_clips"]],
        provenance(record),
    )


def _details(row: Row) -> list[Markup]:
    classes, counts = row["classes"], row["confusion"]
    which = f"{row['protocol']}, {percent(row['accuracy'])}% of {row['test_clips']:,} clips"
    shares = [(classes[i], line[i] / sum(line)) for i, line in enumerate(counts) if sum(line)]
    mistakes = sorted(
        (-count, classes[true], classes[taken], count / sum(line))
        for true, line in enumerate(counts)
        for taken, count in enumerate(line)
        if count and taken != true
    )
    pairs = [
        [true, taken, str(-count), percent(share)]
        for count, true, taken, share in mistakes[:_PAIRS]
    ]
    return [
        section(
            f"Confusion matrix ({which})",
            note(f"K = {row['k']}, L = {row['levels']}. Rows are the true classes."),
            tag("div", charts.confusion_chart(classes, counts), class_="wide"),
        ),
        section(f"Accuracy by class ({which})", charts.bars(sorted(shares, key=lambda s: s[1]))),
        table_section(
            Table(
                f"Most confused pairs ({which})",
                ["true class", "taken for", "clips", "% of class"],
                pairs,
            )
        ),
    ]
