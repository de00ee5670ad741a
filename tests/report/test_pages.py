import html
import re

import numpy as np
import pytest

from harray.report.charts import line_chart
from harray.report.replay_page import replay_page
from harray.report.skeleton_page import Detail, Movie, ShownMistake, StickFigure, skeleton_page
from harray.report.table import Table
from harray.report.timeline_page import Timeline, timeline_page
from harray.results import skeleton as results
from harray.results.situations import RatedMatch, ScoredGoal
from tests.report.browser import seen_in_browser

HOSTILE = "</script><img src=x>&\"'"
# Runs after the page's own script, as a user would: scrub, jump to the goal, play, and pause.
USER = """<script>
const seen = [], look = () => seen.push(byId("cycle").textContent, byId("score").textContent);
byId("scrub").value = 99; byId("scrub").dispatchEvent(new Event("input")); look();
byId("next-goal").click(); look();
byId("play").click();
setTimeout(() => {
  byId("play").click(); look();
  const ball = byId("pitch").getContext("2d").getImageData(920 + 16 * 10, 600 - 16 * 5, 1, 1).data;
  seen.push([...ball], byId("left-rating").textContent, document.images.length, document.title);
  document.body.textContent = JSON.stringify(seen);
}, 550);
</script>"""


# An upright line that crosses the picture in a hundred frames.
MOVIE = Movie([(0, 1)], 100, 100, 1, [*range(100)], [0] * 100, [[x, 0, x, 100] for x in range(100)])
# Notes where the line is in the canvas's middle row: at first, after a click, and later.
WATCHER = """<script>
const canvas = document.querySelector("canvas"), seen = [];
const row = () => canvas.getContext("2d").getImageData(0, canvas.height / 2, canvas.width, 1).data;
const look = () => seen.push(Math.floor(row().findIndex((value) => value) / 4));
look(); document.querySelector(".jump")?.click(); look();
setTimeout(() => {
  look(); seen.push(document.querySelector(".now")?.textContent, document.images.length);
  document.body.textContent = JSON.stringify(seen);
}, 420);
</script>"""


def timeline():
    found = [results.NamedSegment(HOSTILE, 50, 70, HOSTILE, 0.9, 0)]
    record = results.Detections(
        segments=found, recordings=1, skipped=[], synthetic=False, notes=[], written=[]
    )
    return timeline_page("0", record, [Timeline(HOSTILE, 100, MOVIE, found)], [HOSTILE], 25)


def replay():
    positions = np.zeros((100, 23, 2), np.float32)
    positions[:, 0] = 10, -5
    rated = RatedMatch(
        teams=[HOSTILE, "B"],
        score=[0, 1],
        goals=[ScoredGoal(80, "right")],
        complete=True,
        notes=[HOSTILE],
        cycles=list(range(1, 101)),
        situation_score={"left": [42.5] * 100, "right": [42.5] * 100},
        goal_probability={"left": [0.25] * 100, "right": [0.25] * 100},
        written=[],
    )
    return replay_page("0", rated, positions, positions * np.nan)


def report():
    cell = results.TestedCell(protocol="xsub", k=4, levels=2, c=1, accuracy=0.5, test_clips=2)
    made = {"settings": {}, "revision": "", "versions": {}, "seconds": {}}
    sweep = results.SkeletonSweep(method="paper", synthetic=False, notes=[], results=[cell], **made)
    detail = Detail(
        cell,
        results.Confusion([HOSTILE, "b"], [[0, 1], [0, 1]]),
        [ShownMistake(HOSTILE, HOSTILE, "b", 0.9, MOVIE)],
    )
    return skeleton_page(sweep, [detail], {HOSTILE: [StickFigure([[[0, 0, 1, 1]]])]})


def test_names_stay_text():
    for page in (replay(), report(), timeline()):
        assert "<img" not in page and HOSTILE in html.unescape(page)
        assert not re.search(r"https?:", page)
    assert Table("", ["team"], [["\x1b[2J"]]).text().endswith(r"\x1b[2J")
    assert Table("", ["[b]"], [["[red]:smile:"]]).text().split()[::2] == ["[b]", "[red]:smile:"]


def test_a_chart_needs_nothing_from_elsewhere_and_keeps_its_names_as_text():
    chart = line_chart({HOSTILE + "$x$": [(0, 1), (1, 2)]}, "across", "up")
    assert "<img" not in chart and HOSTILE + "$x$" in html.unescape(chart)
    assert not re.search(r'(href|src)="[^#]|<script', chart)


def test_the_replay_works_in_a_browser(tmp_path):
    assert seen_in_browser(replay(), USER, tmp_path) == [
        *("cycle 100", "0 : 1", "cycle 30", "0 : 0", "cycle 35", "0 : 0"),
        [255, 255, 255, 255],
        "goal probability 25.0%, SituationScore 42.5",
        0,
        f"{HOSTILE} v B",
    ]


def test_a_mistake_plays_by_itself_in_a_browser(tmp_path):
    first, _, later, _, images = seen_in_browser(report(), WATCHER, tmp_path)
    assert 0 < first < later - 20 and not images


def test_a_timeline_plays_from_the_action_that_is_clicked(tmp_path):
    first, clicked, later, frame, images = seen_in_browser(timeline(), WATCHER, tmp_path)
    assert 0 < first < clicked == pytest.approx(460, abs=3) and later > clicked
    assert frame in ("frame 60", "frame 61") and not images  # by where the clock stood at the click
