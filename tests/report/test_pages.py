import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from harray.report.replay_page import replay_page
from harray.report.skeleton_page import skeleton_page
from harray.report.table import Table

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
    ratings = np.full((100, 2), 42.5), np.full((100, 2), 0.25), positions * np.nan
    goals = [{"cycle": 80, "side": "right"}]
    return replay_page(
        "0", [HOSTILE, "B"], goals, [HOSTILE], np.arange(1, 101), positions, *ratings
    )


def test_names_stay_text():
    row = {"protocol": "xsub", "k": 4, "levels": 2, "c": 1, "accuracy": 0.5, "test_clips": 2}
    row |= {"classes": [HOSTILE, "b"], "confusion": [[0, 1], [0, 1]]}
    record = {"method": "paper", "synthetic": False, "settings": {}, "versions": {}, "seconds": {}}
    for page in (replay(), skeleton_page(record, [row], {HOSTILE: [[[[0, 0, 1, 1]]]]})):
        assert "<img" not in page and html.escape(HOSTILE) in page
        assert not re.search(r"https?:", page)
    assert Table("", ["team"], [["\x1b[2J"]]).text().endswith(r"\x1b[2J")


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
