"""The report of a soccer sweep or model."""

from harray.report import soccer_tables
from harray.report.charts import COLOURS, LineChart, Series
from harray.report.pages import page
from harray.report.soccer_findings import finding
from harray.results.situations import SoccerRun
from harray.runtime.revisions import identity

_CHARTED = (5, "score")


def soccer_page(run: SoccerRun) -> str:
    charted = {row.model for row in run.results if row.table in _CHARTED}
    models = charted | {row.model for row in run.probability}
    colours = {model: place % COLOURS for place, model in enumerate(sorted(models))}
    charts = (_by_distance(run, colours), _calibration(run, colours))
    return page(
        "sections.html",
        f"Situation evaluation: {run.method} method",
        identity(run.settings, run.revision),
        finding(run),
        soccer_tables.notes(run),
        record=run,
        sections=[
            *soccer_tables.tables(run),
            *(chart for chart in charts if chart),
            soccer_tables.glossary(run),
            *soccer_tables.search_tables(run),
        ],
    )


def _by_distance(run: SoccerRun, colours: dict[str, int]) -> LineChart | None:
    """For each kind of model, the curve of its best input size."""
    series: dict[str, Series] = {}
    for row in sorted(run.results, key=lambda row: row.mae):
        if row.table in _CHARTED and row.model not in series:
            seen = soccer_tables.inputs_name(row.inputs)
            size = f" ({seen}, {row.situations} situations)" if row.table == 5 else ""
            points = list(enumerate(row.by_distance, start=1))
            series[row.model] = Series(row.model + size, points, colours[row.model])
    if not series:
        return None
    axes = "cycles until the goal", "error in cycles"
    return LineChart("Error by time to the goal", *axes, [*series.values()], "Lower is better.")


def _calibration(run: SoccerRun, colours: dict[str, int]) -> LineChart | None:
    series = [
        Series(
            row.model,
            [(b.predicted, b.observed) for b in row.calibration],
            colours[row.model],
            True,
        )
        for row in run.probability
    ]
    if not series:
        return None
    return LineChart(
        "Calibration",
        "goal probability given",
        "share followed by a goal",
        [*series, Series("ideal", [(0, 0), (1, 1)], None)],
        "On the dashed line, probabilities mean what they say.",
    )
