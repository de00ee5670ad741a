"""The examples in the manual and the scripts in jobs/ really run.

Where a job and an example do the same work, they share its folder, and the second one resumes.
"""

import itertools
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from harray import skeleton, soccer
from harray.cli import build_parser, main
from harray.skeleton.layouts.choice import chosen_layout
from tests import manual
from tests.manual import PAGES, commands_in, examples_in
from tests.skeleton.poses import coco_clips
from tests.soccer.matches import sample_match
from tests.support import ROOT, full, write

DATASETS, SEARCH = examples_in("ray.md")
# What the commands of each page must print.
PRINTED = {
    "README.md": ["wave", "harray_rate.h", "Undecided", "Table 1", "Table 5"],
    "skeletons.md": ["groups test clips", "scored/report.html", "chosen/report.html"],
    "poses.md": ["In coco17, with 3 classes"],
    "detection.md": ["wave", "bow", "found.html"],
    "ntu.md": ["Table 1", "xsub test clips", "3 synthetic clips"],
    "teams.md": ["my-team"],
    "matches.md": ["2 valid matches"],
    "logs.md": ["Skipped final: the same match as first"],
    "trials.md": ["Undecided", "Cross table", "The tuned team is in"],
    "analysis.md": ["analysis/report.html", "match.jsonl"],
    "events.md": ["events.csv"],
    "situations.md": ["replay.html", "ratings.parquet"],
    "agents.md": ["harray_rate.h"],
    "training.md": ["Brier skill", "my.model", "searched/report.html"],
    "fosse.md": ["Table 5", "fosse.model"],
}
# These need a clock or a cluster, and have tests of their own.
ONLY_PARSED = (["demo"], ["soccer", "live"], ["doctor", "--storage"])
# Their commands train networks, as those of tests/soccer/test_training.py do in every run.
LONG = ("training.md", "fosse.md")


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    skeleton.synth(folder / "ntu clips", 900)
    for file in (folder / "ntu clips").glob("*.skeleton"):
        if int(file.stem[-3:]) > 3:
            file.unlink()
    skeleton.ingest(folder / "ntu clips", folder / "of ntu" / "data")
    manual.bring_ntu(folder, folder / "ntu clips")
    for bring in (manual.bring_poses, manual.bring_recordings, manual.bring_robocup):
        bring(folder)
    (folder / "of ntu" / "matches").symlink_to(folder / "matches")
    return folder


@pytest.fixture(autouse=True)
def at_home(home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setenv("HARRAY_RCSSSERVER", str(home / "server"))


def run_script(script):
    assert len(script.splitlines()) < 20
    exec(script, names := {})
    return names


def test_every_command_is_well_formed():
    commands = [arguments for page in PAGES for arguments in commands_in(page)]
    assert len([build_parser().parse_args(arguments) for arguments in commands]) > 30


@pytest.mark.parametrize(
    "page", [pytest.param(p, id=p.name, marks=[full] if p.name in LONG else []) for p in PAGES]
)
def test_each_pages_commands_run(page, capsys):
    ran = False
    for arguments in commands_in(page):
        if arguments[:2] not in ONLY_PARSED:
            assert main(manual.smaller(arguments)) == 0, capsys.readouterr().err
            ran = True
    printed = capsys.readouterr().out
    assert ran == (page.name in PRINTED)
    assert not [text for text in PRINTED.get(page.name, ()) if text not in printed], printed


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / (file or page.name)).read_text()
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]


def test_filtering_and_mapping_both_datasets(home, monkeypatch, capsys):
    monkeypatch.chdir("of ntu")
    run_script(DATASETS)
    lines = capsys.readouterr().out.splitlines()
    height, share = (
        float(line.split()[-1]) for line in lines if line.startswith(("the r", "share"))
    )
    heights = [skeleton.read_ntu(f).joints[:, 0, 11, 1].max() for f in home.glob("ntu*/*A001.*")]
    assert height == pytest.approx(sum(heights) / len(heights), rel=1e-5)
    logs = [soccer.read_log(file) for file in home.glob("matches/frames/*")]
    along = [x for log in logs for x in log.positions[log.play_modes == "play_on", 0, 0]]
    assert share == pytest.approx(sum(x > 17.5 for x in along) / len(along))


def test_the_examples_for_ones_own_poses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    manual.bring_poses(tmp_path)
    skeleton.ingest("clips", "data")
    for page in ("poses.md", "layouts.md", "skeletons.md"):
        run_script(*examples_in(page))
    assert capsys.readouterr().out.endswith("[ True]\n")
    assert chosen_layout(
        write(tmp_path / "mouse.json", *examples_in("layouts.md", "json"))
    ).pairs == ((1, 2),)

    offline, webcam = examples_in("detection.md")
    run_script(offline.replace("ActionDetector()", "ActionDetector(k=32, updates=300)"))
    assert capsys.readouterr().out.split()[3] == "bow"
    # A stand-in for Ultralytics, whose results hold a tensor of (people, 17, 3).
    frames = [*torch.tensor(coco_clips([0])[0][1]), *[torch.zeros(0, 17, 3)] * 70]
    results = [SimpleNamespace(keypoints=SimpleNamespace(data=frame)) for frame in frames]
    monkeypatch.setitem(
        sys.modules, "ultralytics", SimpleNamespace(YOLO=lambda name: lambda **options: results)
    )
    exec(webcam.replace("time.monotonic()", "next(clock)"), {"clock": itertools.count(0, 1 / 30)})
    assert capsys.readouterr().out == "start 0 bow\nend 0 bow\n"


def test_a_sweep_with_tunes_own_random_search_and_asha(monkeypatch):
    monkeypatch.chdir("of ntu")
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
        ("table1.py nturgbd_skeletons_s001_to_s017.zip paper -k 2", "Table 1: accuracy"),
        ("fosse_tables.py matches fosse --seeds 1 --epochs 1 --units 4", "Multiple-Predict"),
        (
            "search.py matches soccer-search --seeds 1 --epochs 1 --samples 2",
            "Chosen: {'simulator'",
        ),
        ("league.py 1 league my-team helios-base cyrus --server server", "Cross table"),
        ("compare.py my-team-new my-team compared helios-base --max-matches 4", "Undecided"),
        ("tune.py my-team space.toml 8 tuned helios-base", "The tuned team is in"),
        ("campaign.py cyrus helios-base 2 campaign --server server", "2 valid matches"),
    ],
    ids=lambda value: value.split()[0],
)
def test_each_job_runs(job, printed, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", job.split())
    runpy.run_path(str(ROOT / "jobs" / sys.argv[0]), run_name="__main__")
    assert printed in capsys.readouterr().out


def test_the_examples_for_a_coach_and_for_kloppy(tmp_path, monkeypatch):
    log, (coach,) = sample_match(), examples_in("situations.md")
    names = {"cycle": 1, "positions": log.positions[0], "velocities": log.velocities[0]}
    exec(coach, names)
    expected = soccer.rate(log)["goal_probability"]["left"][0]
    assert names["rating"].goal_probability["left"] == pytest.approx(expected, abs=1e-4)
    soccer.tracking(match := Path("match.rcg.gz").absolute(), tmp_path / "match.jsonl")
    monkeypatch.chdir(tmp_path)
    loaded = run_script(*examples_in("analysis.md"))["match"]
    assert len(loaded.frames) == len(soccer.read_log(match).cycles)


def test_the_examples_for_made_up_positions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (made_up,) = examples_in("agents.md")
    open_goal, guarded = run_script(made_up)["ratings"].goal_probability["left"]
    assert open_goal > 0.9 and open_goal > guarded
    if not shutil.which("cc"):
        pytest.skip("needs a compiler")
    soccer.export("harray_rate.h")
    (source,) = examples_in("agents.md", "c")
    subprocess.run(["cc", "-I.", "-Werror", "-c", "-xc", "-"], input=source.encode(), check=True)
