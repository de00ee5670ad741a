import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from harray.report.charts import line_chart
from harray.report.replay_page import replay_page
from harray.report.skeleton_page import Detail, StickFigure, skeleton_page
from harray.report.table import Table
from harray.results import skeleton as results
from harray.results.situations import RatedMatch, ScoredGoal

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
    detail = Detail(cell, results.Confusion([HOSTILE, "b"], [[0, 1], [0, 1]]))
    return skeleton_page(sweep, [detail], {HOSTILE: [StickFigure([[[0, 0, 1, 1]]])]})


def test_names_stay_text():
    for page in (replay(), report()):
        assert "<img" not in page and HOSTILE in html.unescape(page)
        assert not re.search(r"https?:", page)
    assert Table("", ["team"], [["\x1b[2J"]]).text().endswith(r"\x1b[2J")
    assert Table("", ["[b]"], [["[red]:smile:"]]).text().split()[::2] == ["[b]", "[red]:smile:"]


def test_a_chart_needs_nothing_from_elsewhere_and_keeps_its_names_as_text():
    chart = line_chart({HOSTILE + "$x$": [(0, 1), (1, 2)]}, "across", "up")
    assert "<img" not in chart and HOSTILE + "$x$" in html.unescape(chart)
    assert not re.search(r'(href|src)="[^#]|<script', chart)


def test_the_replay_works_in_a_browser(tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")
    (tmp_path / "replay.html").write_text(replay().replace("</body>", USER + "</body>"))
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"),
        *("--virtual-time-budget=2000", "--dump-dom", *["--no-sandbox"] * (os.geteuid() == 0)),
    ]
    command = [browser, *flags, (tmp_path / "replay.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1])) == [
        *("cycle 100", "0 : 1", "cycle 30", "0 : 0", "cycle 35", "0 : 0"),
        [255, 255, 255, 255],
        "goal probability 25.0%, SituationScore 42.5",
        0,
        f"{HOSTILE} v B",
    ]
