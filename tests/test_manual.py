"""The scripts in the manual and in jobs/ really run."""

import itertools
import re
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from benchmarks import pose_files
from harray import skeleton, soccer
from harray.skeleton.layouts.choice import chosen_layout
from tests.skeleton.poses import coco_clips
from tests.soccer.matches import copy_of_sample
from tests.soccer.scripted import install_server, install_team
from tests.support import ROOT, write

DATASETS, SEARCH = re.findall(r"```python\n(.*?)```", (ROOT / "docs/ray.md").read_text(), re.S)


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    skeleton.synth(folder / "clips", 900)
    for file in (folder / "clips").glob("*.skeleton"):
        if int(file.stem[-3:]) > 3:
            file.unlink()
    skeleton.ingest(folder / "clips", folder / "data")
    copy_of_sample(folder / "matches", 3)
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


def examples_in(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)


def test_the_examples_for_ones_own_poses(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for index, (clip, label) in enumerate(zip(*coco_clips(range(5)), strict=True)):
        pose_files.mmpose(tmp_path / "clips" / label / f"take{index}", clip)
    shutil.copytree("clips/wave", "walk")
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
        ("league.py 1 league A B --server server", "Cross table"),
        ("compare.py A B compared B --max-matches 4 --server server", "Undecided"),
        ("tune.py A space.toml 8 tuned B --server server", "The tuned team is in"),
        ("campaign.py A B 2 campaign --server server", "2 valid matches"),
    ],
    ids=lambda value: value.split()[0],
)
def test_each_job_runs(home, job, printed, monkeypatch, capsys):
    install_server(home / "server"), install_team(home / "A"), install_team(home / "B")
    (space,) = examples_in("trials.md", "toml")
    write(home / "space.toml", space)
    write(home / "A" / "player.conf", "player_pos_count_thr : 30\nuse_communication : on\n")
    write(home / "A" / "data/settings/base.json", '{"Strategy": {"PressingRate": 0.5}}')
    monkeypatch.setattr(sys, "argv", job.split())
    runpy.run_path(str(ROOT / "jobs" / sys.argv[0]), run_name="__main__")
    assert printed in capsys.readouterr().out


def test_the_examples_for_made_up_positions():
    _, made_up = examples_in("situations.md")
    open_goal, guarded = run_script(made_up)["ratings"].goal_probability["left"]
    assert open_goal > 0.9 and open_goal > guarded
    if not shutil.which("cc"):
        pytest.skip("needs a compiler")
    soccer.export("harray_rate.h")
    (source,) = examples_in("situations.md", "c")
    subprocess.run(["cc", "-I.", "-Werror", "-c", "-xc", "-"], input=source.encode(), check=True)
