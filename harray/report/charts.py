"""The reports' pictures, as SVG."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from harray.report.html import Markup, tag

Points = Sequence[tuple[float, float]]

COLOURS = ("#2578c8", "#e07b18", "#2a9d6f", "#8b5cc7", "#c8385a", "#667085")
_WIDTH, _HEIGHT, _LEFT, _BOTTOM = 520, 300, 48, 40


def _svg(width: float, height: float, label: str, *content: object, left: float = 0) -> Markup:
    box = f"{left:g} 0 {width:g} {height:g}"
    return tag("svg", content, viewBox=box, width=width, role="img", aria_label=label)


def _ticks(top: float) -> list[float]:
    rough = max(top, 1e-9) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    return [step * index for index in range(math.ceil(max(top, 1e-9) / step - 1e-9) + 1)]


def line_chart(
    series: Mapping[str, Points], across: str, up: str, diagonal: bool = False
) -> Markup:
    """Both axes start at zero. With `diagonal` they run to one, and the points are marked."""
    xs, ys = (
        _ticks(1 if diagonal else max(point[axis] for line in series.values() for point in line))
        for axis in (0, 1)
    )

    def place(x: float, y: float) -> tuple[float, float]:
        return _LEFT + x / xs[-1] * (_WIDTH - _LEFT - 12), (_HEIGHT - _BOTTOM) - y / ys[-1] * (
            _HEIGHT - _BOTTOM - 10
        )

    def path(points: Points, **style: object) -> Markup:
        joined = " ".join("{:.1f},{:.1f}".format(*place(*point)) for point in points)
        return tag("polyline", points=joined, fill="none", **style)

    parts = [path([(0, y), (xs[-1], y)], class_="grid") for y in ys]
    parts += [
        tag("text", f"{y:g}", x=_LEFT - 6, y=place(0, y)[1] + 4, text_anchor="end") for y in ys
    ]
    parts += [
        tag("text", f"{x:g}", x=place(x, 0)[0], y=_HEIGHT - 24, text_anchor="middle") for x in xs
    ]
    parts.append(tag("text", across, x=_WIDTH / 2, y=_HEIGHT - 5, text_anchor="middle"))
    parts.append(
        tag(
            "text",
            up,
            transform=f"translate(12 {_HEIGHT / 2 - 15}) rotate(-90)",
            text_anchor="middle",
        )
    )
    if diagonal:
        parts.append(path([(0, 0), (1, 1)], stroke="#98a2b3", stroke_dasharray="4 4"))
    legend = []
    for index, (name, points) in enumerate(series.items()):
        colour = COLOURS[index % len(COLOURS)]
        parts.append(path(points, stroke=colour, stroke_width=2))
        marks = [place(*point) for point in points] * diagonal
        parts += [tag("circle", cx=x, cy=y, r=3, fill=colour) for x, y in marks]
        legend.append(tag("span", tag("i", style=f"background:{colour}"), name))
    return tag(
        "figure", _svg(_WIDTH, _HEIGHT, f"{up} by {across}", parts), tag("figcaption", legend)
    )


def confusion_chart(classes: Sequence[str], counts: Sequence[Sequence[int]]) -> Markup:
    """Rows are the true classes, each shaded by its own shares."""
    size = max(11, min(26, 480 // len(classes)))
    margin, side = 40 + 6 * min(max(map(len, classes)), 44), size * len(classes)
    parts = [tag("rect", x=margin, y=20, width=side, height=side, fill="#f5f8fc")]
    for row, (name, line) in enumerate(zip(classes, counts, strict=True)):
        top = 20 + row * size
        parts.append(
            tag("text", f"{name} {row + 1}", x=margin - 5, y=top + size / 2 + 4, text_anchor="end")
        )
        if size > 16 or row % 5 == 4:
            parts.append(
                tag("text", row + 1, x=margin + (row + 0.5) * size, y=14, text_anchor="middle")
            )
        parts += [
            tag(
                "rect",
                tag("title", f"{name} taken for {classes[column]}: {count}"),
                x=margin + column * size, y=top, width=size, height=size,
                fill=COLOURS[column != row], fill_opacity=(count / sum(line)) ** 0.5,
            )
            for column, count in enumerate(line)
            if count
        ]  # fmt: skip
    return _svg(margin + side + 4, side + 24, "confusion matrix", parts)


def bars(shares: Sequence[tuple[str, float]]) -> Markup:
    rows = [
        tag(
            "div",
            tag("span", name),
            tag("span", tag("i", style=f"width:{100 * share:.1f}%"), class_="track"),
            tag("span", f"{100 * share:.0f}%"),
        )
        for name, share in shares
    ]
    return tag("div", rows, class_="bars")


def stick_figure(bodies: Sequence[Sequence[Sequence[float]]]) -> Markup:
    """From each body's bones as x1, y1, x2, y2, in body sizes around zero."""
    scale, height = 22, 116
    reach = max(1.5, *(abs(x) + 0.2 for body in bodies for bone in body for x in bone[::2]))
    scale = min(scale, int(120 / reach) or 1)
    paths = [
        tag(
            "path",
            d="".join(
                f"M{scale * x1:.1f} {height / 2 - scale * y1:.1f}"
                f"L{scale * x2:.1f} {height / 2 - scale * y2:.1f}"
                for x1, y1, x2, y2 in body
            ),
            stroke=colour,
            class_="bones",
        )
        for body, colour in zip(bodies, COLOURS, strict=False)
    ]
    return _svg(round(2 * scale * reach), height, "key pose", paths, left=-round(scale * reach))
