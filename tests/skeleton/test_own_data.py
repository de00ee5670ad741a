"""A user's own poses and labels through every command."""

import csv
import html
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, cross_val_score

from benchmarks import pose_files
from harray import skeleton, summary
from tests.skeleton.clips import labelled
from tests.skeleton.poses import coco_clips
from tests.support import HARRAY, write

pytestmark = pytest.mark.usefixtures("ray")

CLIPS, ACTIONS = coco_clips(range(15))
HOSTILE = "=1+</script><img src=x>"
LABELS = [HOSTILE if action == "bow" else str(action) for action in ACTIONS]
LABELS[14] = "kick"  # a wave, among the test clips


@pytest.fixture(scope="module")
def home(ray, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("own"), ["file,label,group,split"]
    for index, (clip, label) in enumerate(zip(CLIPS, LABELS, strict=True)):
        pose_files.openpose(folder / "poses" / f"{index:02}", clip)
        rows.append(f"{index:02},{label},p{index % 15},{'train' if index % 15 < 12 else 'test'}")
    labels = write(folder / "labels.csv", "\n".join(rows))
    assert skeleton.ingest(folder / "poses", folder / "data", labels=labels)["layout"] == "body25"
    skeleton.train(folder / "data", folder / "model", protocol="split", k=4)
    return folder


def rows_of(file):
    with open(file, newline="") as opened:
        return list(csv.DictReader(opened))


def test_train_and_evaluate_give_the_same_table_and_show_the_mistake(harray, home):
    found = harray(
        "skeleton",
        "evaluate",
        home / "model",
        home / "data",
        "--protocol",
        "split",
        "-o",
        home / "scored",
    )
    assert found["accuracy"] == pytest.approx(8 / 9) and not any(
        "flatters" in n for n in found["notes"]
    )
    trained, scored = rows_of(home / "model.predictions.csv"), rows_of(found["table"])
    assert [
        (r["name"], r["truth"], r["predicted"]) for r in trained if r["truth"] != r["predicted"]
    ] == [("14", "kick", "wave")]
    assert trained[3]["truth"] == f"'{HOSTILE}"
    for first, second in zip(trained, scored, strict=True):
        assert float(first["score_wave"]) == pytest.approx(float(second["score_wave"]), abs=2e-3)
    for page in (Path(found["report"]).read_text(), (home / "model.html").read_text()):
        assert "<img" not in page and HOSTILE in html.unescape(page) and page.count("<canvas") == 1
    assert (
        "trained on 36 of these"
        in harray("skeleton", "evaluate", home / "model", home / "data")["notes"][0]
    )


def test_a_model_takes_another_estimators_joints_by_their_names(harray, refused, home, tmp_path):
    for index, (clip, label) in enumerate(zip(*coco_clips([20, 21]), strict=True)):
        pose_files.csv(tmp_path / "new" / label / str(index), clip)
    harray("skeleton", "ingest", tmp_path / "new", "-o", tmp_path / "data")
    found = harray("skeleton", "evaluate", home / "model", tmp_path / "data")
    assert found["accuracy"] == pytest.approx(2 / 3) and "no class 'bow'" in found["notes"][0]
    pose_files.npy(tmp_path / "new" / "still", CLIPS[0][[0] * 30])
    assert (
        "17"
        in harray("skeleton", "predict", home / "model", tmp_path / "new")["skipped"][0]["reason"]
    )

    options = ("--layout", "coco17", "-o", tmp_path / "out.csv")
    result = harray(
        "skeleton", "predict", home / "model", tmp_path / "new", tmp_path / "data", *options
    )
    rows = {row["name"]: row for row in rows_of(tmp_path / "out.csv")}
    assert rows["0"]["score_wave"] == rows["wave/0"]["score_wave"] and rows["0"]["label"] == "wave"
    assert rows["still"]["known"] == "False" and "none of these" in summary(result)
    assert "already exists" in refused(
        "skeleton", "predict", home / "model", tmp_path / "new", *options
    )


def test_predicts_table_never_replaces_a_clip(refused, home, tmp_path):
    before = (file := pose_files.csv(tmp_path / "take", CLIPS[0])).read_bytes()
    assert "is an input" in refused(
        "skeleton", "predict", home / "model", tmp_path, "-o", file, "--overwrite"
    )
    assert file.read_bytes() == before


def test_a_detector_from_trimmed_clips(harray, home, tmp_path):
    options = ("--method", "detector", "-k", "32", "--updates", "500")
    result = harray("skeleton", "train", home / "data", "-o", tmp_path / "m", *options)
    assert result["detection"]["spans"] == result["test_clips"] == 9 and result["accuracy"] > 0.4


@pytest.mark.parametrize("method", ["paper", "best"])
def test_a_sweep_by_split_and_by_groups_with_seeds(harray, home, method):
    options = (
        "--method",
        method,
        "--protocol",
        "split,groups",
        "-k",
        "4",
        "--levels",
        "2",
        "-c",
        "1",
    )
    result = harray(
        "skeleton", "sweep", home / "data", "-o", home / method, *options, "--seeds", "2"
    )
    rows = rows_of(result["table"])
    for cell in result["results"]:
        own = [row for row in rows if row["protocol"] == cell["protocol"]]
        assert cell["accuracy"] == np.mean([row["truth"] == row["predicted"] for row in own]) > 0.6
        assert 3 * len({int(row["name"]) % 15 for row in own}) == len(own) == cell["test_clips"]
        first, second = cell["seeds"]["accuracies"]
        assert (first, cell["paper_accuracy"]) == (cell["accuracy"], None)
        assert cell["seeds"]["spread"] == pytest.approx(abs(first - second) / 2**0.5)
    assert "±" in summary(result) and "NTU" not in Path(result["report"]).read_text()


def test_load_clips_gives_scikit_learn_what_train_had(home):
    data = skeleton.load_clips(home / "data")
    model = skeleton.KeyPoseClassifier(k=4)
    assert (
        cross_val_score(model, data.clips, data.labels, groups=data.groups, cv=GroupKFold(3)).mean()
        > 0.9
    )
    rows = np.flatnonzero(data.splits == "train")
    model.fit([data.clips[row] for row in rows], data.labels[rows], data.groups[rows])
    stored = skeleton.KeyPoseClassifier.load(home / "model")
    np.testing.assert_allclose(*(m.predict_proba(data.clips) for m in (model, stored)), atol=1e-3)
    assert skeleton.read_dataset(home / "data").take(1)[0]["layout"] == "body25"


def test_a_pyskl_pickle_of_ntus_clips_gets_ntus_classes_and_protocols(harray, tmp_path):
    clips, actions = labelled([1, 50], range(4))
    names = [f"S001C001P00{1 + index % 4}R001A{a:03}" for index, a in enumerate(actions)]
    splits = {"xsub_train": names[:6], "xsub_val": names[6:]}
    file = pose_files.pyskl(tmp_path / "ntu.pkl", names, clips, (actions - 1).tolist(), splits)
    assert len(harray("skeleton", "ingest", file, "-o", tmp_path / "data")["classes"]) == 2
    data = skeleton.load_clips(tmp_path / "data")
    assert data.labels[0] == "drink water" and (data.splits == "test").sum() == 2
    np.testing.assert_array_equal(data.clips[1], clips[4])
    result = harray(
        "skeleton",
        "train",
        tmp_path / "data",
        "-o",
        tmp_path / "m",
        "--protocol",
        "xsub",
        "-k",
        "2",
    )
    assert result["test_clips"] == 2


def test_mistakes(refused, home):
    train = ("skeleton", "train", home / "data", "-o", home / "other")
    assert "is for clips with NTU's names" in refused(*train, "--protocol", "xsub")
    assert "takes no updates" in refused(*train, "--updates", "100")
    write(home / "other.predictions.csv", "mine")
    assert "already exists" in refused(*train)
    assert "--method detector" in refused("skeleton", "detect", home / "model", home / "poses")


def test_files_give_the_model_that_their_data_set_gives(harray, refused, home, tmp_path):
    sources = (home / "poses", write(tmp_path / "cut.skeleton", "3\n"))
    options = ("--labels", home / "labels.csv", "--protocol", "split", "-k", "4")
    # In a process of its own, where no Ray runs.
    command = [*HARRAY, "skeleton", "train", *sources, *options, "-o", tmp_path / "out" / "model"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "1 of the files were skipped" in done.stdout and "cut.skeleton" in done.stdout
    assert sorted(file.suffix for file in (tmp_path / "out").iterdir()) == ["", ".csv", ".html"]
    direct, stored = (rows_of(f / "model.predictions.csv") for f in (tmp_path / "out", home))
    for first, second in zip(direct, stored, strict=True):
        assert float(first["score_wave"]) == pytest.approx(float(second["score_wave"]), abs=2e-3)

    swept = harray(
        "skeleton", "sweep", home / "poses", *options, "--levels", "2", "-o", tmp_path / "run"
    )
    assert swept["results"][0]["test_clips"] == 9
    again = ("skeleton", "train", home / "data", *options, "-o", tmp_path / "other")
    assert "give --labels to `ingest`" in refused(*again)
    onto_labels = (*options, "-o", home / "labels.csv", "--overwrite")
    assert "is an input" in refused("skeleton", "train", home / "poses", *onto_labels)
