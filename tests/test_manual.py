"""The scripts in the manual and in jobs/ really run."""

import re
import runpy
import shutil
import sys

import pytest

from harray import skeleton, soccer
from harray.soccer.rating.models import SAMPLE_MATCHES
from tests.soccer.scripted import install_server, install_team
from tests.support import ROOT

DATASETS, SEARCH = re.findall(r"```python\n(.*?)```", (ROOT / "docs/ray.md").read_text(), re.S)


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    skeleton.synth(folder / "clips", 900)
    for file in (folder / "clips").glob("*.skeleton"):
        if int(file.stem[-3:]) > 3:
            file.unlink()
    skeleton.ingest(folder / "clips", folder / "data")
    for file in sorted(shutil.copytree(SAMPLE_MATCHES, folder / "matches").glob("frames/*"))[3:]:
        file.unlink()
    return folder


@pytest.fixture(autouse=True)
def at_home(home, monkeypatch):
    monkeypatch.chdir(home)


def run_script(script):
    assert len(script.splitlines()) < 20
    exec(script, names := {})
    return names


def test_filtering_and_mapping_both_datasets(home, capsys):
    run_script(DATASETS)
    lines = capsys.readouterr().out.splitlines()
    height, share = (
        float(line.split()[-1]) for line in lines if line.startswith(("the r", "share"))
    )
    heights = [skeleton.read_ntu(f).joints[:, 0, 11, 1].max() for f in home.glob("clips/*A001.*")]
    assert height == pytest.approx(sum(heights) / len(heights), rel=1e-5)
    logs = [soccer.read_log(file) for file in home.glob("matches/frames/*")]
    along = [x for log in logs for x in log.positions[log.play_modes == "play_on", 0, 0]]
    assert share == pytest.approx(sum(x > 17.5 for x in along) / len(along))


def test_a_sweep_with_tunes_own_random_search_and_asha():
    names = run_script(SEARCH)
    result, analysis = (
        names["result"],
        names["tune"].ExperimentAnalysis(names["result"]["report"][:-11] + "tune"),
    )
    rounds = [trial.last_result["training_iteration"] for trial in analysis.trials]
    assert len(rounds) == 6 and max(rounds) == 3
    assert len(result["validation"]) == rounds.count(3)
    best = max(result["validation"], key=lambda cell: cell["accuracy"])
    assert (
        result["results"][0]["c"] == best["c"] in [trial.config["c"] for trial in analysis.trials]
    )


@pytest.mark.parametrize(
    ("job", "printed"),
    [
        ("table1.py clips table1 -k 2", "Table 1: accuracy"),
        ("fosse_tables.py matches fosse --seeds 1 --epochs 1 --units 4", "Multiple-Predict"),
        (
            "search.py matches soccer-search --seeds 1 --epochs 1 --samples 2",
            "Chosen: {'simulator'",
        ),
        ("campaign.py A B 2 campaign --server server", "2 valid matches"),
    ],
    ids=lambda value: value.split()[0],
)
def test_each_job_runs(home, job, printed, monkeypatch, capsys):
    install_server(home / "server"), install_team(home / "A"), install_team(home / "B")
    monkeypatch.setattr(sys, "argv", job.split())
    runpy.run_path(str(ROOT / "jobs" / sys.argv[0]), run_name="__main__")
    assert printed in capsys.readouterr().out
