"""The reports' charts, as SVG that needs nothing from elsewhere."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence

from markupsafe import Markup

Points = Sequence[tuple[float, float]]

_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",  # words stay text
    "svg.hashsalt": "harray",  # the same chart gives the same bytes
    "text.parse_math": False,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#e4e7ec",
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def line_chart(
    series: Mapping[str, Points], across: str, up: str, diagonal: bool = False
) -> Markup | None:
    """Both axes start at zero. With `diagonal` they run to one, and the points are marked."""
    if not series:
        return None
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure, svg = Figure((6.5, 3.6), layout="constrained"), io.StringIO()
        axes = figure.subplots()
        if diagonal:
            axes.plot([0, 1], [0, 1], "--", color="#98a2b3")
        for name, points in series.items():
            axes.plot(*zip(*points, strict=True), "o-" if diagonal else "-", label=name)
        limits = (0, 1 if diagonal else None)
        axes.set(xlabel=across, ylabel=up, xlim=limits, ylim=limits)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        figure.savefig(svg, format="svg", metadata=_NO_METADATA)
    return Markup(svg.getvalue()[svg.getvalue().index("<svg") :])
